package cage.gateway.route.impl;

import cage.core.spi.AddressRange;
import cage.gateway.spi.DeniedException;
import cage.gateway.spi.Stage;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.List;

/**
 * The way to a server.
 *
 * @param addresses at least one, in the order in which to try them
 * @param stages what must stand next to the socket, in their order from the sandbox
 */
public record Route(List<InetSocketAddress> addresses, List<Stage> stages) {
    /** Looks an allowed name up, which blocks. Only its public addresses count. */
    public static Route toHost(String name, int port, AddressRange range) throws IOException {
        List<InetAddress> all = resolve(name);
        List<InetAddress> open = all.stream()
                .filter(address -> PublicAddresses.contain(address, range))
                .toList();
        if (open.isEmpty()) {
            throw new DeniedException(
                    "its address " + all.get(0).getHostAddress() + " is not a public one; name it with host-service",
                    all.get(0));
        }
        return direct(open, port);
    }

    /** Looks a host service's target up, which blocks. */
    public static Route toService(InetSocketAddress target) throws IOException {
        return direct(resolve(target.getHostString()), target.getPort());
    }

    private static List<InetAddress> resolve(String name) throws IOException {
        try {
            return List.of(InetAddress.getAllByName(name));
        } catch (UnknownHostException e) {
            throw new IOException("the host cannot resolve " + name, e);
        }
    }

    /** The two families take turns, so that one which is down costs one wait. */
    private static Route direct(List<InetAddress> addresses, int port) {
        List<InetSocketAddress> ordered = new ArrayList<>();
        List<InetAddress> left = new ArrayList<>(addresses);
        for (InetAddress next = left.get(0); !left.isEmpty(); ) {
            InetAddress taken = next;
            left.remove(taken);
            ordered.add(new InetSocketAddress(taken, port));
            next = left.stream()
                    .filter(other -> other.getClass() != taken.getClass())
                    .findFirst()
                    .orElse(left.isEmpty() ? taken : left.get(0));
        }
        return new Route(ordered, List.of());
    }
}
