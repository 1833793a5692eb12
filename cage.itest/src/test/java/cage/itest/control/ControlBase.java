package cage.itest.control;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Command;
import cage.api.NoSuchSandboxException;
import cage.api.Outcome;
import cage.api.SandboxDirectory;
import cage.api.SandboxException;
import cage.api.SandboxInfo;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.itest.harness.ChildJvm;
import cage.itest.harness.Probes;
import cage.itest.harness.Run;
import cage.itest.model.Caller;
import cage.itest.model.ModelBase;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;

/** What the tests of names, further commands, pools and limits have in common. */
public abstract class ControlBase extends ModelBase {
    protected static final Command IDLE = Command.of("sleep", "300");
    protected static final Command TRUE = Command.of("true");
    protected static final long MIB = 1 << 20;
    protected static final int SIGKILL = 9;
    protected static final int SIGTERM = 15;
    protected static final String ANOTHER_UID = "uid=" + (Run.isLandlock() ? HOST_UID : 41) + "(";

    protected SandboxDirectory directory() {
        return launcher.directory();
    }

    /** A command that prints "ready" once it has run {@code prelude}, and then waits in a way that traps interrupt. */
    protected static Command readyAfter(String prelude) {
        return sh(prelude + "\necho ready; while :; do sleep 300 & wait $!; done")
                .build();
    }

    /** Starts a sandbox that does nothing until the test ends. */
    protected SandboxProcess idle(String name) throws SandboxException {
        return closing(launcher.start(name, DEFAULTS, IDLE));
    }

    /** Closes a process after the test, and returns once it has printed "ready". */
    protected <T extends Process> T ready(T process) throws IOException {
        if (process instanceof SandboxProcess sandbox) {
            closing(sandbox);
        }
        assertThat(process.inputReader().readLine()).isEqualTo("ready");
        return process;
    }

    /** A policy with a probe on its {@code PATH}. */
    protected static SandboxPolicy.Builder withProbe(String name) throws IOException, InterruptedException {
        Path probe = Probes.compile(name);
        return SandboxPolicy.builder().readOnly(probe).env("PATH", probe.getParent() + ":/usr/bin:/bin");
    }

    /** Gives the command the identity that {@link #ANOTHER_UID} shows, where the isolation can. */
    protected static SandboxPolicy.Builder asAnotherUser(SandboxPolicy.Builder policy) {
        return Run.isLandlock() ? policy : policy.user(41, 42);
    }

    /** Starts an {@link Operator} that is killed after the test. The prefix is a program that starts it, such as {@code unshare}. */
    protected Caller otherJvm(String... prefix) throws IOException {
        return jvmOn(backend, prefix);
    }

    protected Caller jvmOnTheOtherBackend() throws IOException {
        return jvmOn(backend.equals("jnr") ? "helper" : "jnr");
    }

    private Caller jvmOn(String name, String... prefix) throws IOException {
        return callerOf(List.of(prefix), ChildJvm.command(List.of(), Operator.class, name));
    }

    protected static long pidIn(String answer) {
        assertThat(answer).as("a pid").containsOnlyDigits();
        return Long.parseLong(answer);
    }

    /** Kills the JVM and nothing else. */
    protected static void kill(Caller caller) throws InterruptedException {
        caller.process().toHandle().destroyForcibly();
        caller.process().waitFor();
    }

    /** Returns a name for a sandbox that another JVM starts. It is killed after the test, if it still runs. */
    protected String nameKilledAfterwards() {
        String name = uniqueName();
        killAfterwards(name);
        return name;
    }

    protected void killAfterwards(String name) {
        closing(() -> {
            try {
                directory().kill(name);
            } catch (NoSuchSandboxException gone) {
                // The test ended it.
            }
        });
    }

    /** The listed sandboxes whose names start with the prefix. Other tests may be running beside this one. */
    protected List<SandboxInfo> listed(String prefix) throws SandboxException {
        return directory().list().stream()
                .filter(info -> info.name().startsWith(prefix))
                .toList();
    }

    /** Waits for an end that is due. */
    protected static Outcome endOf(SandboxProcess process) throws InterruptedException {
        return process.await(Run.scaled(Duration.ofSeconds(20)))
                .orElseThrow(() -> new AssertionError(process.name() + " is still running"));
    }

    /** Calls a task on several threads at the same moment, and returns what each returned. */
    protected static <T> List<T> atOnce(int threads, Callable<T> task) throws Exception {
        return Operator.atOnce(threads, task);
    }
}
