package cage.shell.view;

import cage.shell.dto.StatsDTO;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;

/** How the figures of {@code stats} look to a person. */
public final class StatsView {
    /** The columns from the CPU to the processes, at their usual widest. */
    private static final int FIGURES_WIDTH = 38;

    private static final int SHORTEST_NAME = 12;
    private static final String CUT = "...";

    private static final Comparator<StatsDTO> BUSIEST_FIRST = Comparator.comparing(
                    (StatsDTO row) -> row.cpuPercent, Comparator.nullsLast(Comparator.<Double>reverseOrder()))
            .thenComparing(row -> row.memoryBytes, Comparator.nullsLast(Comparator.<Long>reverseOrder()));

    private StatsView() {}

    public static String table(List<StatsDTO> rows) {
        return table(rows, Integer.MAX_VALUE);
    }

    /** Returns the table for a window. Names give way to the figures, and idle sandboxes to the busy ones. */
    public static List<String> fitted(List<StatsDTO> rows, int columns, int lines) {
        List<StatsDTO> shown = rows.stream()
                .sorted(BUSIEST_FIRST)
                .limit(rows.size() < lines ? rows.size() : Math.max(1, lines - 2))
                .sorted(Comparator.comparing(row -> row.name))
                .toList();
        List<String> text = new ArrayList<>(table(shown, Math.max(SHORTEST_NAME, columns - FIGURES_WIDTH))
                .lines()
                .toList());
        if (shown.size() < rows.size()) {
            text.add("and " + (rows.size() - shown.size()) + " more");
        }
        return text;
    }

    private static String table(List<StatsDTO> rows, int nameWidth) {
        Table table = new Table("lrrrrrll").row("NAME", "CPU%", "CPU", "MEMORY", "LIMIT", "PROCS", "STATE", "LABELS");
        for (StatsDTO row : rows) {
            table.row(
                    shortened(row.name, nameWidth),
                    row.cpuPercent == null ? null : String.format(Locale.ROOT, "%.0f", row.cpuPercent),
                    Figures.cpu(row.cpuMillis),
                    Figures.size(row.memoryBytes),
                    Figures.size(row.memoryLimitBytes),
                    row.processes,
                    row.state,
                    Views.labels(row.labels));
        }
        return table.withoutIfEmpty("LABELS").toString();
    }

    /** Names often differ only at their end. */
    private static String shortened(String name, int width) {
        if (name.length() <= width) {
            return name;
        }
        int head = (width - CUT.length()) / 2;
        return name.substring(0, head) + CUT + name.substring(name.length() - (width - CUT.length() - head));
    }
}
