package cage.core.cow.impl;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.Change;
import cage.api.ChangeConflictException;
import cage.api.Changes;
import cage.api.OutputFiles;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(120)
class ChangesTest extends OverlayFixture {
    private static final String TREE = "echo a >a; echo b >b; mkdir -p d/e; echo c >d/c; echo f >d/e/f; ln -s a l";

    @Test
    void listsWhatDiffersAndNoMore() throws Exception {
        onHost(TREE + "; echo s >same; mkdir o; echo 1 >o/1; echo 2 >o/2");
        String before = describe(host);

        Changes changes =
                inOverlay("echo A >a; chmod +x b; rm -r d/e; mkdir n; echo new >n/x; touch same d/c; echo t >t; rm t;"
                        + " rm -r o; mkdir o; echo 1 >o/1; mkfifo fifo");

        assertThat(list(changes))
                .containsExactly(
                        "modified /w/a",
                        "modified /w/b",
                        "removed /w/d/e",
                        "removed /w/d/e/f",
                        "added /w/n",
                        "added /w/n/x",
                        "removed /w/o/2");
        assertThat(describe(host)).isEqualTo(before);
    }

    @Test
    void opensOnlyNewRegularFiles() throws Exception {
        onHost(TREE);
        Changes changes = inOverlay("echo A >a; chmod 0 a; rm b; ln -s d/c link; ln -s d up; mkfifo fifo; mkdir n");

        try (InputStream in = changes.open("/w/a")) {
            assertThat(in.readAllBytes()).asString(UTF_8).isEqualTo("A\n");
        }
        for (String path : new String[] {"/w/b", "/w/link", "/w/up/c", "/w/fifo", "/w/n", "/w/../../lock", "a"}) {
            assertThatThrownBy(() -> changes.open(path)).isInstanceOf(NoSuchFileException.class);
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "rm a; mkdir a; echo x >a/x; rm -r d; echo file >d; rm l; ln -s /no//where/ l",
                "rm -r d; mkdir -p d/e; echo g >d/e/g",
                "mv d moved; mv a b; ln b hard",
                "mkdir -p n/m; echo x >n/m/x; ln n/m/x y; chmod 0 n/m/x n/m n",
                "chmod u+w ro; echo y >ro/y; rm ro/x; chmod u-w ro",
                "chmod u+w ro; rm -r ro; chmod 500 . d",
                "for n in '\\305\\274' '\\376' '\\377' 'a\\nb' ' %%2F+?#'; do n=$(printf \"$n\"); mkdir \"$n\"; echo x >\"$n/$n\"; done",
                "mkdir -p $(seq -s / 150); echo x >$(seq -s / 150)/x",
                "truncate -s 8192 zeros; truncate -s 1M hole; seq 50000 >>hole; truncate -s 3M hole; : >a"
            })
    void applyingEqualsRunningOnTheHost(String script) throws Exception {
        onHost(TREE + "; mkdir ro; echo x >ro/x; chmod 555 ro");
        assertSameAsOnACopy(script);
    }

    static LongStream seeds() {
        return LongStream.range(0, Long.getLong("seeds", 40));
    }

    /** Random parts are applied and stopped at random steps, each from the store, before the rest is. */
    @ParameterizedTest
    @MethodSource("seeds")
    void randomScriptsToo(long seed) throws Exception {
        Random random = new Random(seed * 0x9e3779b97f4a7c15L);
        onHost(randomScript(random));
        String script = randomScript(random);
        String expected = describeCopyAfter(script);
        try (Changes changes = inOverlay(script)) {
            changes.keep();
        }

        for (int round = 0; !store.list().isEmpty(); round++) {
            boolean whole = round == seed % 4;
            AtomicInteger left = new AtomicInteger(whole ? -1 : random.nextInt(40));
            try (ChangeSet changes = (ChangeSet) store.open(NAME)) {
                changes.trust(change -> true);
                changes.apply(
                        change -> whole || change.kind().equals(Change.Kind.MODIFIED) || random.nextBoolean(), () -> {
                            if (left.getAndDecrement() == 0) {
                                throw new IOException("stopped");
                            }
                        });
            } catch (IOException e) {
                assertThat(e).hasMessageEndingWith("stopped");
            }
        }

        assertThat(describe(host)).isEqualTo(expected);
        assertThat(home).isEmptyDirectory();
    }

    @Test
    void setuidBitsAndSpecialFilesStayBehind() throws Exception {
        onHost(TREE);
        inOverlay("echo x >x; chmod 6755 x; rm a; mkfifo a fifo").apply();

        assertThat(onHost("stat -c %a x; ls")).isEqualTo("755\nb\nd\nl\nx\n");
    }

    @Test
    void holesAndHardLinksTakeNoRoomAndTimesAreKept() throws Exception {
        inOverlay("truncate -s 64M hole; seq 200000 >f; touch -d @1000 f; for i in $(seq 20); do ln f f$i; done")
                .apply();

        assertThat(Integer.parseInt(onHost("du -sk | cut -f1").trim())).isLessThan(2048);
        assertThat(onHost("stat -c '%h %Y' f; stat -c %s hole")).isEqualTo("21 1000\n67108864\n");
    }

    @Test
    void aFileLargerThanTheDiskIsRefusedBeforeAnythingIsApplied() throws Exception {
        Changes changes = inOverlay("echo a >a; truncate -s 15T huge");

        assertThatThrownBy(changes::apply).hasMessageContaining("/w/huge").hasMessageContaining("does not fit");
        assertThat(host).isEmptyDirectory();
    }

    @Test
    void aLinkOfTheHostIsReplacedAndNotFollowed() throws Exception {
        Path outside = Files.createDirectory(dir.resolve("outside"));
        onHost("echo keep >../outside/x; ln -s ../outside d; ln -s ../outside/x f");
        String before = describe(outside);

        inOverlay("rm d f; mkdir d; echo new >d/x; echo new >f").apply();

        assertThat(describe(outside)).isEqualTo(before);
        assertThat(onHost("cat d/x f")).isEqualTo("new\nnew\n");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            echo A >a      | echo H >a                                | /w/a
            echo A >a      | cp -p a ../t; echo H >a; touch -r ../t a | /w/a
            echo A >a      | rm a                                     | /w/a
            echo A >>hard  | rm hard                                  | /w/hard
            sed -i s/a/A/ a | rm a                                    | /w/a
            sed -i s/a/A/ a | rm a; echo H >h                         | /w/a
            sed -i s/c/C/ d/c | rm d/c                                | /w/d/c
            rm a           | echo H >>a                               | /w/a
            echo N >n      | echo H >n                                | /w/n
            rm -r d        | echo H >d/e/h                            | /w/d/e
            echo N >d/n    | rm -r d                                  | /w/d
            echo N >d/n    | mv d ../outside; ln -s ../outside d      | /w/d
            echo C >d/c    | mv d ../outside; mv other d              | /w/d/c
            echo C >d/c; sleep 1 | mv d ../outside; mv other d; touch d/h | /w/d/c
            mkdir n; echo C >n/c | mv other n; touch n/h              | /w/n
            echo A >a      | cd ..; mv host old; cp -a old host       | /w
            """)
    void refusesWhatTheHostChangedToo(String program, String meanwhile, String named) throws Exception {
        for (boolean listedFirst : new boolean[] {false, true}) {
            sh(dir, "rm -rf host old outside; mkdir host");
            onHost(TREE + "; cp -a d other; ln b hard");
            Changes changes = inOverlay("echo z >0; " + program);
            if (listedFirst) {
                changes.list();
            }
            onHost(meanwhile);
            String before = describe(host);

            assertThatThrownBy(changes::apply)
                    .isInstanceOf(ChangeConflictException.class)
                    .hasMessageContaining("also changed " + named);
            assertThat(describe(host)).isEqualTo(before);

            String hostsWork = "find . -type f ! -name 0 -exec grep -l H {} + | sort";
            String work = onHost(hostsWork);
            changes.discard(changes.conflicts()::contains);
            changes.apply();
            assertThat(onHost(hostsWork)).isEqualTo(work);
            assertThat(Files.exists(host.resolve("0"))).isEqualTo(!named.equals("/w"));
        }
    }

    @Test
    void otherChangesOfTheHostAreKept() throws Exception {
        onHost(TREE);
        Changes changes = inOverlay("echo A >a; echo N >d/n; touch b");
        onHost("echo H >d/h; rm d/c; echo H >h");

        changes.apply();

        assertThat(onHost("cat a d/n d/h h; ls d")).isEqualTo("A\nN\nH\nH\ne\nh\nn\n");
    }

    @ParameterizedTest
    @ValueSource(strings = {"chmod 700 d", "touch -d @1000 d", "mkdir n; echo H >n/h; touch -d @1000 n"})
    void whatTheHostDoesToAFolderIsNoConflictWithItsContent(String meanwhile) throws Exception {
        onHost(TREE);
        String script = "echo C >d/c; echo N >d/n; mkdir -p n; echo x >n/x";
        String expected = describeCopyAfter(meanwhile + "; " + script);
        Changes changes = inOverlay(script + "; sleep 1");
        onHost(meanwhile);

        changes.apply();
        assertThat(describe(host)).isEqualTo(expected);
    }

    @Test
    void anIndexThatTheHostOverwroteInPlaceIsAConflict() throws Exception {
        onHost(TREE + "; git init -q; git add a; cp .git/index ../saved; git add b");
        Changes changes = inOverlay("git add d");
        onHost("cp ../saved .git/index");

        assertThatThrownBy(changes::apply).hasMessageEndingWith("also changed /w/.git/index");
    }

    @Test
    void conflictsCountFromTheStartExactly() throws Exception {
        for (int round = 0; round < 50; round++) {
            Layers layers = create();
            Files.writeString(host.resolve("before"), "host");
            layers.markStart(NAME, List.of(), Long.MAX_VALUE);
            Files.writeString(host.resolve("after"), "host");
            Files.writeString(layers.folder().resolve("0/upper/before"), "program");
            Files.writeString(layers.folder().resolve("0/upper/after"), "program");

            assertThatThrownBy(layers.changes()::apply).hasMessageEndingWith("also changed /w/after");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {".", "d"})
    void aRenameIsNoConflictWithANewFileOfTheHost(String folder) throws Exception {
        onHost(TREE + "; echo x >" + folder + "/x");
        Changes changes = inOverlay("cd " + folder + "; mv x y");
        onHost("echo H >" + folder + "/h");

        changes.apply();

        assertThat(onHost("cd " + folder + "; cat y h; test ! -e x")).isEqualTo("x\nH\n");
    }

    @Test
    void aRemovalIsNoticedAlsoAfterTheHostHasAddedAFile() throws Exception {
        onHost(TREE);
        Changes changes = inOverlay("sed -i s/f/F/ d/e/f; echo N >d/e/n; sleep 1");
        onHost("rm d/e/f; echo H >d/e/h");

        assertThatThrownBy(changes::apply).hasMessageEndingWith("also changed /w/d/e/f");
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 3, 4})
    void refreshingGitsIndexIsNoConflictButStagingIs(int version) throws Exception {
        onHost(TREE + "; git init -q; git add .; touch i; git add -N i; git write-tree");
        onHost((version == 2 ? "git add i; " : "") + "git update-index --index-version " + version);
        String refresh = "i=$(stat -c %i .git/index); touch -d @$$ a; git status; test $i != $(stat -c %i .git/index)";

        Changes adds = inOverlay("echo n >n; git add n");
        onHost(refresh);
        adds.keep();
        onHost(refresh);
        adds.apply();

        Changes reads = inOverlay(refresh);
        onHost("echo h >h; git add h");
        reads.apply();
        assertThat(onHost("git ls-files").lines()).contains("a", "h", "n");

        Changes both = inOverlay("git rm -q --cached n");
        onHost("echo H >h; git add h");
        assertThatThrownBy(both::apply).hasMessageEndingWith("also changed /w/.git/index");
    }

    @Test
    void theSameChangeOnBothSidesIsNoConflict() throws Exception {
        onHost(TREE);
        String script = "echo A >a; rm b; mkdir n; echo x >n/x";
        Changes changes = inOverlay(script + "; echo y >n/y");
        changes.list();
        onHost(script);

        assertThat(changes.conflicts()).isEmpty();
        changes.apply();

        assertThat(onHost("cat a n/x n/y")).isEqualTo("A\nx\ny\n");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            mv x n                          | d/z:3 x:1 y:2
            mv x n; mv y m                  | d/z:3 m:2 x:1
            mv x n; rm y                    | d/z:3 x:1
            mv d n                          | d/z:3 x:1 y:2
            mv y n; mv x y; echo 4 >x       | d/z:3 x:1 y:2
            cp -p x n; mv x m               | d/z:3 m:1 y:2
            echo 1 >n; rm x                 | d/z:3 y:2
            """)
    void anOldNameStaysUnlessTheNewOneIsApplied(String script, String files) throws Exception {
        String tree = "find . -mindepth 1 -delete; mkdir d; echo 1 >x; echo 2 >y; echo 3 >d/z; touch -d @1000 x y d/z";
        String content = "grep -r . | sort | xargs";
        onHost(tree);
        try (Changes changes = inOverlay(script)) {
            changes.discard(change -> change.path().equals("/w/n"));
            changes.apply();
        }
        assertThat(onHost(content)).isEqualTo(files + "\n");

        onHost(tree);
        String all = describeCopyAfter(script);
        try (Changes changes = inOverlay(script)) {
            changes.apply(change -> !change.path().startsWith("/w/n"));
            assertThat(onHost(content)).isEqualTo(files + "\n");
            changes.apply();
        }
        assertThat(describe(host)).isEqualTo(all);
    }

    @Test
    void aPartBringsItsFoldersAndRemovesNothingElse() throws Exception {
        onHost(TREE);
        Changes changes = inOverlay("echo A >a; rm -r d b; mkdir -p b n/m; echo x >n/m/x; echo y >n/y; echo z >b/z");

        changes.apply(change -> List.of("/w/n/m/x", "/w/d", "/w/d/c").contains(change.path()));
        assertThatThrownBy(() -> changes.apply(change -> change.path().equals("/w/b/z")))
                .hasMessageContaining("in place of the file /w/b");
        changes.close();

        assertThat(onHost("find -type f | sort | xargs cat")).isEqualTo("a\nb\nf\nx\n");
        try (Changes rest = store.open(NAME)) {
            assertThat(list(rest))
                    .containsExactly(
                            "modified /w/a",
                            "modified /w/b",
                            "added /w/b/z",
                            "removed /w/d",
                            "removed /w/d/e",
                            "removed /w/d/e/f",
                            "added /w/n/y");
            rest.discard(change -> List.of("/w/b", "/w/d/e/f").contains(change.path()));
            assertThat(list(rest)).containsExactly("modified /w/a", "added /w/n/y");
            rest.apply();
        }
        assertThat(onHost("find -type f | sort | xargs cat")).isEqualTo("A\nb\nf\nx\ny\n");
        assertThat(home).isEmptyDirectory();
    }

    @Test
    void appliesToAnotherFileSystem() throws Exception {
        host = Files.createTempDirectory(Path.of("/dev/shm"), "cage-test");
        try {
            onHost(TREE);
            assertSameAsOnACopy("echo A >a; rm -r d; mkdir n; echo x >n/x");
        } finally {
            OutputFiles.delete(host);
        }
    }

    @Test
    void aTreeTooDeepIsRefusedAndStillDiscarded() throws Exception {
        Changes changes = inOverlay(
                "n=$(printf %0200d 0); mkdir t; for i in $(seq 60); do mkdir u; mv t u/$n; chmod 0 u/$n; mv u t; done");

        assertThatThrownBy(changes::list).hasMessageContaining("longer than 3000 bytes");
        changes.close();
        assertThat(home).isEmptyDirectory();
        assertThatThrownBy(changes::apply).hasMessageContaining("discarded");
    }

    private void assertSameAsOnACopy(String script) throws Exception {
        String expected = describeCopyAfter(script);

        try (Changes changes = inOverlay(script)) {
            changes.trust(change -> true).apply();
        }

        assertThat(describe(host)).isEqualTo(expected);
        assertThat(home).isEmptyDirectory();
    }

    /** Many of the steps fail, the same way on both sides. */
    private static String randomScript(Random random) {
        String[] steps = {
            "mkdir -p P",
            "mkdir -p P",
            "echo N >P",
            "echo N >>P",
            "rm -rf P",
            "mv -T P Q",
            "chmod 7M P",
            "ln -sT /absent/N P"
        };
        StringBuilder script = new StringBuilder("set +e; exec 2>/dev/null; ");
        for (int i = 0; i < 60; i++) {
            String step = steps[random.nextInt(steps.length)].replace("M", random.nextBoolean() ? "00" : "55");
            script.append(step.replace("N", "" + i)
                            .replace("P", randomPath(random))
                            .replace("Q", randomPath(random)))
                    .append("; ");
        }
        return script + "true";
    }

    private static String randomPath(Random random) {
        String name = "" + (char) ('a' + random.nextInt(3));
        return random.nextBoolean() ? name : name + "/" + randomPath(random);
    }
}
