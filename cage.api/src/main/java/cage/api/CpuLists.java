package cage.api;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Sets of processors as the kernel and {@code taskset} write them, such as {@code 0-3,8} or {@code 0-6:2}. */
final class CpuLists {
    /** No kernel is built for more than 8,192. */
    private static final int LAST = 8191;

    private static final Pattern RANGE =
            Pattern.compile("([0-9]{1,9})(?:\\s*-\\s*([0-9]{1,9})(?::([1-9][0-9]{0,3}))?)?");

    private CpuLists() {}

    static Set<Integer> parse(String list) {
        Set<Integer> cpus = new TreeSet<>();
        for (String word : OptionValues.words(list).toList()) {
            Matcher range = RANGE.matcher(word);
            if (!range.matches()) {
                throw new IllegalArgumentException("cpus names processors by their numbers, as in 0-3 or 2,5, and is no"
                        + " count or share: " + Text.quoted(list));
            }
            int first = checked(Integer.parseInt(range.group(1)));
            int last = range.group(2) == null ? first : checked(Integer.parseInt(range.group(2)));
            if (last < first) {
                throw new IllegalArgumentException("cpus has a range that runs backwards: " + Text.quoted(word));
            }
            int stride = range.group(3) == null ? 1 : Integer.parseInt(range.group(3));
            for (int cpu = first; cpu <= last; cpu += stride) {
                cpus.add(cpu);
            }
        }
        return Collections.unmodifiableSet(cpus);
    }

    static String format(Set<Integer> cpus) {
        List<String> ranges = new ArrayList<>();
        int first = 0;
        for (int cpu : cpus) {
            first = cpus.contains(cpu - 1) ? first : cpu;
            if (!cpus.contains(cpu + 1)) {
                ranges.add(first == cpu ? Integer.toString(cpu) : first + "-" + cpu);
            }
        }
        return String.join(",", ranges);
    }

    private static int checked(int cpu) {
        return Checks.range("cpus", cpu, 0, LAST);
    }
}
