package cage.image.registry.impl;

import java.io.EOFException;
import java.io.IOException;
import java.net.ProtocolException;
import java.net.SocketException;
import org.jspecify.annotations.Nullable;

/** Finds the origin at which a registry answers. Only for one on loopback is there a choice. */
final class RegistryOrigin {
    static final String HUB = "docker.io";

    private final Origin secure;
    private final Origin plain;
    private volatile @Nullable Origin found;

    RegistryOrigin(String registry) throws IOException {
        String authority = registry.equalsIgnoreCase(HUB) ? "registry-1.docker.io" : registry;
        Origin withTls = Origin.of(true, authority);
        Origin without = Origin.of(false, authority);
        if (withTls == null || without == null) {
            throw new IOException("the registry " + registry + " has no valid host and port");
        }
        secure = withTls;
        plain = without;
        found = Reach.isLocal(host()) ? null : secure;
    }

    String host() {
        return secure.host();
    }

    Origin origin(WebClient client) throws IOException {
        Origin origin = found;
        if (origin == null) {
            origin = secure.port() == plain.port() ? onOnePort(client) : onUsualPorts(client);
            found = origin;
        }
        return origin;
    }

    /** Plain HTTP comes first, which spares a JVM the loading of TLS. A TLS server answers it with 400, an alert or a hang-up. */
    private Origin onOnePort(WebClient client) throws IOException {
        IOException ifNoTls;
        try {
            if (probe(client, plain) != 400) {
                return plain;
            }
            ifNoTls = new IOException(plain + " answers 400 to /v2/, so it is no registry; check the port");
        } catch (IOException e) {
            Throwable cause = e.getCause();
            if (e instanceof Connector.Unreachable
                    || !(cause instanceof EOFException
                            || cause instanceof SocketException
                            || cause instanceof ProtocolException)) {
                throw e;
            }
            ifNoTls = e;
        }
        try {
            probe(client, secure);
            return secure;
        } catch (RegistryTrust.NoTls e) {
            throw ifNoTls;
        }
    }

    private Origin onUsualPorts(WebClient client) throws IOException {
        try {
            probe(client, secure);
            return secure;
        } catch (Connector.Unreachable e) {
            return plain;
        }
    }

    private static int probe(WebClient client, Origin origin) throws IOException {
        try (WebReply reply = client.send(WebRequest.get(origin, "/v2/"))) {
            return reply.status();
        }
    }
}
