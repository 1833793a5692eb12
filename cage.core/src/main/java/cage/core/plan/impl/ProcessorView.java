package cage.core.plan.impl;

import cage.api.PolicyOption;
import cage.api.SandboxPolicy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Shows a pinned sandbox its processors as the only ones that are online, for the programs that count those and not
 * their affinity. The processors keep their numbers, which system calls take and give.
 */
public final class ProcessorView {
    private static final String FOLDER = "/sys/devices/system/cpu";
    private static final String ONLINE = FOLDER + "/online";
    private static final String CPUINFO = "/proc/cpuinfo";
    private static final Pattern NUMBER = Pattern.compile("processor\\s*: ([0-9]+)\n");
    private static final int WHOLE_MACHINE = -1;

    /** The kernel takes long to describe a large host, so it is asked again only about a processor that is new. */
    private static volatile Map<Integer, String> hostsParagraphs = Map.of();

    private ProcessorView() {}

    /** Returns one or more processors as the kernel and the option write them. */
    public static String list(Collection<Integer> cpus) {
        SandboxPolicy policy = SandboxPolicy.builder()
                .cpus(cpus.stream().mapToInt(Integer::intValue).toArray())
                .build();
        return Objects.requireNonNull(PolicyOption.describe(policy).get("cpus")).get(0);
    }

    /** Returns what to mount in {@code /sys}. Without that file, glibc would count the lines of {@code /proc/stat}. */
    static List<MountEntry> ofSys(Set<Integer> cpus, Root root) {
        List<MountEntry> entries = new ArrayList<>();
        if (root instanceof GivenRoot) {
            // With the file alone, a glibc that counts the folders beside it would find no processor at all.
            MountTable.addIfPresent(entries, FOLDER);
        }
        entries.add(MountEntry.cover(ONLINE, list(cpus) + "\n"));
        return entries;
    }

    /** Returns what to mount over the sandbox's {@code /proc}. */
    static MountEntry ofProc(Set<Integer> cpus) throws IOException {
        Map<Integer, String> known = hostsParagraphs;
        if (!known.keySet().containsAll(cpus)) {
            known = paragraphs(Files.readString(Path.of(CPUINFO)));
            hostsParagraphs = known;
        }
        return MountEntry.cover(CPUINFO, only(cpus, known));
    }

    /** Splits {@code /proc/cpuinfo} by processor. */
    static Map<Integer, String> paragraphs(String cpuinfo) {
        Map<Integer, String> paragraphs = new HashMap<>();
        for (String paragraph : cpuinfo.split("(?<=\n\n)", 0)) {
            Matcher number = NUMBER.matcher(paragraph);
            paragraphs.merge(
                    number.lookingAt() ? Integer.parseInt(number.group(1)) : WHOLE_MACHINE, paragraph, String::concat);
        }
        return paragraphs;
    }

    static String only(Set<Integer> cpus, Map<Integer, String> paragraphs) {
        StringBuilder text = new StringBuilder();
        for (int cpu : cpus) {
            text.append(paragraphs.getOrDefault(cpu, ""));
        }
        return text.append(paragraphs.getOrDefault(WHOLE_MACHINE, "")).toString();
    }
}
