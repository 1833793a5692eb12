package cage.image.registry.impl;

import java.io.IOException;
import java.net.SocketTimeoutException;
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

    Origin origin(Routes routes) throws IOException {
        Origin origin = found;
        if (origin == null) {
            origin = secure.port() == plain.port() ? onOnePort(routes) : onUsualPorts(routes);
            found = origin;
        }
        return origin;
    }

    /** Plain HTTP comes first, which spares a JVM the loading of TLS. A TLS server answers it with 400, an alert or a hang-up. */
    private Origin onOnePort(Routes routes) throws IOException {
        IOException ifNoTls;
        try {
            if (probe(routes, plain) != 400) {
                return plain;
            }
            ifNoTls = new IOException(plain + " answers 400 to /v2/, so it is no registry; check the port");
        } catch (IOException e) {
            if (e instanceof LinkFailures.Unreachable || e.getCause() instanceof SocketTimeoutException) {
                throw e;
            }
            ifNoTls = e;
        }
        try {
            probe(routes, secure);
            return secure;
        } catch (RegistryTrust.NoTls e) {
            throw ifNoTls;
        }
    }

    private Origin onUsualPorts(Routes routes) throws IOException {
        try {
            probe(routes, secure);
            return secure;
        } catch (LinkFailures.Unreachable e) {
            return plain;
        }
    }

    private static int probe(Routes routes, Origin origin) throws IOException {
        WebReply reply = routes.send(WebRequest.get(origin, "/v2/"));
        reply.skip();
        return reply.status();
    }
}
