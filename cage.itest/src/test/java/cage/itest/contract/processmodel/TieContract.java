package cage.itest.contract.processmodel;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Command;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.itest.harness.Run;
import cage.itest.model.Caller;
import cage.itest.model.HostProcess;
import cage.itest.model.ModelBase;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import org.junit.Test;

/** A tied sandbox ends with its caller or its last handle. */
public class TieContract extends ModelBase {
    private static final SandboxPolicy TIED =
            SandboxPolicy.builder().stopWithCaller(true).build();

    @Test
    public void theCallersExitKillsWhatIsTied() throws Exception {
        assertOnlyTheUntiedOutlive(caller -> assertThat(caller.exit()).isZero());
    }

    @Test
    public void theCallersCrashKillsWhatIsTied() throws Exception {
        assertOnlyTheUntiedOutlive(caller -> caller.jvm().signal("SEGV"));
    }

    @Test
    public void sigkillForTheCallerKillsWhatIsTied() throws Exception {
        assertOnlyTheUntiedOutlive(caller -> caller.jvm().signal("KILL"));
    }

    @Test
    public void sigkillAtAnyMomentOfALaunchLeavesNoProcessAndNoName() throws Exception {
        for (int delay : List.of(0, 70, 500)) {
            String name = uniqueName();
            List<HostProcess> before = HostProcess.ofThisRun();
            Caller caller = caller();
            caller.run("", "true");
            caller.ask("churn", "tied name=" + name, "sh", "-c", "setsid sleep 99 & sleep 99");
            caller.ask("churn", (Run.isLandlock() ? "tied" : "tied no-pid-namespace") + " name=" + name, "sleep", "99");

            assertThat(caller.process().waitFor(delay, TimeUnit.MILLISECONDS)).isFalse();
            caller.process().toHandle().destroyForcibly();

            eventually(() -> assertThat(HostProcess.ofThisRun()).isSubsetOf(before));
            eventually(() -> assertThat(HostProcess.holdsName(name)).isFalse());
        }
    }

    @Test
    public void theEndOfTheLaunchingThreadChangesNothing() throws Exception {
        for (SandboxPolicy policy : WITH_AND_WITHOUT_INIT) {
            SandboxPolicy tied = policy.toBuilder().stopWithCaller(true).build();
            Path[] thread = new Path[1];
            SandboxProcess process = aside(() -> {
                        thread[0] = Path.of("/proc/thread-self").toRealPath();
                        return start(tied, Command.builder("cat"));
                    })
                    .get();
            eventually(() -> assertThat(thread[0]).doesNotExist());

            assertThat(process.await(Duration.ofMillis(100))).isEmpty();
            process.getOutputStream().close();
            assertThat(process.await()).hasToString("exit 0");
        }
    }

    @Test
    public void theSandboxLivesAsLongAsAnyKindOfHandle() throws Exception {
        List<Function<SandboxProcess, Object>> kinds = List.of(
                process -> process,
                SandboxProcess::getOutputStream,
                SandboxProcess::getInputStream,
                SandboxProcess::getErrorStream,
                SandboxProcess::killHandle,
                SandboxProcess::onExit,
                process -> process.onExit().thenApply(Process::exitValue));
        List<Object> handles = new ArrayList<>();
        List<HostProcess> inits = new ArrayList<>();
        for (Function<SandboxProcess, Object> kind : kinds) {
            inits.add(startAndKeep(kind, handles));
        }

        // The second round gives what the first one collected the time to die.
        collectUntilGone(List.of(startAndKeep(process -> "nothing", handles)));
        collectUntilGone(List.of(startAndKeep(process -> "nothing", handles)));
        assertThat(inits).extracting(HostProcess::isAlive).containsOnly(true);

        // A future that has not completed stays in use: something may yet run when it does.
        handles.clear();
        collectUntilGone(inits.subList(0, 5));
    }

    private HostProcess startAndKeep(Function<SandboxProcess, Object> kind, List<Object> handles) throws IOException {
        SandboxProcess process = launcher.start(TIED, Command.of("sleep", "99"));
        handles.add(kind.apply(process));
        return killedAfterwards(HostProcess.of(process));
    }

    private static void collectUntilGone(List<HostProcess> inits) throws InterruptedException {
        eventually(() -> {
            System.gc();
            assertThat(inits).extracting(HostProcess::isAlive).containsOnly(false);
        });
    }

    private void assertOnlyTheUntiedOutlive(Death death) throws Exception {
        Caller caller = caller(List.of(), List.of("-XX:+SuppressFatalErrorMessage", "-XX:-CreateCoredumpOnCrash"));
        String marker = uniqueName();
        caller.ask("run-aside", "", "sh", "-c", "sleep 99; true", marker);
        Supplier<List<HostProcess>> run =
                () -> HostProcess.all(process -> process.file("cmdline").contains(marker));
        eventually(() -> assertThat(run.get()).isNotEmpty());
        HostProcess init = caller.start("tied", "setsid sleep 99 & sleep 99");
        List<HostProcess> doomed = new ArrayList<>(awaitNamed(init, "sleep", 2));
        doomed.addAll(List.of(init, init.outermost()));
        doomed.add(caller.start("tied new-session", "sleep 99"));
        List<HostProcess> untied = new ArrayList<>();
        for (String form : CALLER_FORMS) {
            doomed.add(caller.start("tied " + form, "exec sleep 99"));
            untied.add(caller.start(form, "exec sleep 99"));
        }
        doomed.addAll(caller.jvm().named("cage-helper"));
        doomed.addAll(run.get());

        death.befall(caller);

        awaitEnd(doomed.toArray(HostProcess[]::new));
        assertThat(untied).allMatch(HostProcess::isAlive);
    }

    private interface Death {
        void befall(Caller caller) throws Exception;
    }
}
