package cage.shell.terminal;

import java.util.List;

/** Lines that are drawn over earlier ones. */
final class Frames {
    /** A line that wrapped, as with wide characters or after a resize, would push the others out of their rows. */
    private static final String NO_WRAP = "\033[?7l";

    private static final String WRAP = "\033[?7h";
    private static final String ERASE_BELOW = "\033[J";

    private Frames() {}

    /** Returns what draws the lines from the cursor on, erases all after them, and rests at the end of the last. */
    static String of(List<String> lines) {
        return NO_WRAP + String.join("\033[K\r\n", lines) + ERASE_BELOW + WRAP;
    }

    static String cut(String line, int columns) {
        return line.substring(0, line.offsetByCodePoints(0, Math.min(columns, line.codePointCount(0, line.length()))));
    }
}
