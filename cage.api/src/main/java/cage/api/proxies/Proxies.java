package cage.api.proxies;

import java.io.IOException;
import java.net.PasswordAuthentication;
import java.net.Proxy;
import java.net.URI;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where this host's proxies and their passwords are configured. Every method may block. */
public interface Proxies {
    String PROPERTY = "cage.network.proxy";

    /** Returns those of the JVM or of the environment, as {@link #PROPERTY} says. */
    static Proxies configured() throws IOException {
        String source = System.getProperty(PROPERTY, "jvm");
        return switch (source) {
            case "jvm" -> new JvmProxies();
            case "environment" -> new EnvironmentProxies(System.getenv());
            default -> throw new IOException(PROPERTY + ": expected jvm or environment, not " + source);
        };
    }

    /** Returns at least one way, in the order in which to try them. */
    List<Proxy> select(URI server) throws IOException;

    void connectFailed(URI server, Proxy proxy, IOException failure);

    @Nullable
    PasswordAuthentication credentials(URI server, Proxy proxy, String realm) throws IOException;
}
