package cage.itest.contract.landlock;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Command;
import cage.api.RunResult;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.itest.control.ControlBase;
import cage.itest.harness.Probes;
import cage.itest.harness.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Runs the probes that try a table: in a sandbox, and as the control outside, with the uid that a command has. */
public abstract class GuardBase extends ControlBase {
    /** A command line. Its first word names a probe. */
    static List<String> probe(String name, Object... arguments) throws Exception {
        return Stream.concat(Stream.of(Probes.compile(name)), Stream.of(arguments))
                .map(Object::toString)
                .toList();
    }

    static SandboxPolicy showing(List<String> probe, SandboxPolicy.Builder policy) {
        return policy.build().toBuilder().readOnly(probe.get(0)).build();
    }

    static Answers answersOf(RunResult result) {
        assertThat(result.outcome().succeeded())
                .as("%s%n%s%s", result.outcome(), result.stdoutText(), result.stderrText())
                .isTrue();
        assertThat(result.stderrText()).isEmpty();
        return Answers.parse(result.stdoutText());
    }

    Answers inside(List<String> probe) throws Exception {
        return inside(SandboxPolicy.builder(), probe);
    }

    Answers inside(SandboxPolicy.Builder policy, List<String> probe) throws Exception {
        return answersOf(launcher.run(showing(probe, policy), Command.of(probe)));
    }

    Answers outside(List<String> probe) throws Exception {
        return Answers.parse(
                outputOf(plain(probe).redirectInput(Path.of("/dev/null").toFile())));
    }

    /** A process with a command's uid, in a session and a folder of its own. */
    ProcessBuilder plain(List<String> command) throws IOException {
        return new ProcessBuilder(joined(joined(asCommandsUser(), List.of("setsid")), command))
                .directory(handOver(Files.createTempDirectory(scratch, "")).toFile())
                .redirectError(ProcessBuilder.Redirect.INHERIT);
    }

    String outputOf(ProcessBuilder builder) throws Exception {
        Process process = spawn(builder);
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as("%s%n%s", builder.command(), output).isZero();
        return output;
    }

    static List<String> asCommandsUser() {
        return Run.isRoot()
                ? List.of("setpriv", "--reuid=" + Run.HOST_USER, "--regid=" + Run.HOST_USER, "--clear-groups")
                : List.of();
    }

    /** A wrapper that runs a script as PID 1 of a new namespace, with the wrapped command as {@code "$@"}. */
    static List<String> inPidNamespace(String script, String... userOptions) {
        assumeContainedPids();
        List<String> wrapper = new ArrayList<>(List.of("unshare", "--pid", "--kill-child", "--mount-proc"));
        if (!Run.isRoot()) {
            wrapper.add("--map-current-user");
            wrapper.addAll(List.of(userOptions));
        }
        return joined(wrapper, List.of("sh", "-c", script + "; exit", "sh"));
    }

    static List<String> joined(List<String> first, List<String> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }

    /** A new folder in the scratch folder, which is the command's own. */
    Path folder(String name) throws IOException {
        return handOver(Files.createDirectories(scratch.resolve(name)));
    }

    /** The host's path of a sandbox's temporary folder. */
    static Path temporaryFolderOf(SandboxProcess sandbox) throws Exception {
        return Path.of(sandbox.run(sh("cd $TMPDIR && pwd").build()).stdoutText().strip());
    }

    static Command.Builder afterPrintingTmpdir(List<String> command) {
        return Command.builder(joined(List.of("sh", "-c", "echo $TMPDIR; exec \"$@\"", "sh"), command));
    }

    /** Reads what {@link #afterPrintingTmpdir} printed, and returns the sandbox's whole private folder. */
    static Path privateFolderOf(SandboxProcess sandbox) throws IOException {
        Path folder = Path.of(sandbox.inputReader().readLine()).getParent();
        assertThat(folder).isDirectory().hasParentRaw(folder.getParent().resolveSibling("cage-private-" + Run.uid()));
        return folder;
    }

    /** The metadata of everything in a folder. A change of content or of an attribute shows in the ctime. */
    static Map<Path, Object> stateOf(Path top) throws IOException {
        Map<Path, Object> state = new TreeMap<>();
        try (Stream<Path> tree = Files.walk(top)) {
            for (Path path : tree.toList()) {
                state.put(path, Files.readAttributes(path, "unix:mode,uid,gid,size,nlink,ctime", NOFOLLOW_LINKS));
            }
        }
        return state;
    }

    /** What was made, changed or removed in a folder since it had that state. */
    static List<Path> changedIn(Path top, Map<Path, Object> before) throws IOException {
        Map<Path, Object> now = stateOf(top);
        return Stream.concat(before.keySet().stream(), now.keySet().stream())
                .distinct()
                .filter(path -> !now.containsKey(path) || !now.get(path).equals(before.get(path)))
                .toList();
    }

    /** Starts a server of sockets and IPC objects outside any sandbox. */
    OutsideServer serveIn(Path folder) throws Exception {
        String name = uniqueName();
        return closing(new OutsideServer(spawn(plain(probe("reach-socket", "serve", folder, name))), folder, name));
    }
}
