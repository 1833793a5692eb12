package cage.itest.model;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.Assume.assumeTrue;

import cage.api.Command;
import cage.api.RunResult;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.itest.harness.ChildJvm;
import cage.itest.harness.ContractBase;
import cage.itest.harness.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;

/** The vocabulary of the tests of the process model: scripts in sandboxes, and callers other than this JVM. */
public abstract class ModelBase extends ContractBase {
    protected static final SandboxPolicy DEFAULTS = SandboxPolicy.defaults();
    protected static final SandboxPolicy NO_PID_NAMESPACE =
            SandboxPolicy.builder().pidNamespace(false).build();

    /** Landlock isolation has only the first form. */
    protected static final List<SandboxPolicy> WITH_AND_WITHOUT_INIT =
            Run.isLandlock() ? List.of(DEFAULTS) : List.of(DEFAULTS, NO_PID_NAMESPACE);

    /** The same as options of a {@link Caller}. */
    protected static final List<String> CALLER_FORMS = Run.isLandlock() ? List.of("") : List.of("", "no-pid-namespace");

    /** A script that prints the variables in order, without the name that a private folder has by chance. */
    protected static final String ENVIRONMENT =
            Run.isLandlock() ? "env | sed 's|/cage-private-[0-9]*/[^/]*|/PRIVATE|' | sort" : "env | sort";

    /** The user id that a command has on the host, and under Landlock isolation also sees. */
    protected static final int HOST_UID = Run.isRoot() ? Run.HOST_USER : Run.uid();

    /**
     * For an init that a test stops. One in the caller's process group continues itself when a limit is due to be checked,
     * and under Landlock isolation there always is one: the size of the private folder.
     */
    protected static final SandboxPolicy STOPPABLE =
            SandboxPolicy.builder().newSession(Run.isLandlock()).build();

    protected static Command.Builder sh(String script) {
        return Command.builder("sh", "-c", script);
    }

    /** The cases of a test, with one more that Landlock isolation lacks or refuses. */
    protected static <T> List<T> andWithNamespaces(List<T> cases, T further) {
        List<T> all = new ArrayList<>(cases);
        if (!Run.isLandlock()) {
            all.add(further);
        }
        return all;
    }

    /** A policy for either isolation: the command starts in the scratch folder, and owns all that it now holds. */
    protected final SandboxPolicy.Builder sharingScratch() throws IOException {
        return SandboxPolicy.builder().writable(handOver(scratch)).directory(scratch.toString());
    }

    /** The same as options of a {@link Caller}. */
    protected final String sharingScratchOptions() throws IOException {
        return "rw=%1$s directory=%1$s".formatted(handOver(scratch));
    }

    /** For a test of the names inside: the given name for a folder, where the isolation can give it another. */
    protected static String renamed(Path folder, String name) {
        return Run.isLandlock() ? folder.toString() : name;
    }

    /** A policy in which the scratch folder is writable at {@code /d}, which takes namespaces. */
    protected final SandboxPolicy.Builder withScratch() {
        return SandboxPolicy.builder().writable(scratch, "/d");
    }

    protected final RunResult run(SandboxPolicy policy, String script) throws IOException, InterruptedException {
        return launcher.run(policy, sh(script).build());
    }

    protected final String output(SandboxPolicy policy, String script) throws IOException, InterruptedException {
        return output(policy, sh(script));
    }

    /** Runs a command that must succeed, and returns its stdout without the last line's end. */
    protected final String output(SandboxPolicy policy, Command.Builder command)
            throws IOException, InterruptedException {
        RunResult result = launcher.run(policy, command.build());
        assertThat(result.outcome().succeeded())
                .as("%s succeeds, but gave %s%n%s", command.build(), result.outcome(), result.stderrText())
                .isTrue();
        return result.stdoutText().stripTrailing();
    }

    protected final SandboxProcess start(SandboxPolicy policy, Command.Builder command) throws IOException {
        return closing(launcher.start(policy, command.build()));
    }

    /** Starts a script and waits until it has printed the line {@code up}. */
    protected final SandboxProcess startUp(SandboxPolicy policy, String script) throws IOException {
        SandboxProcess process = start(policy, sh(script));
        assertThat(process.inputReader().readLine()).isEqualTo("up");
        return process;
    }

    /** Expects a launch to fail and to leave nothing behind. */
    protected final Throwable refusal(SandboxPolicy policy, Command.Builder command) throws Exception {
        output(DEFAULTS, "true");
        Footprint before = Footprint.now();
        String name = uniqueName();

        Throwable thrown = catchThrowable(() -> closing(launcher.start(name, policy, command.build())));

        assertThat(HostProcess.holdsName(name)).as("the name is held").isFalse();
        assertThat(thrown).isInstanceOf(SandboxException.class);
        eventually(before::assertNothingWasAdded);
        return thrown;
    }

    /** Kills a process after the test, for one that no handle owns. */
    protected final HostProcess killedAfterwards(HostProcess process) {
        closing(() -> process.signal("KILL"));
        return process;
    }

    protected final Path write(String name, String text, String permissions) throws IOException {
        Path file = scratch.resolve(name);
        Files.createDirectories(file.getParent());
        return Files.setPosixFilePermissions(
                Files.writeString(file, text), PosixFilePermissions.fromString(permissions));
    }

    /** Runs a script on the host, in the scratch folder. It must succeed. */
    protected final String onHost(String script) throws IOException, InterruptedException {
        Process process = spawn(new ProcessBuilder("sh", "-c", script)
                .directory(scratch.toFile())
                .redirectErrorStream(true));
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as("%s%n%s", script, output).isZero();
        return output.stripTrailing();
    }

    /** A folder that holds nothing but a static busybox and its links in {@code /bin}. */
    protected final Path busyboxRoot() throws IOException, InterruptedException {
        Path busybox = assumeProgram("busybox");
        assumeTrue(
                "busybox is not static", !onHost("ldd " + busybox + " || true").contains("libc"));
        onHost("mkdir -p root/bin && cp " + busybox + " root/bin"
                + " && for name in sh ls cat touch id; do ln -s busybox root/bin/$name; done");
        return scratch.resolve("root");
    }

    /** Starts a caller through the given program, if any, and waits until its {@code main} runs. */
    protected final Caller caller(String... wrapper) throws IOException {
        return caller(List.of(wrapper), List.of());
    }

    protected final Caller caller(List<String> wrapper, List<String> jvmOptions) throws IOException {
        return callerOf(wrapper, ChildJvm.command(jvmOptions, CallerMain.class));
    }

    protected final Caller callerOf(List<String> wrapper, List<String> java) throws IOException {
        Caller caller = closing(new Caller(wrapper, java));
        assertThat(caller.readLine()).isEqualTo("ready");
        return caller;
    }

    /**
     * A wrapper that makes a mount namespace, and those that the further options of {@code unshare} name. There it runs
     * the script in the scratch folder, with the wrapped command as {@code "$@"}. Root stays the host's root.
     */
    protected final List<String> unshared(String script, String... options) {
        List<String> wrapper = new ArrayList<>(List.of(assumeProgram("unshare").toString(), "--mount"));
        if (!Run.isRoot()) {
            wrapper.add("--map-root-user");
        }
        wrapper.addAll(List.of(options));
        wrapper.addAll(List.of("--wd=" + scratch, "sh", "-ec", script, "sh"));
        return wrapper;
    }

    /** Calls something on a new thread. */
    protected static <T> Future<T> aside(Callable<T> work) {
        FutureTask<T> task = new FutureTask<>(work);
        Thread thread = new Thread(task);
        thread.setDaemon(true);
        thread.start();
        return task;
    }

    protected static void awaitEnd(HostProcess... processes) throws InterruptedException {
        eventually(() -> assertThat(processes).noneMatch(HostProcess::isAlive));
    }

    /** Waits until a tree has so many processes of this name, and returns them. */
    protected static List<HostProcess> awaitNamed(HostProcess root, String name, int count)
            throws InterruptedException {
        eventually(() -> assertThat(root.named(name)).hasSize(count));
        return root.named(name);
    }
}
