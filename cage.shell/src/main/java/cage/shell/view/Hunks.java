package cage.shell.view;

import com.github.difflib.DiffUtils;
import com.github.difflib.UnifiedDiffUtils;
import com.github.difflib.algorithm.DiffAlgorithmListener;
import com.github.difflib.algorithm.myers.MyersDiff;
import com.github.difflib.patch.ChangeDelta;
import com.github.difflib.patch.Chunk;
import com.github.difflib.patch.Patch;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The hunks of a unified diff. */
final class Hunks implements DiffAlgorithmListener {
    private static final int CONTEXT = 3;
    private static final Pattern AFTER_LINE = Pattern.compile("(?<=\n)");

    /** The search takes quadratic time and space on unlike texts, and a sandbox chose one of them. */
    private static final long MOST_COMPARISONS = 10_000_000;

    /** So that many small files take no longer than one large one. */
    private static final long COMPARISONS_FOR_A_BYTE = 100;

    private static final class TooUnlike extends RuntimeException {
        private static final long serialVersionUID = 1L;
    }

    private long comparisonsLeft;

    private Hunks(long bytes) {
        comparisonsLeft = Math.min(MOST_COMPARISONS, bytes * COMPARISONS_FOR_A_BYTE);
    }

    /** Returns the lines, without their line breaks. Texts that are too unlike give one hunk from the first difference to the last. */
    static Stream<String> between(String before, String after) {
        List<String> old = lines(before);
        Patch<String> patch = new Hunks((long) before.length() + after.length()).compare(old, lines(after));
        return UnifiedDiffUtils.generateUnifiedDiff("", "", old, patch, CONTEXT).stream()
                .skip(2)
                .flatMap(Hunks::finish);
    }

    private Patch<String> compare(List<String> before, List<String> after) {
        try {
            // The library's variant in linear space would put added lines before the removed ones, and tell of no step.
            return DiffUtils.diff(before, after, new MyersDiff<>(this::same), this);
        } catch (TooUnlike e) {
            return replaceTheMiddle(before, after);
        }
    }

    private static Patch<String> replaceTheMiddle(List<String> before, List<String> after) {
        int start = 0;
        int oldEnd = before.size();
        int newEnd = after.size();
        while (start < Math.min(oldEnd, newEnd) && before.get(start).equals(after.get(start))) {
            start++;
        }
        while (start < Math.min(oldEnd, newEnd) && before.get(oldEnd - 1).equals(after.get(newEnd - 1))) {
            oldEnd--;
            newEnd--;
        }
        Patch<String> patch = new Patch<>();
        patch.addDelta(new ChangeDelta<>(
                new Chunk<>(start, before.subList(start, oldEnd)), new Chunk<>(start, after.subList(start, newEnd))));
        return patch;
    }

    @Override
    public void diffStart() {}

    /** A step tries a path for each difference so far, also beyond the end of a text, where it compares nothing. */
    @Override
    public void diffStep(int differences, int most) {
        spend(differences);
    }

    @Override
    public void diffEnd() {}

    private boolean same(String one, String other) {
        spend(1);
        return one.equals(other);
    }

    private void spend(long comparisons) {
        comparisonsLeft -= comparisons;
        if (comparisonsLeft < 0) {
            throw new TooUnlike();
        }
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
