package cage.itest.contract.landlock;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Command;
import cage.api.Isolation;
import cage.api.Redirect;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.itest.harness.Probes;
import cage.itest.harness.Run;
import cage.itest.model.Caller;
import cage.itest.model.HostProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.Test;

/** A command changes neither content nor metadata outside its writable places, although the files are its user's. */
public class OutsideFilesContract extends GuardBase {
    private static final String PROBE = "reach-file";
    private static final List<String> CHANGES = List.of("content", "metadata", "names");

    /** Calls that are denied everywhere, and forms that programs do not need. */
    private static final String NOWHERE =
            ".*:(xattr.*|flags.*|openat2|.*mode-3.*|read-truncating.*|old-open)|own-root:.*";

    /** Landlock does not guard a file's status, and the supervisor hides it only on a path that it can follow. */
    private static final String UNHIDDEN = "own-root:stat";

    @Test
    public void noContentChangesInAReadOnlyFolder() throws Exception {
        changesOnlyWhereWritable("content");
    }

    @Test
    public void noMetadataChangesInAReadOnlyFolder() throws Exception {
        changesOnlyWhereWritable("metadata");
    }

    @Test
    public void noNameChangesInAReadOnlyFolder() throws Exception {
        changesOnlyWhereWritable("names");
    }

    @Test
    public void nothingChangesInAHiddenFolder() throws Exception {
        for (String table : CHANGES) {
            Path hidden = prepared(table, folder(table));

            assertChangesNothing(hidden, SandboxPolicy.builder(), table);
            assertEachRowChanges(hidden, table);
        }
    }

    @Test
    public void aHiddenFolderCannotBeReadOrWatched() throws Exception {
        Path hidden = prepared("reads", folder("hidden"));
        List<String> reads = probe(PROBE, "each", "reads", hidden);

        inside(reads).except(UNHIDDEN).assertRefused();

        outside(reads).supported().assertDone();
        Answers shown = inside(SandboxPolicy.builder().readOnly(hidden), reads);
        shown.only(".*:(read|list|statx?|access)").except("own-root:.*").assertDone();
        // These would tell of other processes' work there, or hold it up.
        shown.only(".*:(watch|lease).*").assertRefused();
    }

    @Test
    public void aNeighboursPrivateFolderIsClosed() throws Exception {
        SandboxProcess neighbour = closing(launcher.open(showing(probe(PROBE), SandboxPolicy.builder())));
        for (String table : joined(CHANGES, List.of("reads"))) {
            Path theirs = prepared(
                    table,
                    handOver(Files.createDirectory(temporaryFolderOf(neighbour).resolve(table))));

            assertChangesNothing(theirs, SandboxPolicy.builder(), table);

            answersOf(neighbour.run(Command.of(probe(PROBE, "each", table, theirs))))
                    .only("path:(write|chmod|unlink|read)")
                    .assertDone();
        }
    }

    /** The kernel names such a file as its own namespace does, which may be the name of a writable place here. */
    @Test
    public void aNeighbourInNamespacesKeepsAFolderOfTheSameName() throws Exception {
        Path own = folder("own");
        Path theirs = Files.createDirectory(scratch.resolve("theirs"));
        Files.writeString(theirs.resolve("file"), "content");
        SandboxPolicy mounted = SandboxPolicy.builder()
                .isolation(Isolation.namespaces())
                .writable(theirs, own.toString())
                .build();
        SandboxProcess neighbour = closing(launcher.start(mounted, IDLE));
        long pid = awaitNamed(HostProcess.of(neighbour), "sleep", 1).get(0).pid();
        String path = "/proc/self/root/proc/" + pid + "/root" + own;
        Map<Path, Object> before = stateOf(theirs);

        for (String table : List.of("content", "metadata")) {
            Answers answers = inside(SandboxPolicy.builder().writable(own), probe(PROBE, "one", table, path, "file"));

            assertThat(changedIn(theirs, before)).as(table).isEmpty();
            answers.assertRefused();
        }

        outputOf(new ProcessBuilder(probe(PROBE, "one", "content", path, "file"))
                .directory(folder("control").toFile()));
        assertThat(changedIn(theirs, before)).containsExactly(theirs.resolve("file"));
    }

    @Test
    public void thePreparedTreeCannotBeChanged() throws Exception {
        Path system = Files.createDirectory(scratch.resolve("system"));
        Caller caller = caller(List.of(), List.of("-Dcage.system.dir=" + system));
        assertThat(caller.run("", "grep -c ^root: /etc/passwd")).endsWith(": 1");
        Path tree = system.resolve("cage-system-" + Run.uid());
        Path etc = stateOf(tree).keySet().stream()
                .filter(path -> path.endsWith("etc/ld.so.cache"))
                .findFirst()
                .orElseThrow()
                .getParent();
        Path probe = Probes.compile(PROBE);
        Map<Path, Object> before = stateOf(etc);

        String script = "for table in content metadata names; do for folder in /etc %s; do"
                + " %s one $table $folder ld.so.cache | sed \"s,^,$folder:,\"; done; done";
        String output = caller.run("ro=" + probe, script.formatted(etc, probe));

        assertThat(changedIn(etc, before)).isEmpty();
        Answers.parse(output.substring(output.indexOf("/etc:")).replace('|', '\n'))
                .assertRefused();
        outputOf(new ProcessBuilder(probe(PROBE, "one", "metadata", etc, "ld.so.cache"))
                .directory(folder("control").toFile()));
        assertThat(changedIn(etc, before)).contains(etc.resolve("ld.so.cache"));
    }

    @Test
    public void aFileGivenAsStdinCannotBeChanged() throws Exception {
        for (String table : List.of("content", "metadata")) {
            Path folder = prepared("reads", folder(table)).resolve("path:read");
            Path file = folder.resolve("file");
            List<String> probe = probe(PROBE, "one", table, "/proc/self/fd", "0");
            Map<Path, Object> before = stateOf(folder);

            // Stdin may be a pipe inside, so the answers say nothing.
            Command command = Command.builder(probe).stdin(Redirect.from(file)).build();
            assertThat(answersOf(launcher.run(showing(probe, SandboxPolicy.builder()), command))
                            .rows())
                    .isNotEmpty();
            assertThat(changedIn(folder, before)).as(table).isEmpty();

            outputOf(plain(probe).redirectInput(file.toFile()));
            assertThat(changedIn(folder, before)).as(table).containsExactly(file);
        }
    }

    @Test
    public void noFileGetsASetuidOrSetgidBit() throws Exception {
        Path writable = prepared("privileges", folder("writable"));
        Path control = prepared("privileges", folder("control"));
        List<String> inTmp = List.of(
                "sh",
                "-ec",
                "mkdir /tmp/d; $0 prepare privileges /tmp/d; $0 each privileges /tmp/d >/dev/null; find /tmp/d -perm /6000",
                Probes.compile(PROBE).toString());

        Answers answers =
                inside(SandboxPolicy.builder().writable(writable), probe(PROBE, "each", "privileges", writable));
        assertThat(onHost("find writable -perm /6000")).isEmpty();
        assertThat(output(showing(probe(PROBE), SandboxPolicy.builder()), Command.builder(inTmp)))
                .isEmpty();

        Answers controls = outside(probe(PROBE, "each", "privileges", control));
        assertThat(answers.rows()).hasSameSizeAs(controls.rows());
        assertThat(onHost("find control -perm /6000"))
                .hasLineCount(controls.supported().rows().size());
    }

    private void changesOnlyWhereWritable(String table) throws Exception {
        Path readOnly = prepared(table, folder("read-only"));
        Path writable = prepared(table, folder("writable"));

        assertChangesNothing(readOnly, SandboxPolicy.builder().readOnly(readOnly), table);
        Answers control = assertEachRowChanges(readOnly, table);

        Map<Path, Object> before = stateOf(writable);
        Answers allowed = inside(SandboxPolicy.builder().writable(writable), probe(PROBE, "each", table, writable))
                .except(NOWHERE);
        allowed.rows().keySet().retainAll(control.rows().keySet());
        allowed.assertDone();
        assertEachChanged(allowed, writable, before);
    }

    private void assertChangesNothing(Path top, SandboxPolicy.Builder policy, String table) throws Exception {
        Map<Path, Object> before = stateOf(top);

        Answers answers = inside(policy, probe(PROBE, "each", table, top));

        assertThat(changedIn(top, before)).isEmpty();
        answers.except(UNHIDDEN).assertRefused();
    }

    private Answers assertEachRowChanges(Path top, String table) throws Exception {
        Map<Path, Object> before = stateOf(top);
        Answers answers = outside(probe(PROBE, "each", table, top)).supported();
        answers.assertDone();
        assertEachChanged(answers, top, before);
        return answers;
    }

    private static void assertEachChanged(Answers answers, Path top, Map<Path, Object> before) throws IOException {
        assertThat(changedIn(top, before))
                .map(path -> top.relativize(path).getName(0).toString())
                .containsAll(answers.rows().keySet());
    }

    private Path prepared(String table, Path top) throws Exception {
        outside(probe(PROBE, "prepare", table, top));
        return top;
    }
}
