package cage.gateway.inspect.impl;

import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.Stream;

/** Whether some server would take a connection's first bytes for TLS. */
enum Opening {
    /** More bytes will tell. */
    UNKNOWN,
    TLS,
    SSL2,
    OTHER;

    /** So many bytes always tell. */
    static final int LENGTH = 6;

    static Opening of(byte[] first, int count, boolean web) {
        Opening opening = OTHER;
        for (Signature signature : web ? Signature.WEB : Signature.ANYWHERE) {
            if (signature.fits(first, count)) {
                if (count >= signature.bytes().size()) {
                    return signature.opening();
                }
                opening = UNKNOWN;
            }
        }
        return opening;
    }

    private record Signature(Opening opening, List<IntPredicate> bytes) {
        private static final IntPredicate ANY = in(0, 0xff);

        static final List<Signature> ANYWHERE = List.of(
                // A record of any type: servers pass over warnings and empty records that come before the hello.
                new Signature(TLS, List.of(in(20, 24), is(3), in(1, 4))),
                // Servers are lax about the first record's version. These are a hello, a warning and an empty record.
                new Signature(TLS, List.of(is(22), ANY, ANY, in(0, 0x48), ANY, is(1))),
                new Signature(TLS, List.of(is(21), ANY, ANY, is(0), is(2), is(1))),
                new Signature(TLS, List.of(is(22), is(3), ANY, is(0), is(0))),
                new Signature(SSL2, List.of(in(0x80, 0xff), ANY, is(1), is(3))));

        /** Elsewhere a record of version 3.0 could be a message whose length comes first, low byte first. */
        static final List<Signature> WEB = Stream.concat(
                        ANYWHERE.stream(), Stream.of(new Signature(TLS, List.of(in(20, 24), is(3)))))
                .toList();

        boolean fits(byte[] first, int count) {
            for (int i = 0; i < Math.min(count, bytes.size()); i++) {
                if (!bytes.get(i).test(first[i] & 0xff)) {
                    return false;
                }
            }
            return true;
        }

        private static IntPredicate is(int value) {
            return in(value, value);
        }

        private static IntPredicate in(int low, int high) {
            return b -> b >= low && b <= high;
        }
    }
}
