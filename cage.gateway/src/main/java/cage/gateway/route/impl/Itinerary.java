package cage.gateway.route.impl;

import cage.api.proxies.Proxies;
import cage.gateway.inspect.impl.Forwarder;
import cage.gateway.io.impl.Causes;
import cage.gateway.route.impl.ProxyRefusal.Remedy;
import cage.gateway.spi.Stage;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.PasswordAuthentication;
import java.net.Proxy;
import java.net.UnknownHostException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The ways to a server that are still to be tried, in the selector's order. One that cannot be reached gives way to the
 * next, but a proxy's refusal is final. Nothing goes directly unless the selector says so.
 */
record Itinerary(Server server, Proxies proxies, List<Proxy> ways) {
    static Route start(Server server, Proxies proxies) throws IOException {
        return new Itinerary(server, proxies, proxies.select(server.uri())).first();
    }

    private Route first() throws IOException {
        try {
            if (proxy().type() == Proxy.Type.DIRECT) {
                return new Route(server.addresses(), List.of(), ways.size() > 1 ? this::next : null, null);
            }
            server.requireAllOpen();
            return tunnel(Server.service(proxyAddress()).addresses(), null);
        } catch (UnknownHostException e) {
            return next(e);
        }
    }

    private Route next(IOException failure) throws IOException {
        boolean direct = proxy().type() == Proxy.Type.DIRECT;
        if (!direct) {
            proxies.connectFailed(server.uri(), proxy(), failure);
        }
        if (ways.size() > 1) {
            return new Itinerary(server, proxies, ways.subList(1, ways.size())).first();
        }
        throw direct ? failure : new IOException(atProxy(Causes.describe(failure)), failure);
    }

    private Route tunnel(List<InetSocketAddress> addresses, @Nullable PasswordAuthentication credentials) {
        Stage tunnel = proxy().type() == Proxy.Type.SOCKS
                ? new SocksTunnel(server.host(), server.port(), credentials)
                : new ConnectTunnel(server.authority(), credentials);
        Route.Detour detour = failure ->
                failure instanceof ProxyRefusal refusal ? remedy(refusal, addresses, credentials) : next(failure);
        return new Route(addresses, List.of(tunnel), detour, null);
    }

    private Route remedy(ProxyRefusal refusal, List<InetSocketAddress> addresses, @Nullable PasswordAuthentication sent)
            throws IOException {
        String reason = atProxy(Causes.describe(refusal));
        if (refusal.remedy() == Remedy.PASSWORD) {
            if (sent != null) {
                throw new IOException(atProxy("it did not accept the user and password"), refusal);
            }
            PasswordAuthentication credentials = proxies.credentials(server.uri(), proxy(), refusal.realm());
            if (credentials == null) {
                throw new IOException(reason + ", and no password is set for it", refusal);
            }
            return tunnel(addresses, credentials);
        }
        if (refusal.remedy() == Remedy.NONE || server.port() == 443) {
            throw new IOException(reason, refusal);
        }
        // Squid refuses a port before it asks for a password, and a request cannot be sent a second time.
        PasswordAuthentication credentials = sent != null ? sent : proxies.credentials(server.uri(), proxy(), "");
        String onlyHttp = reason + " to CONNECT, so only plain HTTP can pass";
        Stage forwarder = Forwarder.of(server.authority(), ConnectTunnel.authorization(credentials), onlyHttp);
        return new Route(addresses, List.of(forwarder), this::next, server.port() == 80 ? null : onlyHttp);
    }

    private Proxy proxy() {
        return ways.get(0);
    }

    private InetSocketAddress proxyAddress() {
        return (InetSocketAddress) proxy().address();
    }

    private String atProxy(String reason) {
        return "the proxy " + proxyAddress().getHostString() + ":"
                + proxyAddress().getPort() + ": " + reason;
    }
}
