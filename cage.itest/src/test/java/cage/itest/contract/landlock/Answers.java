package cage.itest.contract.landlock;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;

/** What a probe printed: the answer of each row of its table. See {@code rows.h}. */
record Answers(Map<String, String> rows) {
    static final String DONE = "done";

    /** The kernel or the file system does not have the call. */
    private static final Set<String> LACKING = Set.of("ENOSYS", "EOPNOTSUPP", "ENOTTY");

    /** An error that says nothing of the right to make the call is no refusal. */
    private static final String REFUSAL =
            "EPERM|EACCES|ESRCH|ENOENT|ENOSYS|EOPNOTSUPP|ENOTTY|EINVAL|EXDEV|EBADF|ECONNREFUSED|E[A-Z]+NOSUPPORT";

    static Answers parse(String output) {
        Map<String, String> rows = new TreeMap<>();
        for (String line : output.lines().toList()) {
            String[] words = line.split(" ");
            assertThat(words).as(line).hasSize(2);
            assertThat(rows.put(words[0], words[1])).as("an earlier %s", line).isNull();
        }
        return new Answers(rows);
    }

    /** The rows whose whole names match. */
    Answers only(String pattern) {
        return filter(row -> row.matches(pattern));
    }

    Answers except(String pattern) {
        return filter(row -> !row.matches(pattern));
    }

    /** The rows that this host can carry out at all, as a run outside any sandbox shows. */
    Answers supported() {
        return filter(row -> !LACKING.contains(rows.get(row)));
    }

    void assertDone() {
        assertAll(DONE);
    }

    void assertRefused() {
        assertAll(REFUSAL);
    }

    void assertAll(String pattern) {
        assertThat(rows).as("the rows").isNotEmpty();
        assertThat(filter(row -> !rows.get(row).matches(pattern)).rows)
                .as("the rows that did not answer %s", pattern.equals(REFUSAL) ? "with a refusal" : pattern)
                .isEmpty();
    }

    private Answers filter(Predicate<String> wanted) {
        Map<String, String> kept = new TreeMap<>(rows);
        kept.keySet().removeIf(wanted.negate());
        return new Answers(kept);
    }
}
