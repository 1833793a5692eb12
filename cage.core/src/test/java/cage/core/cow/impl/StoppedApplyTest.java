package cage.core.cow.impl;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import cage.api.ChangeConflictException;
import cage.api.Changes;
import cage.api.OutputFiles;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.core.cow.store.impl.RootBase;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** An apply that is stopped before each of its steps in turn. */
@Timeout(600)
class StoppedApplyTest extends OverlayFixture {
    /** Each line that starts with "kept" outlives the script, under one name or another. */
    private static final String TREE = "mkdir old ro dir; echo kept1 >old/1; echo kept2 >old/2; echo kept3 >log;"
            + " echo kept4 >log.1; echo gone >log.2; echo kept5 >edit; ln edit twin; echo gone >file; echo kept6 >dir/x;"
            + " echo gone >ro/x; chmod 555 ro";

    private static final String SCRIPT = "mv old new; mv log.1 log.2; mv log log.1; echo fresh >log; echo more >>edit;"
            + " rm twin file; mkdir file; mv dir/x file; rmdir dir; ln -s file dir; chmod u+w ro; rm ro/x; echo y >ro/y;"
            + " chmod 500 ro new";

    private static final int KILLED = 137;

    private static final String PAUSED = "paused";

    private static PrimedJvm jvm;

    enum Fault {
        KILL,
        INTERRUPT,
        FULL_DISK
    }

    /** Another JVM, which applies the kept set and waits to be killed before a step, if it is given one. */
    static final class Applier {
        public static void main(String[] args) throws Exception {
            AtomicInteger left = new AtomicInteger(Integer.parseInt(args[0]));
            try (ChangeSet changes = (ChangeSet) new KeptChanges().open(NAME)) {
                changes.apply(change -> true, () -> {
                    if (left.getAndDecrement() == 0) {
                        System.out.println(PAUSED);
                        System.in.read(); // This returns only if the test's own JVM has gone.
                        Runtime.getRuntime().halt(1);
                    }
                });
            }
        }
    }

    /** Applies to a small disk of its own, with one more block free each time, and prints how often that failed. */
    static final class OnASmallDisk {
        public static void main(String[] args) throws Exception {
            Path host = Path.of(args[0]);
            Layers layers = Layers.create(
                    SandboxPolicy.builder().copyOnWrite(host, "/w").build().mounts(), RootBase.NONE);
            layers.markStart(NAME, List.of(), Long.MAX_VALUE);
            sh(layers.folder().resolve("0/upper"), "mkdir new; for f in a b new/c new/d; do seq 2000 >$f; done");
            sh(host, "cat /dev/zero >../filler || true");
            int failures = 0;
            for (Changes changes = layers.changes(); !applied(changes); changes = new KeptChanges().open(NAME)) {
                failures++;
                assertThat(sh(host, "ls -A; cat a b; truncate -s -4096 ../filler"))
                        .isEqualTo("a\nb\nold\nold\n");
            }
            assertThat(sh(host, "ls -A; cat a b new/* | wc -l")).isEqualTo("a\nb\nnew\n8000\n");
            System.out.println("failed " + failures + " times");
        }

        private static boolean applied(Changes changes) {
            try (changes) {
                changes.apply();
                return true;
            } catch (IOException e) {
                assertThat(e.getMessage()).containsAnyOf("does not fit", "No space left");
                return false;
            }
        }
    }

    @BeforeAll
    static void prepareJvm(@TempDir Path folder) throws Exception {
        jvm = new PrimedJvm(folder);
    }

    @BeforeEach
    void primeJvm() throws Exception {
        if (jvm.needsPriming()) {
            onHost(TREE);
            try (Changes changes = inOverlay(SCRIPT)) {
                changes.keep();
            }
            run(dir, java(jvm.priming(), Applier.class, "-1").toArray(String[]::new));
            sh(dir, "chmod -R u+w host; rm -r host; mkdir host");
        }
    }

    @ParameterizedTest
    @EnumSource
    void nothingIsLostAndItCanBeFinished(Fault fault) throws Exception {
        stopAtEachStep(fault);
    }

    @ParameterizedTest
    @EnumSource
    void alsoOnAnotherFileSystem(Fault fault) throws Exception {
        Path other = Files.createTempDirectory(Path.of("/dev/shm"), "cage-test");
        try {
            host = Files.createDirectory(other.resolve("host"));
            stopAtEachStep(fault);
        } finally {
            OutputFiles.delete(other);
        }
    }

    @Test
    void aDiskThatIsReallyFullLeavesTheHostAsItWas() throws Exception {
        String script =
                "mount -t tmpfs -o size=256k tmpfs \"$PWD\"; cd \"$PWD\"; mkdir w; echo old | tee w/a >w/b; exec \"$@\"";
        List<String> words = new ArrayList<>(List.of("unshare", "-Urm", "sh", "-ec", script, "sh"));
        words.addAll(java(OnASmallDisk.class, host + "/w"));

        assertThat(run(host, words.toArray(String[]::new))).containsPattern("failed 1\\d times");
    }

    @Test
    void contentAndFoldersAreSyncedBeforeTheOldContentGoes() throws Exception {
        assumeTrue(
                new ProcessBuilder("sh", "-c", "strace -o /dev/null true")
                                .start()
                                .waitFor()
                        == 0,
                "needs strace");
        onHost("mkdir old; echo 1 >old/1");
        try (Changes changes = inOverlay("mv old new")) {
            changes.keep();
        }
        Files.delete(home.resolve("kept-job/edits")); // so that the traced JVM does the storing
        List<String> words =
                new ArrayList<>(List.of("strace", "-fy", "-o", "trace", "-e", "trace=/fsync|rename|unlink"));
        words.addAll(java(Applier.class, "-1"));
        run(dir, words.toArray(String[]::new));

        String inHost = "\\(\\d+<" + host;
        assertThat(Files.readString(dir.resolve("trace")))
                .containsPattern("(?s)"
                        + String.join(
                                ".*",
                                "fsync\\(\\S+/upper/new/1>",
                                "fsync\\(\\S+/edits.new>",
                                "fsync\\(\\S+/staging/\\d+/1>",
                                "fsync\\(\\S+/journal.new>",
                                "rename[^\n]*" + host + ">, \"new\"",
                                "fsync" + inHost + ">",
                                "unlinkat" + inHost + "/old>, \"1\"",
                                "unlinkat" + inHost + ">, \"old\"",
                                "fsync" + inHost + ">"));
    }

    @Test
    void whatTheHostDoesToAnAppliedFileAfterAKillStands() throws Exception {
        for (int step = 0; !Files.exists(host.resolve("b")); step++) {
            if (step > 0) {
                store.open(NAME).discard();
                assertThat(onHost("rm -f a; ls -A")).isEmpty();
            }
            try (Changes changes = inOverlay("echo a >a; echo b >b; echo c >c")) {
                changes.keep();
            }
            assertThat(killedAt(step)).isTrue();
        }
        onHost("test ! -e c; rm a; echo H >b");

        try (Changes changes = store.open(NAME)) {
            assertThat(list(changes)).containsExactly("added /w/c");
            changes.apply();
        }
        assertThat(onHost("ls -A; cat b")).isEqualTo("b\nc\nH\n");
    }

    @ParameterizedTest
    @ValueSource(strings = {"added", "edited", "removed"})
    void whatTheHostWritesBeforeAnyStepStands(String name) throws Exception {
        Path file = host.resolve(name);
        Set<String> endings = new HashSet<>();
        AtomicInteger left = new AtomicInteger(-1);
        for (int step = 0; left.get() < 0; step++) {
            onHost("rm -f ./*; echo old | tee edited >removed");
            left.set(step);
            ChangeSet changes = inOverlay("echo new | tee 0 added >edited; rm removed");
            try {
                changes.apply(change -> true, () -> {
                    if (left.getAndDecrement() == 0) {
                        Files.writeString(file, "the host's");
                    }
                });
                endings.add("applied");
            } catch (ChangeConflictException e) {
                assertThat(e).hasMessageEndingWith("also changed /w/" + name);
                endings.add(e.getMessage().substring(0, e.getMessage().indexOf(',')));
            } finally {
                changes.discard();
            }
            if (left.get() < 0) {
                assertThat(file).as("before step %d", step).hasContent("the host's");
            }
        }
        assertThat(endings).containsExactlyInAnyOrder("no change was applied", "the apply stopped", "applied");
    }

    @Test
    void aConflictThatArisesWhileFilesAreBuiltAppliesNothing() throws Exception {
        try (ChangeSet changes = inOverlay("echo new | tee a >b")) {
            Steps writeWhileStaging = () -> {
                if (Files.exists(home.resolve("kept-job/0/staging"))) {
                    Files.writeString(host.resolve("b"), "the host's");
                }
            };

            assertThatThrownBy(() -> changes.apply(change -> true, writeWhileStaging))
                    .isInstanceOf(ChangeConflictException.class);
        }
        assertThat(onHost("ls -A; cat b")).isEqualTo("b\nthe host's");
    }

    private void stopAtEachStep(Fault fault) throws Exception {
        onHost(TREE);
        String expected = describeCopyAfter(SCRIPT);
        int step = 0;
        for (; stoppedAt(step, fault); step++) {
            assertThat(onHost("find . -name '.cage-*' -prune -o -type f -exec cat {} +")
                            .lines())
                    .as("before step %d", step)
                    .contains("kept1", "kept2", "kept3", "kept4", "kept5", "kept6");
            if (fault != Fault.KILL) {
                assertThat(onHost("find . -name '.cage-*'; stat -c %a ro")).isIn("555\n", "500\n");
            }
            try (Changes changes = store.open(NAME)) {
                changes.apply();
            }
            assertThat(describe(host)).as("before step %d", step).isEqualTo(expected);
            assertThat(home).isEmptyDirectory();
            onHost("chmod -R u+w .; rm -r ./*; " + TREE);
        }
        assertThat(step).isGreaterThan(30);
        assertThat(describe(host)).isEqualTo(expected);
    }

    private boolean stoppedAt(int step, Fault fault) throws Exception {
        AtomicInteger left = new AtomicInteger(step);
        try (ChangeSet changes = inOverlay(SCRIPT)) {
            if (fault != Fault.KILL) {
                changes.apply(change -> true, () -> {
                    if (left.getAndDecrement() <= 0 && fault == Fault.FULL_DISK) {
                        throw new IOException("No space left on device");
                    }
                    // It arrives just after this check, and so meets the step itself.
                    Steps.UNTIL_INTERRUPTED.next();
                    if (left.get() < 0) {
                        Thread.currentThread().interrupt();
                    }
                });
                Thread.interrupted();
                return false;
            }
            changes.keep();
        } catch (InterruptedIOException e) {
            assertThat(Thread.interrupted()).isTrue();
            return true;
        } catch (SandboxException e) {
            assertThat(e).hasMessage("apply the changes kept as job: No space left on device");
            return true;
        }
        return killedAt(step);
    }

    private boolean killedAt(int step) throws Exception {
        Process applier = new ProcessBuilder(java(jvm.options(), Applier.class, Integer.toString(step)))
                .redirectErrorStream(true)
                .start();
        StringBuilder output = new StringBuilder();
        try (BufferedReader lines = applier.inputReader(UTF_8)) {
            for (String line;
                    (line = lines.readLine()) != null;
                    output.append(line).append('\n')) {
                if (line.equals(PAUSED)) {
                    applier.toHandle().destroyForcibly();
                }
            }
        }
        assertThat(applier.waitFor()).as("%s", output).isIn(0, KILLED);
        return applier.exitValue() == KILLED;
    }
}
