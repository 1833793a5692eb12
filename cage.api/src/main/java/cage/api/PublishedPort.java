package cage.api;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/** A port of the host that leads to a server on the loopback of a sandbox with a filtered {@link Network}. */
public final class PublishedPort {
    private final InetSocketAddress onHost;
    private final int port;

    private PublishedPort(InetSocketAddress onHost, int port) {
        this.onHost = onHost;
        this.port = port;
    }

    static PublishedPort parse(String text) {
        String[] fields = HostNames.fields(text.strip());
        if (fields.length != 2 && fields.length != 3) {
            throw HostNames.malformed("HOST_PORT:PORT or ADDRESS:HOST_PORT:PORT, with IPv6 in brackets", text);
        }
        InetAddress address = HostNames.address(fields.length == 3 ? fields[0] : "127.0.0.1")
                .orElseThrow(() -> HostNames.malformed("an address such as 0.0.0.0 or [::1]", fields[0]));
        return new PublishedPort(
                new InetSocketAddress(address, HostNames.port(fields[fields.length - 2])),
                HostNames.port(fields[fields.length - 1]));
    }

    /** Returns where the host listens. */
    public InetSocketAddress onHost() {
        return onHost;
    }

    /** Returns the port inside the sandbox. */
    public int port() {
        return port;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof PublishedPort && toString().equals(other.toString());
    }

    @Override
    public int hashCode() {
        return toString().hashCode();
    }

    /** Returns {@code ADDRESS:HOST_PORT:PORT}. */
    @Override
    public String toString() {
        return HostNames.format(onHost.getAddress()) + ":" + onHost.getPort() + ":" + port;
    }
}
