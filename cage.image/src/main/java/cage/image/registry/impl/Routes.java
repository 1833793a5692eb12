package cage.image.registry.impl;

import cage.image.registry.impl.LinkFailures.Unreachable;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.PasswordAuthentication;
import java.net.Proxy;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.net.http.HttpConnectTimeoutException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.SSLException;

/** Sends one request, directly or through a proxy, if its server is within {@link Reach}. */
final class Routes {
    /** The JDK tells a proxy's refusal in no other way. */
    private static final Pattern NO_TUNNEL = Pattern.compile("Tunnel failed, got: ([0-9]{3})");

    private final ClientHost host;
    private final ClientTimeouts timeouts;
    private final Waits waits;
    private final Reach reach;
    private final RegistryTrust trust;
    private final Map<String, JdkClient> clients = new HashMap<>();
    private final Map<Proxy, String> proxyLogins = new ConcurrentHashMap<>();
    private final Set<Origin> reached = ConcurrentHashMap.newKeySet();

    Routes(ClientHost host, ClientTimeouts timeouts, Waits waits, Reach reach, RegistryTrust trust) {
        this.host = host;
        this.timeouts = timeouts;
        this.waits = waits;
        this.reach = reach;
        this.trust = trust;
    }

    WebReply send(WebRequest request) throws IOException {
        Origin origin = request.origin();
        waits.check();
        reach.check(origin);
        Unreachable failure = null;
        for (Proxy proxy : Reach.isLocal(origin.host())
                ? List.of(Proxy.NO_PROXY)
                : host.proxies().select(origin.uri())) {
            try {
                WebReply reply = proxy.address() instanceof InetSocketAddress address
                        ? through(proxy, address, request)
                        : direct(request);
                reached.add(origin);
                return reply;
            } catch (Unreachable e) {
                failure = e;
            }
        }
        Objects.requireNonNull(failure);
        // A wrong name or a host without a network fails at once. A server that was there may be restarting.
        throw reached.contains(origin) ? new TransientFailure(String.valueOf(failure.getMessage()), failure) : failure;
    }

    /** The client's own lookup finds in the JVM's cache the addresses that were judged. */
    private WebReply direct(WebRequest request) throws IOException {
        reach.check(request.origin(), lookUp(request.origin().host()));
        return exchange(request, Proxy.NO_PROXY, request.origin().toString());
    }

    private WebReply through(Proxy proxy, InetSocketAddress address, WebRequest request) throws IOException {
        Origin origin = request.origin();
        String name = "the proxy " + address.getHostString() + ":" + address.getPort();
        if (proxy.type() != Proxy.Type.HTTP) {
            // The JDK's client would pass it over and connect directly.
            throw new Unreachable(name + " speaks SOCKS, which a pull cannot use; name an HTTP proxy for HTTPS");
        }
        try {
            if (!reach.isRegistry(origin) && !reached.contains(origin)) {
                reach.check(origin, lookUp(origin.host()));
            }
        } catch (Unreachable e) {
            // Behind a proxy, often only the proxy knows the names outside.
        }
        for (boolean asked = false; ; asked = true) {
            WebReply reply = exchange(request.with("Proxy-Authorization", proxyLogins.get(proxy)), proxy, name);
            if (reply.status() != 407) {
                return reply;
            }
            reply.close();
            Challenge basic = Challenge.find("basic", reply.headers("Proxy-Authenticate"));
            PasswordAuthentication login = asked || basic == null
                    ? null
                    : host.proxies().credentials(origin.uri(), proxy, basic.parameter("realm"));
            if (login == null) {
                throw new IOException(name + " answers 407 for " + origin + "; check the proxy's password"
                        + (asked ? ", and that jdk.http.auth.tunneling.disabledSchemes is set to nothing" : ""));
            }
            proxyLogins.put(proxy, "Basic " + Login.encode(login.getUserName(), new String(login.getPassword())));
        }
    }

    private List<InetAddress> lookUp(String name) throws IOException {
        try {
            return List.of(waits.aside(timeouts.connect(), () -> host.names().addressesOf(name)));
        } catch (UnknownHostException | SocketTimeoutException e) {
            throw new Unreachable("cannot find the host " + name + "; check the name, the network and any proxy");
        }
    }

    private WebReply exchange(WebRequest request, Proxy proxy, String peer) throws IOException {
        JdkClient client = client(request.origin().tls(), proxy);
        ReplyBody body = new ReplyBody();
        waits.hold(body);
        try {
            var response = waits.aside(timeouts.stall(), () -> client.send(request.toHttp(), body));
            return new WebReply(request, response, body, waits, timeouts.stall());
        } catch (IOException e) {
            waits.release(body);
            waits.check();
            throw explained(e, request.origin(), peer);
        }
    }

    private IOException explained(IOException failure, Origin origin, String peer) {
        if (failure instanceof ConnectException || failure instanceof HttpConnectTimeoutException) {
            return new Unreachable("cannot connect to " + peer
                    + (failure instanceof ConnectException ? "" : " in " + ClientTimeouts.words(timeouts.connect()))
                    + "; check the name, the port and the network");
        }
        Matcher tunnel = NO_TUNNEL.matcher(String.valueOf(failure.getMessage()));
        if (tunnel.matches()) {
            String refusal = peer + " answers " + tunnel.group(1) + " for " + origin;
            return tunnel.group(1).startsWith("5") ? new TransientFailure(refusal, null) : new IOException(refusal);
        }
        SSLException tls = LinkFailures.find(SSLException.class, failure);
        return tls == null ? LinkFailures.of(origin, failure) : trust.explained(origin, tls);
    }

    private synchronized JdkClient client(boolean tls, Proxy proxy) throws IOException {
        waits.check();
        String route = tls + " " + proxy;
        JdkClient client = clients.get(route);
        if (client == null) {
            client = new JdkClient(tls ? trust.context() : JdkClient.NO_TLS, proxy, timeouts.connect());
            clients.put(route, client);
        }
        return client;
    }

    /** Ends the clients' threads and idle connections. It follows {@link Waits#close}, which ends the calls. */
    synchronized void close() {
        clients.values().forEach(waits::release);
    }
}
