package cage.image.registry.impl;

import static java.nio.charset.StandardCharsets.UTF_8;

import cage.api.Text;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.PasswordAuthentication;
import java.net.Proxy;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Opens connections, directly or through a proxy. */
final class Connector {

    private final ClientHost host;
    private final ClientTimeouts timeouts;
    private final Waits waits;
    private final Reach reach;
    private final RegistryTrust trust;
    private final Set<Origin> reached = ConcurrentHashMap.newKeySet();

    Connector(ClientHost host, ClientTimeouts timeouts, Waits waits, Reach reach, RegistryTrust trust) {
        this.host = host;
        this.timeouts = timeouts;
        this.waits = waits;
        this.reach = reach;
        this.trust = trust;
    }

    /** No connection could be made, so nothing was sent. */
    static final class Unreachable extends IOException {
        Unreachable(String message, Throwable cause) {
            super(message, cause);
        }
    }

    HttpLink connect(Origin origin) throws IOException {
        reach.check(origin);
        DeadlineSocket wire;
        try {
            wire = route(origin);
        } catch (Unreachable e) {
            // A wrong name or a host without a network fails at once. A server that was there may be restarting.
            if (reached.contains(origin)) {
                throw new TransientFailure(String.valueOf(e.getMessage()), e);
            }
            throw e;
        }
        reached.add(origin);
        try {
            return new HttpLink(wire, origin.tls() ? trust.secure(wire, origin) : wire, waits);
        } catch (IOException | RuntimeException e) {
            waits.release(wire);
            waits.check();
            throw e;
        }
    }

    private DeadlineSocket route(Origin origin) throws IOException {
        Unreachable failure = null;
        for (Proxy proxy : Reach.isLocal(origin.host())
                ? ProxyChoice.DIRECT
                : host.proxies().to(origin)) {
            try {
                return proxy.address() instanceof InetSocketAddress address
                        ? through(proxy, address, origin)
                        : direct(origin);
            } catch (Unreachable e) {
                failure = e;
            }
        }
        throw Objects.requireNonNull(failure);
    }

    private DeadlineSocket direct(Origin origin) throws IOException {
        List<InetAddress> addresses = lookUp(origin.bareHost());
        reach.check(origin, addresses);
        return dialAny(addresses, origin.port(), origin.toString());
    }

    private DeadlineSocket through(Proxy proxy, InetSocketAddress address, Origin origin) throws IOException {
        try {
            if (!reach.isRegistry(origin) && !reached.contains(origin)) {
                reach.check(origin, lookUp(origin.bareHost()));
            }
        } catch (Unreachable e) {
            // Behind a proxy, often only the proxy knows the names outside.
        }
        String name = "the proxy " + address.getHostString() + ":" + address.getPort();
        if (proxy.type() == Proxy.Type.SOCKS) {
            InetSocketAddress server = InetSocketAddress.createUnresolved(origin.bareHost(), origin.port());
            return dial(proxy, server, origin + " through " + name);
        }
        List<InetAddress> addresses = lookUp(address.getHostString());
        String authorization = null;
        while (true) {
            DeadlineSocket wire = dialAny(addresses, address.getPort(), name);
            ReplyHead head = tunnel(wire, origin, authorization, name);
            if (head.status() / 100 == 2) {
                return wire;
            }
            waits.release(wire);
            authorization = head.status() == 407 && authorization == null ? password(address, head, origin) : null;
            if (authorization == null) {
                String refusal = name + " answers " + head.status() + " for " + origin;
                throw head.status() >= 500
                        ? new TransientFailure(head.retryAfter(), refusal)
                        : new IOException(refusal + (head.status() == 407 ? "; check the proxy's password" : ""));
            }
        }
    }

    private ReplyHead tunnel(DeadlineSocket wire, Origin origin, @Nullable String authorization, String name)
            throws IOException {
        String server = origin.host() + ":" + origin.port();
        String request = "CONNECT " + server + " HTTP/1.1\r\nHost: " + server + "\r\n"
                + (authorization == null ? "" : "Proxy-Authorization: " + authorization + "\r\n") + "\r\n";
        try {
            wire.extend();
            wire.getOutputStream().write(request.getBytes(UTF_8));
            return new ReplyHead(wire.getInputStream());
        } catch (IOException e) {
            waits.release(wire);
            throw unreachable(name, e);
        }
    }

    private @Nullable String password(InetSocketAddress proxy, ReplyHead head, Origin origin) throws IOException {
        Challenge basic = Challenge.find("basic", head.all("Proxy-Authenticate"));
        PasswordAuthentication login =
                basic == null ? null : host.proxies().login(origin, proxy, basic.parameter("realm"));
        return login == null ? null : "Basic " + Login.encode(login.getUserName(), new String(login.getPassword()));
    }

    private List<InetAddress> lookUp(String name) throws IOException {
        try {
            return List.of(waits.aside(timeouts.connect(), () -> host.names().addressesOf(name)));
        } catch (UnknownHostException | SocketTimeoutException e) {
            throw new Unreachable("cannot find the host " + name + "; check the name, the network and any proxy", e);
        }
    }

    private DeadlineSocket dialAny(List<InetAddress> addresses, int port, String name) throws IOException {
        Unreachable failure = null;
        for (InetAddress address : addresses) {
            try {
                return dial(Proxy.NO_PROXY, new InetSocketAddress(address, port), name);
            } catch (Unreachable e) {
                failure = failure == null ? e : failure;
            }
        }
        throw Objects.requireNonNull(failure);
    }

    private DeadlineSocket dial(Proxy socks, InetSocketAddress address, String name) throws IOException {
        DeadlineSocket wire = new DeadlineSocket(socks, waits, timeouts.stall());
        waits.hold(wire);
        try {
            return waits.aside(timeouts.connect(), () -> {
                wire.connect(address);
                wire.setTcpNoDelay(true);
                return wire;
            });
        } catch (IOException e) {
            waits.release(wire);
            throw unreachable(name, e);
        }
    }

    private Unreachable unreachable(String name, IOException cause) throws IOException {
        waits.check();
        return new Unreachable(
                "cannot connect to " + name + ": " + Text.printable(String.valueOf(cause.getMessage()))
                        + "; check the name, the port and the network",
                cause);
    }
}
