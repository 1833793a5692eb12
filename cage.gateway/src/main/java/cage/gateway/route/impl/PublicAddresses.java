package cage.gateway.route.impl;

import cage.core.spi.AddressRange;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.List;

/** The addresses that an allowed name may lead to. */
final class PublicAddresses {
    /** This network, private, shared, loopback, link-local, protocols' own, Azure's host, multicast and reserved. */
    private static final List<AddressRange> CLOSED = List.of(
            new AddressRange(0, 8),
            new AddressRange(0x0A00_0000, 8),
            new AddressRange(0xAC10_0000, 12),
            new AddressRange(0xC0A8_0000, 16),
            new AddressRange(0x6440_0000, 10),
            new AddressRange(0x7F00_0000, 8),
            new AddressRange(0xA9FE_0000, 16),
            new AddressRange(0xC000_0000, 24),
            new AddressRange(0xA83F_8110, 32),
            new AddressRange(0xE000_0000, 3));

    private static final long NAT64 = 0x0064_FF9B_0000_0000L;
    private static final int SIX_TO_FOUR = 0x2002;

    /** 2001::/23, which is the protocols' own and holds Teredo. */
    private static final int PROTOCOLS = 0x2001_0000 >>> 9;

    /** What precedes the IPv4 address in an ISATAP address, but for two flags (RFC 5214, 6.1). */
    private static final int ISATAP = 0x0000_5EFE;

    private static final int ISATAP_FLAGS = 0x0300_0000;

    private PublicAddresses() {}

    /** The range of the sandboxes' names counts as closed too. */
    static boolean contain(InetAddress address, AddressRange range) {
        ByteBuffer bytes = ByteBuffer.wrap(address.getAddress());
        if (bytes.capacity() == Integer.BYTES) {
            return contain(bytes.getInt(0), range);
        }
        boolean mapped = bytes.getLong(0) == 0 && bytes.getInt(8) == 0xFFFF;
        if (mapped || (bytes.getLong(0) == NAT64 && bytes.getInt(8) == 0)) {
            return contain(bytes.getInt(12), range);
        }
        if ((bytes.getInt(8) & ~ISATAP_FLAGS) == ISATAP && !contain(bytes.getInt(12), range)) {
            return false;
        }
        if (bytes.getChar(0) == SIX_TO_FOUR) {
            return contain(bytes.getInt(2), range);
        }
        return bytes.getInt(0) >>> 29 == 1 && bytes.getInt(0) >>> 9 != PROTOCOLS;
    }

    private static boolean contain(int address, AddressRange range) {
        return !range.contains(address) && CLOSED.stream().noneMatch(closed -> closed.contains(address));
    }
}
