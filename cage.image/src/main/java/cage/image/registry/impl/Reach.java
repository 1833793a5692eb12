package cage.image.registry.impl;

import java.io.IOException;
import java.net.InetAddress;
import java.util.List;
import java.util.regex.Pattern;

/** Where a pull from one registry may connect. The user chose the registry's host, and the registry chose any other. */
final class Reach {
    /** Only its spelling makes a host local. Whoever owns or forges a name could point it at loopback. */
    private static final Pattern LOCAL =
            Pattern.compile("(?:.+\\.)?localhost|127(?:\\.(?:25[0-5]|2[0-4][0-9]|1?[0-9]?[0-9])){3}|\\[[0:]+:0{0,3}1]");

    private final String registry;

    Reach(String registryHost) {
        registry = registryHost;
    }

    static boolean isLocal(String host) {
        return LOCAL.matcher(host).matches();
    }

    boolean isRegistry(Origin origin) {
        return origin.host().equals(registry);
    }

    /** Judges an origin by its spelling. */
    void check(Origin origin) throws IOException {
        if (isLocal(origin.host()) && !isLocal(registry)) {
            throw steered(origin, "this host's loopback");
        }
        if (!origin.tls() && !isLocal(origin.host())) {
            throw new IOException(registry + " points to plain HTTP at " + origin
                    + ", which is for loopback only; the registry must give an https URL");
        }
    }

    /** Judges an origin by its addresses, which must then be the ones that are dialled. */
    void check(Origin origin, List<InetAddress> addresses) throws IOException {
        for (InetAddress address : addresses) {
            if (isLocal(origin.host()) && !address.isLoopbackAddress()) {
                throw new IOException(origin.host() + " is " + address.getHostAddress()
                        + " here, which is not loopback; correct /etc/hosts, or name 127.0.0.1");
            }
            // TLS keeps a registry that changes its own address from speaking to any server but its own.
            if (isRegistry(origin)) {
                continue;
            }
            if (address.isLinkLocalAddress()) {
                throw steered(origin, "a link-local address");
            }
            // The kernel takes 0.0.0.0 and :: for loopback.
            if (!isLocal(registry) && (address.isLoopbackAddress() || address.isAnyLocalAddress())) {
                throw steered(origin, "this host's loopback");
            }
        }
    }

    private IOException steered(Origin origin, String what) {
        return new IOException(registry + " points to " + origin + ", which is " + what
                + " and is refused; the registry must give its public URL");
    }
}
