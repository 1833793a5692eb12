package cage.core.plan.impl;

import cage.api.SandboxPolicy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;

/** Shows a memory limit in {@code /proc/meminfo} as the machine's memory. The init does so for {@code sysinfo}. */
final class MemoryView {
    private static final Set<String> HALF = Set.of("MemFree", "MemAvailable");
    private static final Set<String> WHOLE = Set.of("MemTotal", "CommitLimit");
    private static final Set<String> KEPT = Set.of("Hugepagesize", "VmallocTotal");

    /** This kernel's lines as name, figure and unit, so that a program finds each that it looks for. */
    private static volatile List<String[]> hostsLines = List.of();

    private MemoryView() {}

    /** Returns what to mount over the sandbox's {@code /proc}. */
    static List<MountEntry> of(SandboxPolicy policy) throws IOException {
        if (policy.memory().isEmpty() || !policy.mountProc()) {
            return List.of();
        }
        List<String[]> lines = hostsLines();
        long total = Math.min(policy.memory().getAsLong() / 1024, Long.parseLong(lines.get(0)[1]));
        StringBuilder text = new StringBuilder();
        for (String[] line : lines) {
            String name = line[0];
            String figure = KEPT.contains(name)
                    ? line[1]
                    : Long.toString(WHOLE.contains(name) ? total : HALF.contains(name) ? total / 2 : 0);
            text.append(name).append(':').append(" ".repeat(Math.max(1, 23 - name.length() - figure.length())));
            text.append(figure).append(line.length > 2 ? " kB\n" : "\n");
        }
        return List.of(MountEntry.cover("/proc/meminfo", text.toString()));
    }

    private static List<String[]> hostsLines() throws IOException {
        if (hostsLines.isEmpty()) {
            hostsLines = Files.readAllLines(Path.of("/proc/meminfo")).stream()
                    .map(line -> line.split("[: ]+", 0))
                    .toList();
        }
        return hostsLines;
    }
}
