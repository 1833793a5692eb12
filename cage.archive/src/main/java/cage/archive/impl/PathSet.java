package cage.archive.impl;

import java.nio.file.Path;
import java.util.concurrent.ThreadLocalRandom;

/**
 * A set of paths, held as 64-bit hashes since the names could fill the heap. The hash is seeded at random, and a
 * collision could at worst keep or drop a file inside the root.
 */
final class PathSet {
    private static final long FREE = 0;

    private final long seed = ThreadLocalRandom.current().nextLong();
    private long[] slots = new long[64];
    private int size;

    /** Returns whether the path is new. */
    boolean add(Path path) {
        long hash = hash(path);
        int slot = slotOf(hash);
        if (slots[slot] == hash) {
            return false;
        }
        slots[slot] = hash;
        if (++size > slots.length / 2) {
            grow();
        }
        return true;
    }

    boolean contains(Path path) {
        return slots[slotOf(hash(path))] != FREE;
    }

    private int slotOf(long hash) {
        int slot = (int) (hash >>> 32) & (slots.length - 1);
        while (slots[slot] != FREE && slots[slot] != hash) {
            slot = (slot + 1) & (slots.length - 1);
        }
        return slot;
    }

    private void grow() {
        long[] old = slots;
        slots = new long[2 * old.length];
        for (long hash : old) {
            if (hash != FREE) {
                slots[slotOf(hash)] = hash;
            }
        }
    }

    private long hash(Path path) {
        String bytes = RawName.of(path).bytes();
        long hash = seed;
        for (int i = 0; i < bytes.length(); i++) {
            hash = (hash ^ bytes.charAt(i)) * 0x9e3779b97f4a7c15L;
            hash ^= hash >>> 29;
        }
        return hash == FREE ? 1 : hash;
    }
}
