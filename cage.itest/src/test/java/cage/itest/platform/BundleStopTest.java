package cage.itest.platform;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.Command;
import cage.api.Outcome;
import cage.api.RunResult;
import cage.api.SandboxDetachedException;
import cage.api.SandboxDirectory;
import cage.api.SandboxInfo;
import cage.api.SandboxLauncher;
import cage.api.SandboxPool;
import cage.api.SandboxProcess;
import cage.api.SandboxUnavailableException;
import cage.itest.harness.Run;
import cage.itest.model.HostProcess;
import cage.itest.osgi.ConsumerBundle;
import cage.itest.osgi.FrameworkBase;
import cage.itest.osgi.Holdings;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.junit.Test;

/** Stopping a backend, or a bundle that has started sandboxes. */
public class BundleStopTest extends FrameworkBase {
    @Test
    public void aBackendTakesItsTiedSandboxesWithIt() throws Exception {
        for (String backend : BACKENDS) {
            SandboxLauncher launcher = launcher(backend);
            SandboxProcess tied = sleeper(launcher, TIED);
            HostProcess init = HostProcess.of(tied);
            SandboxProcess bystander = sleeper(launcher(otherThan(backend)), TIED);
            String name = uniqueName();
            Future<RunResult> run = inBackground(() -> launcher.run(name, UNTIED, Command.of("sleep", "600")));
            eventually(() -> launcher.directory().inspect(name));

            backendBundle(backend).stop();

            assertThat(init.isAlive()).isFalse();
            assertThat(HostProcess.holdsName(name)).isFalse();
            assertThat(tied.await().killed()).isTrue();
            assertThat(run.get().outcome().killed()).isTrue();
            assertThat(bystander.isAlive()).isTrue();
            backendBundle(backend).start();
        }
    }

    @Test
    public void anUntiedSandboxRunsOnAndTheOtherBackendCanKillIt() throws Exception {
        for (String backend : BACKENDS) {
            SandboxProcess untied = sleeper(launcher(backend), UNTIED);
            HostProcess init = HostProcess.of(untied);
            Future<Outcome> wait = inBackground(untied::await);
            Future<Process> exit = untied.onExit();

            backendBundle(backend).stop();

            assertThatThrownBy(wait::get).hasCauseInstanceOf(SandboxDetachedException.class);
            assertThatThrownBy(exit::get).hasCauseInstanceOf(SandboxDetachedException.class);
            assertThatThrownBy(() -> untied.await(Duration.ofSeconds(1)))
                    .isInstanceOf(SandboxDetachedException.class)
                    .hasMessageContainingAll(untied.name(), "the backend " + backend + " has stopped");
            SandboxDirectory other = service(SandboxDirectory.class, otherThan(backend));
            assertThat(other.list()).extracting(SandboxInfo::name).contains(untied.name());
            assertThat(init.isAlive()).isTrue();
            other.kill(untied.name());
            assertThat(init.isAlive()).isFalse();
            assertThat(other.await(untied.name()).killed()).isTrue();
            backendBundle(backend).start();
        }
    }

    @Test
    public void aStoppedBackendLeavesNoThreadDescriptorOrProcess() throws Exception {
        for (String backend : BACKENDS) {
            backendBundle(backend).stop();
        }
        Holdings idle = Holdings.now();
        assertThat(idle.threads()).noneMatch(name -> name.startsWith("cage-helper") || name.startsWith("cage-jnr"));
        assertThat(idle.children()).doesNotContain("cage-helper");

        for (String backend : BACKENDS) {
            backendBundle(backend).start();
            SandboxLauncher launcher = launcher(backend);
            sleeper(launcher, TIED).exec(Command.of("sleep", "600"));
            sleeper(launcher, UNTIED);
            closing(launcher.start(TIED, Command.of("echo", "unread"))).await();
            closing(launcher.prepare(UNTIED, 2)).run(Command.of("true"));
            assertThat(Holdings.now().threads()).anyMatch(name -> name.startsWith("cage-" + backend));

            backendBundle(backend).stop();

            eventually(idle::assertNothingWasAdded);
        }
    }

    @Test
    public void whatIsKeptAcrossARefreshSaysThatTheBackendHasStopped() throws Exception {
        for (String backend : BACKENDS) {
            refresh(bundle("cage.core"));
            SandboxLauncher launcher = launcher(backend);
            SandboxProcess untied = sleeper(launcher, UNTIED);

            refresh(bundle("cage.core"));

            assertStopped(() -> launcher.run(UNTIED, Command.of("true")));
            assertStopped(() -> launcher.prepare(UNTIED, 1));
            assertStopped(() -> launcher.directory().inspect(untied.name()));
            assertThat(launcher.backend().diagnose().toString()).contains("has stopped");
            assertThatThrownBy(() -> untied.killHandle().kill()).isInstanceOf(SandboxDetachedException.class);
            assertThat(untied.isAlive()).isTrue();
        }
    }

    @Test
    public void aCallingBundleTakesOnlyItsOwnTiedSandboxesWithIt() throws Exception {
        for (String backend : BACKENDS) {
            prefer(backend);
            ConsumerBundle caller = consumer("dynamic", "greedy");
            eventually(() -> assertThat(caller.backend()).isEqualTo(backend));
            SandboxLauncher launcher = caller.launcher();
            SandboxProcess tied = sleeper(launcher, TIED);
            HostProcess init = HostProcess.of(tied);
            SandboxProcess untied = sleeper(launcher, UNTIED);
            SandboxProcess anothers = sleeper(launcher(backend), TIED);
            SandboxProcess guest = closing(launcher.directory().exec(anothers.name(), Command.of("sleep", "600")));
            SandboxPool pool = closing(launcher.prepare(UNTIED, 1));
            assertThat(launcher.directory().inspect(tied.name()).callerBundle())
                    .contains(caller.bundle().getSymbolicName());

            caller.bundle().stop();

            assertThat(init.isAlive()).isFalse();
            assertThat(tied.await().killed()).isTrue();
            assertThat(guest.isAlive()).isFalse();
            assertThat(untied.isAlive()).isTrue();
            assertThat(anothers.isAlive()).isTrue();
            assertStopped(() -> launcher.run(UNTIED, Command.of("true")));
            assertStopped(() -> pool.run(Command.of("true")));
            assertThat(Path.of("/var/tmp/cage-history-" + Run.uid(), untied.name()))
                    .isNotEmptyFile();
            assertThat(service(SandboxDirectory.class, otherThan(backend)).await(tied.name()))
                    .isEqualTo(tied.await());

            caller.bundle().start();
            assertThat(echo(caller.launcher(), "again")).isEqualTo("again");
        }
    }

    private static void assertStopped(Callable<?> call) {
        assertThatThrownBy(call::call)
                .isInstanceOf(SandboxUnavailableException.class)
                .hasMessageContaining("has stopped");
    }

    private static <T> Future<T> inBackground(Callable<T> call) {
        FutureTask<T> task = new FutureTask<>(call);
        new Thread(task).start();
        return task;
    }
}
