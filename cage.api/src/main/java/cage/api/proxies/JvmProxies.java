package cage.api.proxies;

import java.io.IOException;
import java.net.Authenticator;
import java.net.InetSocketAddress;
import java.net.PasswordAuthentication;
import java.net.Proxy;
import java.net.ProxySelector;
import java.net.URI;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The JVM's {@link ProxySelector} and {@link Authenticator}. */
public final class JvmProxies implements Proxies {
    private final @Nullable ProxySelector selector = ProxySelector.getDefault();

    @Override
    public List<Proxy> select(URI server) {
        List<Proxy> selected = selector == null ? null : selector.select(server);
        return selected == null || selected.isEmpty() ? List.of(Proxy.NO_PROXY) : List.copyOf(selected);
    }

    @Override
    public void connectFailed(URI server, Proxy proxy, IOException failure) {
        if (selector != null) {
            selector.connectFailed(server, proxy.address(), failure);
        }
    }

    @Override
    public @Nullable PasswordAuthentication credentials(URI server, Proxy proxy, String realm) throws IOException {
        InetSocketAddress address = (InetSocketAddress) proxy.address();
        boolean socks = proxy.type() == Proxy.Type.SOCKS;
        return Authenticator.requestPasswordAuthentication(
                address.getHostString(),
                address.getAddress(),
                address.getPort(),
                socks ? "SOCKS5" : "http",
                realm,
                socks ? null : "basic",
                server.toURL(),
                Authenticator.RequestorType.PROXY);
    }
}
