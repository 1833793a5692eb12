package cage.shell.view;

import cage.api.Text;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Aligned columns of printable text. An unknown value is a dash. */
final class Table {
    private static final String GAP = "  ";
    private static final String UNKNOWN = "-";

    private final StringBuilder alignment;
    private final List<List<String>> rows = new ArrayList<>();

    /** Creates one with a column for each letter: {@code l} is aligned left and {@code r} right. */
    Table(String alignment) {
        this.alignment = new StringBuilder(alignment);
    }

    Table row(@Nullable Object... cells) {
        List<String> row = new ArrayList<>();
        for (Object cell : cells) {
            row.add(cell == null ? UNKNOWN : Text.printable(cell.toString()));
        }
        rows.add(row);
        return this;
    }

    /** Drops those of the columns with these headings in which no value is known. No row can be added afterwards. */
    Table withoutIfEmpty(String... headings) {
        for (String heading : headings) {
            int column = rows.get(0).indexOf(heading);
            if (rows.stream().skip(1).allMatch(row -> row.get(column).equals(UNKNOWN))) {
                rows.forEach(row -> row.remove(column));
                alignment.deleteCharAt(column);
            }
        }
        return this;
    }

    @Override
    public String toString() {
        int[] widths = new int[alignment.length()];
        for (List<String> row : rows) {
            Arrays.setAll(
                    widths, column -> Math.max(widths[column], row.get(column).length()));
        }
        StringJoiner lines = new StringJoiner("\n");
        for (List<String> row : rows) {
            StringJoiner line = new StringJoiner(GAP);
            for (int column = 0; column < widths.length; column++) {
                String cell = row.get(column);
                String padding = " ".repeat(widths[column] - cell.length());
                line.add(alignment.charAt(column) == 'r' ? padding + cell : cell + padding);
            }
            lines.add(line.toString().stripTrailing());
        }
        return lines.toString();
    }
}
