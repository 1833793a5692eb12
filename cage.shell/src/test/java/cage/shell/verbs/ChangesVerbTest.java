package cage.shell.verbs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Change;
import cage.api.ChangeStore;
import cage.api.Changes;
import cage.shell.verbs.Fakes.Answer;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What {@code changes} refuses, and its patch of files that a running sandbox keeps changing. */
class ChangesVerbTest extends VerbTestBase {
    /** The fake has no store, so a line that got as far as opening one fails the test. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            fix --discard --since a       | --rollback returns to a checkpoint
            fix --discard --checkpoint a  | give only one of --discard and --checkpoint
            fix --discard --checkpoints a | --checkpoints takes no PATH
            fix --rollback a main.c       | --rollback takes no PATH
            fix --rollback a --rollback b | --rollback can be given only once
            fix --apply --since a         | --since cannot be used with --apply
            fix --apply --checkpoints     | --checkpoints cannot be used with --apply
            fix --conflicts --since a     | give only one of --conflicts and --since
            fix --quiet                   | --quiet lists the sets
            --rollback a                  | --rollback needs the name of a set
            --json --checkpoints          | --checkpoints needs the name of a set
            """)
    void anUnclearLineTouchesNothing(String line, String complaint) {
        assertThat(call("changes", line.split(" ", -1)).status()).isEqualTo(125);
        assertThat(stderr()).contains(complaint);
    }

    @ParameterizedTest
    @CsvSource({"a, 1", "\\0, 1", "a, 9000000"})
    void aFileThatDiffersAtEachReadingGivesOneOfThem(String unit, int count) throws Exception {
        String first = unit.translateEscapes().repeat(count);
        AtomicInteger readings = new AtomicInteger();

        apply(diff(path -> stream(first + "more".repeat(readings.getAndIncrement())), "busy"));

        assertThat(Files.readString(folder.resolve("busy")).equals(first)).isTrue();
    }

    @Test
    void aFileThatHasGoneSinceTheListingHasNoPart() throws Exception {
        Answer open = path -> {
            if (path[0].equals("/w/gone")) {
                throw new NoSuchFileException("/w/gone");
            }
            return stream("text\n");
        };

        apply(diff(open, "gone", "stays"));

        assertThat(folder.toFile().list()).containsExactly("stays");
    }

    @Test
    void aFileOfCountlessLinesIsNotComparedByLine() throws Exception {
        byte[] patch = diff(path -> stream("\n".repeat(8_000_000)), "lines");

        assertThat(patch.length).isLessThan(100_000);
        apply(patch);
        assertThat(folder.resolve("lines")).hasSize(8_000_000);
    }

    @Test
    void removedLinesStandBeforeThoseThatReplaceThem() throws Exception {
        Files.writeString(folder.resolve("f"), "same\na\nb\n");

        assertThat(diff(path -> stream("same\nA\nB\n"), "f")).asString(UTF_8).endsWith(" same\n-a\n-b\n+A\n+B\n");
    }

    /** A search for the shortest difference would take minutes. */
    @Test
    void aLongInsertionIsOneHunk() throws Exception {
        Files.writeString(folder.resolve("log"), "first\nlast\n");
        String text = "first\n" + "x\n".repeat(400_000) + "last\n";

        byte[] patch = diff(path -> stream(text), "log");

        assertThat(new String(patch, 0, 200, UTF_8)).contains("@@ -1,2 +1,400002 @@\n first\n+x\n");
        apply(patch);
        assertThat(folder.resolve("log")).hasSize(text.length());
    }

    private byte[] diff(Answer open, String... added) throws IOException {
        Path base = folder.toRealPath();
        List<Change> list = Stream.of(added)
                .map(name -> Change.builder("/w/" + name, Change.Kind.ADDED)
                        .hostPath(base.resolve(name))
                        .build())
                .toList();
        Changes changes = Fakes.of(Changes.class, Map.of("list", list, "open", open, "close", ""));
        // The fake has no size(): that walks a whole set, which a diff must not pay for.
        ChangeStore.Entry entry = Fakes.of(ChangeStore.Entry.class, Map.of("name", "fix", "folders", List.of(base)));
        services.put("changes", Fakes.of(ChangeStore.class, Map.of("open", changes, "list", List.of(entry))));
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        caller.put("out", new PrintStream(out, true, UTF_8));

        assertThat(call("changes", "fix", "--diff").status()).as(stderr()).isZero();
        return out.toByteArray();
    }

    private void apply(byte[] patch) throws Exception {
        Process git = new ProcessBuilder("git", "apply", "--whitespace=nowarn")
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .start();
        try (var in = git.getOutputStream()) {
            in.write(patch);
        }
        assertThat(git.getInputStream()).isEmpty();
        assertThat(git.waitFor()).isZero();
    }

    private static ByteArrayInputStream stream(String text) {
        return new ByteArrayInputStream(text.getBytes(UTF_8));
    }
}
