package cage.core.spi;

/**
 * The IPv4 addresses that stand for names in a filtered network. The second of them is the name server.
 *
 * @param first an address, as a number
 * @param prefix how many bits all have in common
 */
public record AddressRange(int first, int prefix) {
    /** 198.18.0.0/15, which is set aside for benchmarks. */
    public static final AddressRange USUAL = new AddressRange(0xC612_0000, 15);

    /** Returns an address in its dotted form. */
    public static String format(int address) {
        return (address >>> 24) + "." + (address >> 16 & 0xFF) + "." + (address >> 8 & 0xFF) + "." + (address & 0xFF);
    }

    /** Returns the bits that all have in common. */
    public int mask() {
        return -1 << (Integer.SIZE - prefix);
    }

    /** Returns the name server's address. */
    public int nameServer() {
        return first + 1;
    }

    /** Returns whether an address is one of them. */
    public boolean contains(int address) {
        return (address & mask()) == first;
    }
}
