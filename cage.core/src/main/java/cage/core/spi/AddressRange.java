package cage.core.spi;

import java.util.Optional;

/**
 * The IPv4 addresses that stand for names in a filtered network. The second of them is the name server.
 *
 * @param first an address, as a number
 * @param prefix how many bits all have in common
 */
public record AddressRange(int first, int prefix) {
    /** 198.18.0.0/15, which is set aside for benchmarks. */
    public static final AddressRange USUAL = new AddressRange(0xC612_0000, 15);

    /** Reads {@code ADDRESS/PREFIX}, if that is a range of unicast addresses with room for a sandbox's names. */
    public static Optional<AddressRange> parse(String text) {
        if (!text.matches("([0-9]{1,3}\\.){3}[0-9]{1,3}/([89]|1[0-9]|20)")) {
            return Optional.empty();
        }
        String[] numbers = text.split("[./]", -1);
        int first = 0;
        for (int i = 0; i < Integer.BYTES; i++) {
            first = first << Byte.SIZE | Integer.parseInt(numbers[i]);
        }
        AddressRange range = new AddressRange(first, Integer.parseInt(numbers[Integer.BYTES]));
        int top = first >>> 24;
        boolean fit =
                text.startsWith(format(first) + "/") && range.contains(first) && top != 0 && top != 127 && top < 224;
        return fit ? Optional.of(range) : Optional.empty();
    }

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
