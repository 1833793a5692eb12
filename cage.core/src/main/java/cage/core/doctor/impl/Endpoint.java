package cage.core.doctor.impl;

import cage.core.spi.AddressRange;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.Stream;

/**
 * An address that a call named.
 *
 * @param datagram whether the call shows that the socket is for datagrams, which {@code connect} does not
 * @param host an IP address, or {@code @} and the name of an abstract socket
 * @param local whether it means the machine itself
 */
record Endpoint(boolean listens, boolean datagram, int errno, String host, int port, boolean local) {
    private static final int AF_UNIX = 1;
    private static final int AF_INET = 2;
    private static final int QUERY_HEADER = 12;

    /** Reads a {@code sockaddr} that is no path. */
    static Optional<Endpoint> read(boolean listens, boolean datagram, int errno, byte[] address) {
        if (address[0] == AF_UNIX) {
            return address.length <= 3
                    ? Optional.empty()
                    : Optional.of(new Endpoint(
                            listens,
                            datagram,
                            errno,
                            "@" + new String(address, 3, address.length - 3, StandardCharsets.UTF_8),
                            0,
                            true));
        }
        byte[] ip = new byte[address[0] == AF_INET ? 4 : 16];
        int start = address[0] == AF_INET ? 4 : 8;
        if (address.length < start + ip.length) {
            return Optional.empty();
        }
        int port = ByteBuffer.wrap(address).get(start, ip).getChar(2);
        try {
            InetAddress host = InetAddress.getByAddress(ip);
            boolean local = host.isLoopbackAddress() || host.isAnyLocalAddress();
            return Optional.of(new Endpoint(listens, datagram, errno, host.getHostAddress(), port, local));
        } catch (UnknownHostException e) {
            throw new AssertionError("an address of 4 or 16 bytes is legal", e);
        }
    }

    /** Returns the name in a DNS query, if that is what the bytes are. */
    static Optional<String> nameIn(byte[] query) {
        StringJoiner name = new StringJoiner(".");
        int at = QUERY_HEADER;
        while (at < query.length && query[at] > 0 && at + query[at] < query.length) {
            name.add(new String(query, at + 1, query[at], StandardCharsets.ISO_8859_1));
            at += query[at] + 1;
        }
        return at > QUERY_HEADER && at < query.length && query[at] == 0
                ? Optional.of(name.toString())
                : Optional.empty();
    }

    boolean isAbstract() {
        return host.startsWith("@");
    }

    /** Returns whether it is one of the addresses that the name localhost has, or stands for one. */
    boolean isLocalhost() {
        return Set.of("127.0.0.1", "0.0.0.0", "0:0:0:0:0:0:0:1", "0:0:0:0:0:0:0:0")
                .contains(host);
    }

    boolean isIn(AddressRange range) {
        if (isAbstract() || host.contains(":")) {
            return false;
        }
        return range.contains(Stream.of(host.split("\\.", -1))
                .mapToInt(Integer::parseInt)
                .reduce(0, (high, low) -> high << Byte.SIZE | low));
    }

    @Override
    public String toString() {
        return isAbstract() ? host : (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
    }
}
