package cage.itest.network;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import cage.api.SandboxProcess;
import cage.itest.model.HostProcess;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.List;
import org.junit.Before;

/** A test of a sandbox whose gateway is a JVM of its own. */
public abstract class DetachedBase extends NetworkBase {
    protected static final String TOKEN = "token-5f1c9e07a2b84d63";
    protected static final String SECRET = "TOKEN@api.example.org";

    /** Prints {@code authorized} if the server got the token. */
    protected static final String CALL_THE_API =
            "curl -sS -H \"Authorization: Bearer $TOKEN\" https://api.example.org/";

    protected static final int HOST_PORT = 18_431;

    /** Prints {@code up}, and then says {@code inside} to whoever connects to port 8000. */
    protected static final String SERVER = """
            import socket
            server = socket.create_server(('127.0.0.1', 8000))
            print('up', flush=True)
            while True:
                with server.accept()[0] as client:
                    client.sendall(b'inside')
            """;

    protected final String name = uniqueName();

    @Before
    public final void serveTheApi() throws Exception {
        assumeProgram("curl");
        assumeProgram("python3");
        killAfterwards(name);
        internet.https("api.example.org", exchange -> {
            boolean known =
                    ("Bearer " + TOKEN).equals(exchange.getRequestHeaders().getFirst("Authorization"));
            FakeInternet.reply(exchange, 200, (known ? "authorized" : "stranger").getBytes(UTF_8));
        });
    }

    /** The live gateways that the sandbox has to itself. */
    protected final List<HostProcess> keepers() {
        return HostProcess.all(
                process -> process.isAlive() && process.file("cmdline").endsWith(".KeeperMain\0" + name + "\0"));
    }

    protected final HostProcess keeper() {
        assertThat(keepers()).hasSize(1);
        return keepers().get(0);
    }

    /** Runs a script in the sandbox, and returns its stdout and stderr. */
    protected final String inside(String script) throws IOException {
        try (SandboxProcess process =
                directory().exec(name, sh("exec 2>&1; " + script).build())) {
            return new String(process.getInputStream().readAllBytes(), UTF_8).strip();
        }
    }

    protected static String askThePublishedPort() throws IOException {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), HOST_PORT)) {
            return new String(socket.getInputStream().readAllBytes(), UTF_8);
        }
    }
}
