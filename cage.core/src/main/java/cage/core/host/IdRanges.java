package cage.core.host;

import java.util.ArrayList;
import java.util.List;
import java.util.StringTokenizer;
import java.util.TreeSet;

/** The uids or gids that exist in the JVM's user namespace. */
public record IdRanges(List<Range> ranges) {
    /** One line of an id map. */
    public record Range(long first, long outside, long count) {
        long end() {
            return first + count;
        }
    }

    /** Reads the format of {@code /proc/self/uid_map}. */
    public static IdRanges parse(String map) {
        List<Range> ranges = new ArrayList<>();
        StringTokenizer numbers = new StringTokenizer(map);
        while (numbers.hasMoreTokens()) {
            ranges.add(new Range(
                    Long.parseLong(numbers.nextToken()),
                    Long.parseLong(numbers.nextToken()),
                    Long.parseLong(numbers.nextToken())));
        }
        return new IdRanges(List.copyOf(ranges));
    }

    long size() {
        long size = 0;
        for (Range range : ranges) {
            size += range.count();
        }
        return size;
    }

    /** Returns the highest id from 1 to {@code most} that exists, or 0. */
    public long highestUpTo(long most) {
        long highest = 0;
        for (Range range : ranges) {
            if (range.first() <= most) {
                highest = Math.max(highest, Math.min(most, range.end() - 1));
            }
        }
        return highest;
    }

    /** Returns what an id is in the namespace above, or the id itself if it is not mapped. */
    public long outside(long id) {
        for (Range range : ranges) {
            if (range.first() <= id && id < range.end()) {
                return range.outside() + id - range.first();
            }
        }
        return id;
    }

    /** Returns whether an id is root in the namespace above. */
    public boolean isRootOutside(long id) {
        return ranges.stream().anyMatch(range -> range.first() == id && range.outside() == 0);
    }

    /** Returns a map in which two ids change places, and all others stay as they are. */
    public String swapping(long a, long b) {
        StringBuilder map = new StringBuilder();
        for (Range range : ranges) {
            long next = range.first();
            for (long id : new TreeSet<>(List.of(a, b))) {
                if (id >= next && id < range.end()) {
                    line(map, next, next, id - next);
                    line(map, id, a + b - id, 1);
                    next = id + 1;
                }
            }
            line(map, next, next, range.end() - next);
        }
        return map.toString();
    }

    public static StringBuilder line(StringBuilder map, long inside, long outside, long count) {
        return count == 0
                ? map
                : map.append(inside)
                        .append(' ')
                        .append(outside)
                        .append(' ')
                        .append(count)
                        .append('\n');
    }
}
