package cage.archive.impl;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import org.apache.commons.compress.archivers.tar.TarArchiveStructSparse;

/** Where a file has data. Every sparse format states it as a row of numbers: an offset, a length, an offset... */
final class SparseMap {
    private static final int MAX_EXTENTS = 1_000_000;

    private long[] numbers = new long[2];
    private int count;

    /** Returns the map of a file without holes. */
    static SparseMap whole(long size) throws IOException {
        SparseMap map = new SparseMap();
        map.add(0);
        map.add(size);
        return map;
    }

    void add(long number) throws IOException {
        if (count == 2 * MAX_EXTENTS) {
            throw new Refusal("a sparse file has more than " + MAX_EXTENTS + " pieces; pack it as an ordinary file");
        }
        if (count == numbers.length) {
            numbers = Arrays.copyOf(numbers, 2 * count);
        }
        numbers[count++] = number;
    }

    /** Adds the slots of a GNU header that are in use. */
    void addAll(List<TarArchiveStructSparse> slots) throws IOException {
        for (TarArchiveStructSparse slot : slots) {
            if (slot.getNumbytes() > 0) {
                add(slot.getOffset());
                add(slot.getNumbytes());
            }
        }
    }

    /** Checks that the extents are in order, lie inside the file, and add up to what the archive stores of it. */
    void check(long size, long stored) throws IOException {
        boolean fits = count % 2 == 0;
        long end = 0;
        long sum = 0;
        for (int i = 0; fits && i < extents(); i++) {
            fits = offset(i) >= end && length(i) >= 0 && length(i) <= size - offset(i);
            end = offset(i) + length(i);
            sum += length(i);
        }
        if (!fits || sum != stored) {
            throw new IOException("the map of a sparse file does not fit its data");
        }
    }

    int extents() {
        return count / 2;
    }

    long offset(int extent) {
        return numbers[2 * extent];
    }

    long length(int extent) {
        return numbers[2 * extent + 1];
    }
}
