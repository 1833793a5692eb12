package cage.api;

import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** The size of a terminal that a command gets for itself. See {@link Command.Builder#terminal}. */
public final class Terminal {
    private static final Terminal INHERIT = new Terminal(0, 0);

    private final int columns;
    private final int rows;

    private Terminal(int columns, int rows) {
        this.columns = columns;
        this.rows = rows;
    }

    /** A terminal of this size. */
    public static Terminal of(int columns, int rows) {
        return new Terminal(Checks.range("columns", columns, 1, 65_535), Checks.range("rows", rows, 1, 65_535));
    }

    /**
     * A terminal as large as the one among the command's inherited streams is now, or 80 by 24 if none is a terminal.
     * Pass it to {@link SandboxProcess#resize} again after SIGWINCH.
     */
    public static Terminal inherit() {
        return INHERIT;
    }

    /** Returns the width, or empty if it is inherited. */
    public OptionalInt columns() {
        return columns == 0 ? OptionalInt.empty() : OptionalInt.of(columns);
    }

    /** Returns the height, or empty if it is inherited. */
    public OptionalInt rows() {
        return rows == 0 ? OptionalInt.empty() : OptionalInt.of(rows);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Terminal that && columns == that.columns && rows == that.rows;
    }

    @Override
    public int hashCode() {
        return 31 * columns + rows;
    }

    @Override
    public String toString() {
        return columns == 0 ? "inherit" : columns + "x" + rows;
    }
}
