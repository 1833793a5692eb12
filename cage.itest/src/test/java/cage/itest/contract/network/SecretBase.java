package cage.itest.contract.network;

import static cage.itest.network.FakeInternet.reply;
import static java.nio.charset.StandardCharsets.UTF_8;

import cage.api.Network;
import cage.itest.network.NetworkBase;
import com.sun.net.httpserver.HttpExchange;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** A secret, and a server that repeats it. */
public abstract class SecretBase extends NetworkBase {
    protected static final String API = "api.example.org";
    protected static final String OTHER = "other.example.org";
    protected static final String VALUE = "tok_7f3a/9Qx+real-Value";
    protected static final String BEARER = "Bearer " + VALUE;
    protected static final String MASKED = "Bearer " + "*".repeat(VALUE.length());
    protected static final String CURL = "curl -sS -H \"Authorization: Bearer $TOKEN\" ";
    protected static final Network SECRET = Network.filtered().secret("TOKEN@" + API, VALUE);

    /** The {@code Authorization} of each request that {@link #echo} has served. */
    protected final List<String> authorizations = new CopyOnWriteArrayList<>();

    /** Answers with the request's {@code Authorization}, in a header and as the body. */
    protected final void echo(HttpExchange exchange) throws IOException {
        String header = String.valueOf(exchange.getRequestHeaders().getFirst("Authorization"));
        authorizations.add(header);
        exchange.getResponseHeaders().set("Echo", header);
        reply(exchange, 200, (header + "\n").getBytes(UTF_8));
    }
}
