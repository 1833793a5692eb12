package cage.itest.contract;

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
import cage.itest.harness.ContractBase;
import cage.itest.harness.Probes;
import cage.itest.harness.Run;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;

/** What the tests of names, further commands, pools and limits have in common. */
public abstract class ControlBase extends ContractBase {
    static final SandboxPolicy DEFAULTS = SandboxPolicy.defaults();
    static final Command IDLE = Command.of("sleep", "300");
    static final Command TRUE = Command.of("true");
    static final long MIB = 1 << 20;
    static final int SIGKILL = 9;
    static final int SIGTERM = 15;

    SandboxDirectory directory() {
        return launcher.directory();
    }

    static Command sh(String script) {
        return Command.of("sh", "-c", script);
    }

    /** A command that prints "ready" once it has run {@code prelude}, and then waits in a way that traps interrupt. */
    static Command readyAfter(String prelude) {
        return sh(prelude + "\necho ready; while :; do sleep 300 & wait $!; done");
    }

    /** Starts a sandbox that does nothing until the test ends. */
    SandboxProcess idle(String name) throws SandboxException {
        return closing(launcher.start(name, DEFAULTS, IDLE));
    }

    /** Closes a process after the test, and returns once it has printed "ready". */
    <T extends Process> T ready(T process) throws IOException {
        if (process instanceof SandboxProcess sandbox) {
            closing(sandbox);
        }
        assertThat(process.inputReader().readLine()).isEqualTo("ready");
        return process;
    }

    /** A policy with the scratch folder at {@code /d}. */
    SandboxPolicy.Builder withScratch() {
        return SandboxPolicy.builder().writable(scratch, "/d");
    }

    /** A policy with a probe at {@code /probe}. */
    static SandboxPolicy.Builder withProbe(String name) throws IOException, InterruptedException {
        return SandboxPolicy.builder().readOnly(Probes.compile(name), "/probe");
    }

    /** Starts a JVM that is killed after the test. The prefix is a program that starts it, such as {@code unshare}. */
    OtherJvm otherJvm(String... prefix) throws IOException {
        return jvmOn(backend, prefix);
    }

    OtherJvm jvmOnTheOtherBackend() throws IOException {
        return jvmOn(backend.equals("jnr") ? "helper" : "jnr");
    }

    private OtherJvm jvmOn(String name, String... prefix) throws IOException {
        List<String> command = new ArrayList<>(List.of(prefix));
        command.addAll(ChildJvm.command(List.of(), Operator.class, name));
        return new OtherJvm(spawn(new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT)));
    }

    /** Returns a name for a sandbox that another JVM starts. It is killed after the test, if it still runs. */
    String nameKilledAfterwards() {
        String name = uniqueName();
        killAfterwards(name);
        return name;
    }

    void killAfterwards(String name) {
        closing(() -> {
            try {
                directory().kill(name);
            } catch (NoSuchSandboxException gone) {
                // The test ended it.
            }
        });
    }

    /** The listed sandboxes whose names start with the prefix. Other tests may be running beside this one. */
    List<SandboxInfo> listed(String prefix) throws SandboxException {
        return directory().list().stream()
                .filter(info -> info.name().startsWith(prefix))
                .toList();
    }

    /** Waits for an end that is due. */
    static Outcome endOf(SandboxProcess process) throws InterruptedException {
        return process.await(Run.scaled(Duration.ofSeconds(20)))
                .orElseThrow(() -> new AssertionError(process.name() + " is still running"));
    }

    /** Calls a task on several threads at the same moment, and returns what each returned. */
    static <T> List<T> atOnce(int threads, Callable<T> task) throws Exception {
        return Operator.atOnce(threads, task);
    }
}
