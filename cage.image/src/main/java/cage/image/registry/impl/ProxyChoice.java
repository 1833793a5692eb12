package cage.image.registry.impl;

import java.io.IOException;
import java.net.Authenticator;
import java.net.InetSocketAddress;
import java.net.PasswordAuthentication;
import java.net.Proxy;
import java.net.ProxySelector;
import java.net.URI;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Which proxies lead to a server that is not on loopback. */
interface ProxyChoice {
    List<Proxy> DIRECT = List.of(Proxy.NO_PROXY);

    /** Returns at least one way, in the order to try them. */
    List<Proxy> to(Origin server) throws IOException;

    /** Returns the login for an HTTP proxy that has asked for one. */
    @Nullable
    PasswordAuthentication login(Origin server, InetSocketAddress proxy, String realm) throws IOException;

    /** The JVM's selector, which reads {@code https.proxyHost} and its kin, and its {@link Authenticator}. */
    record Selected(@Nullable ProxySelector selector) implements ProxyChoice {
        @Override
        public List<Proxy> to(Origin server) {
            List<Proxy> ways = selector == null ? null : selector.select(URI.create(server.url()));
            return ways == null || ways.isEmpty() ? DIRECT : ways;
        }

        @Override
        public @Nullable PasswordAuthentication login(Origin server, InetSocketAddress proxy, String realm)
                throws IOException {
            return Authenticator.requestPasswordAuthentication(
                    proxy.getHostString(),
                    proxy.getAddress(),
                    proxy.getPort(),
                    "http",
                    realm,
                    "basic",
                    URI.create(server.url()).toURL(),
                    Authenticator.RequestorType.PROXY);
        }
    }
}
