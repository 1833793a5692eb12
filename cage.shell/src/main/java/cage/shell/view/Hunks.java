package cage.shell.view;

import com.github.difflib.DiffUtils;
import com.github.difflib.UnifiedDiffUtils;
import com.github.difflib.algorithm.myers.MyersDiffWithLinearSpace;
import com.github.difflib.patch.ChangeDelta;
import com.github.difflib.patch.Chunk;
import com.github.difflib.patch.Patch;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The hunks of a unified diff. */
final class Hunks {
    private static final int CONTEXT = 3;
    private static final Pattern AFTER_LINE = Pattern.compile("(?<=\n)");

    /** The search takes quadratic time on unlike texts, and a sandbox chose one of them. */
    private static final long MOST_COMPARISONS = 50_000_000;

    private static final class TooUnlike extends RuntimeException {
        private static final long serialVersionUID = 1L;
    }

    private long comparisons;

    private Hunks() {}

    /** Returns the lines, without their line breaks. Texts that are too unlike give one hunk that replaces all. */
    static Stream<String> between(String before, String after) {
        List<String> old = lines(before);
        return UnifiedDiffUtils.generateUnifiedDiff("", "", old, new Hunks().compare(old, lines(after)), CONTEXT)
                .stream()
                .skip(2)
                .flatMap(Hunks::finish);
    }

    private Patch<String> compare(List<String> before, List<String> after) {
        try {
            return DiffUtils.diff(before, after, new MyersDiffWithLinearSpace<>(this::same));
        } catch (TooUnlike e) {
            Patch<String> whole = new Patch<>();
            whole.addDelta(new ChangeDelta<>(new Chunk<>(0, before), new Chunk<>(0, after)));
            return whole;
        }
    }

    private boolean same(String one, String other) {
        if (++comparisons > MOST_COMPARISONS) {
            throw new TooUnlike();
        }
        return one.equals(other);
    }

    /** Each keeps its line break, so that a last line without one differs. */
    private static List<String> lines(String text) {
        return text.isEmpty() ? List.of() : List.of(AFTER_LINE.split(text));
    }

    private static Stream<String> finish(String line) {
        if (line.startsWith("@@")) {
            return Stream.of(line.replaceAll("([-+])1,0 ", "$10,0 "));
        }
        return line.endsWith("\n")
                ? Stream.of(line.substring(0, line.length() - 1))
                : Stream.of(line, "\\ No newline at end of file");
    }
}
