package cage.gateway.route.impl;

import cage.core.spi.AddressRange;
import cage.gateway.spi.DeniedException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.UnknownHostException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.function.Predicate;

/**
 * A server's name, and what this host's resolver makes of it.
 *
 * @param host a name or an address, which for IPv6 is in brackets
 * @param open the addresses that it may be reached at
 * @param closed its other addresses
 */
record Server(String host, int port, List<InetAddress> open, List<InetAddress> closed) {
    static Server allowed(String name, int port, AddressRange range) {
        return lookUp(name, port, address -> PublicAddresses.contain(address, range));
    }

    /** One that the caller chose, as a host service or a proxy, may be at any address. */
    static Server service(InetSocketAddress target) {
        return target.isUnresolved()
                ? lookUp(target.getHostString(), target.getPort(), address -> true)
                : new Server(target.getHostString(), target.getPort(), List.of(target.getAddress()), List.of());
    }

    private static Server lookUp(String host, int port, Predicate<InetAddress> isOpen) {
        List<InetAddress> all;
        try {
            all = List.of(InetAddress.getAllByName(host));
        } catch (UnknownHostException e) {
            // A proxy may know it.
            all = List.of();
        }
        return new Server(
                host,
                port,
                all.stream().filter(isOpen).toList(),
                all.stream().filter(isOpen.negate()).toList());
    }

    String authority() {
        return host + ":" + port;
    }

    /** What a proxy selector is asked about. All but plain HTTP goes the way of HTTPS. */
    URI uri() {
        return URI.create(port == 80 ? "http://" + host + "/" : "https://" + (port == 443 ? host : authority()) + "/");
    }

    /** A proxy picks the address itself, so none may be closed. */
    void requireAllOpen() throws DeniedException {
        if (!closed.isEmpty()) {
            throw new DeniedException(
                    "its address " + closed.get(0).getHostAddress() + " is not a public one; name it with host-service",
                    closed.get(0));
        }
    }

    /** The two families take turns, so that one which is down costs one wait. */
    List<InetSocketAddress> addresses() throws IOException {
        if (open.isEmpty()) {
            requireAllOpen();
            throw new UnknownHostException("the host cannot resolve " + host);
        }
        Queue<InetAddress> preferred = new ArrayDeque<>();
        Queue<InetAddress> other = new ArrayDeque<>();
        for (InetAddress address : open) {
            (address.getClass() == open.get(0).getClass() ? preferred : other).add(address);
        }
        List<InetSocketAddress> ordered = new ArrayList<>();
        while (ordered.size() < open.size()) {
            for (Queue<InetAddress> family : List.of(preferred, other)) {
                if (!family.isEmpty()) {
                    ordered.add(new InetSocketAddress(family.remove(), port));
                }
            }
        }
        return ordered;
    }
}
