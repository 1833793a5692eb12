package cage.core.doctor.impl;

import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A set of bounded size that forgets its oldest members, since what makes a command fail tends to come last. */
final class Latest<T> {
    /** What a member costs beside its text. */
    private static final int OVERHEAD = 200;

    private final Map<T, Integer> sizes = new LinkedHashMap<>();
    private long room;
    private boolean overflowed;

    Latest(long bytes) {
        room = bytes;
    }

    void add(T member, int bytes) {
        if (sizes.putIfAbsent(member, bytes + OVERHEAD) == null) {
            room -= bytes + OVERHEAD;
        }
        for (Iterator<Integer> oldest = sizes.values().iterator(); room < 0; oldest.remove()) {
            room += oldest.next();
            overflowed = true;
        }
    }

    List<T> toList() {
        return List.copyOf(sizes.keySet());
    }

    boolean overflowed() {
        return overflowed;
    }
}
