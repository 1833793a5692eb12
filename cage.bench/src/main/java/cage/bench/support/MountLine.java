package cage.bench.support;

import java.util.List;

/** A line of /proc/PID/mountinfo. */
record MountLine(String target, String type, boolean readOnly) {
    static List<MountLine> parse(List<String> lines) {
        return lines.stream()
                .map(line -> List.of(line.split(" ", -1)))
                .map(fields -> new MountLine(
                        fields.get(4),
                        fields.get(fields.indexOf("-") + 1),
                        fields.get(5).startsWith("ro")))
                .toList();
    }
}
