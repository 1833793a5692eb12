package cage.core.launch.impl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.PipelineStep;
import cage.api.SandboxDetachedException;
import cage.api.SandboxException;
import cage.api.SandboxLauncher;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.api.SandboxUnavailableException;
import cage.core.sandbox.impl.Owner;
import cage.core.spi.Errno;
import cage.core.spi.SystemCallException;
import cage.core.wire.impl.Protocol;
import cage.core.wire.impl.Step;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** From a policy to a command that is executing, or to an exception. */
class LaunchTest extends FakeBackend {
    @Test
    void aStageThatSaidNothingIsTriedOnceMore() throws Exception {
        driver.script(1, FakeInit::diesUnnoticed);

        assertThat(held(launcher.start("job", POLICY, TRUE)).isAlive()).isTrue();
        assertThat(driver.spawned).hasSize(2);
        assertThat(heard()).containsExactly("job started");
    }

    @Test
    void aSecondSilenceIsAFailure() throws Exception {
        driver.script(3, FakeInit::diesUnnoticed);

        assertThatThrownBy(() -> launcher.start("job", POLICY, TRUE))
                .hasMessage("the sandbox was killed before its command had started");
        assertThat(driver.spawned).hasSize(2).allMatch(FakeInit::isClosed);
        assertThat(heard()).containsExactly("job failed");
    }

    @Test
    void aCommandThatMayHaveRunIsNeverSentAgain() {
        driver.script(1, init -> init.on(Protocol.FRAME_COMMAND, init::dies));

        assertThatThrownBy(() -> launcher.run(POLICY, TRUE)).hasMessageContaining("killed before its command");
        assertThat(driver.spawned).hasSize(1);
    }

    @Test
    void aLaunchFailsOnlyWhenItsInitHasGoneAndForTheFirstCause() throws Exception {
        CompletableFuture<FakeInit> failed = new CompletableFuture<>();
        driver.script(
                1,
                init -> init.on(
                        Protocol.FRAME_COMMAND,
                        () -> failed.complete(
                                init.fails(Step.HOSTNAME, Errno.EINVAL).fails(Step.FORK, Errno.ESRCH))));
        Future<?> launch = inBackground(() -> launcher.start(POLICY, TRUE));
        FakeInit init = failed.get();
        driver.settle();

        assertThat(init.isClosed()).isFalse();
        assertThat(launch).isNotDone();
        init.dies();
        assertThatThrownBy(launch::get).cause().hasMessageStartingWith("set the host name: EINVAL");
    }

    @ParameterizedTest
    @EnumSource(Step.class)
    void everyStepThatFailsBecomesAnExceptionAndLeavesNothing(Step step) throws Exception {
        driver.script(
                1,
                init -> init.on(
                        Protocol.FRAME_COMMAND,
                        () -> init.fails(step, Errno.EINVAL).dies()));

        assertThatThrownBy(() -> launcher.start("job", POLICY, TRUE))
                .isInstanceOf(SandboxException.class)
                .hasMessageNotContaining("null")
                .hasMessageNotContaining("before its command");
        // Any other was a trial of the host, for the remedy.
        assertThat(driver.spawned)
                .allMatch(FakeInit::isClosed)
                .filteredOn(init -> init.received.contains(Protocol.FRAME_COMMAND))
                .hasSize(1);
        assertThat(heard()).containsExactly("job failed");
    }

    @Test
    void aLaunchThatFailsLeavesNoLayer() throws Exception {
        SandboxPolicy policy = withLayers();
        driver.script(
                1,
                init -> init.on(
                        Protocol.FRAME_COMMAND,
                        () -> init.fails(Step.FORK, Errno.EAGAIN).dies()));
        assertThatThrownBy(() -> launcher.start(policy, TRUE)).hasMessageStartingWith("fork the command");
        assertThat(layers()).isEmpty();

        driver.script(2, init -> {
            throw new SystemCallException("socketpair", Errno.EMFILE);
        });
        assertThatThrownBy(() -> launcher.start(policy, TRUE)).hasMessageContaining("EMFILE");
        assertThatThrownBy(() -> launcher.prepare(policy, 1)).hasMessageContaining("EMFILE");
        assertThat(layers()).isEmpty();

        held(launcher.start(policy, TRUE));
        assertThat(layers()).hasSize(1);
    }

    @Test
    void aPolicyThatIsRefusedStartsNothingOnAnyRoute() {
        SandboxPolicy refused = POLICY.toBuilder().denySyscalls("no_such_call").build();
        List<Callable<?>> routes = List.of(
                () -> launcher.start(refused, TRUE),
                () -> launcher.run(refused, TRUE),
                () -> launcher.open(refused),
                () -> launcher.prepare(refused, 1),
                () -> launcher.startPipeline(List.of(PipelineStep.of(refused, TRUE))));

        assertThat(routes)
                .allSatisfy(
                        route -> assertThatThrownBy(route::call).hasMessageStartingWith("cannot deny no_such_call"));
        assertThat(driver.spawned).isEmpty();
    }

    @Test
    void whatNeedsAnInitIsRefusedWithoutAPidNamespace() throws Exception {
        SandboxPolicy shared = POLICY.toBuilder().pidNamespace(false).build();

        assertThatThrownBy(() -> launcher.open(shared)).hasMessageContaining("without a main command needs a PID");
        assertThatThrownBy(() ->
                        launcher.prepare(shared.toBuilder().memory(1 << 30).build(), 1))
                .hasMessageContaining("a pool needs a PID");
        assertThat(driver.spawned).isEmpty();
        SandboxProcess process = held(launcher.start(shared, TRUE));
        assertThatThrownBy(() -> process.exec(TRUE)).hasMessageContaining("it has no PID namespace");
        assertThat(driver.entered).isEmpty();
    }

    @Test
    void aBackendThatStopsDuringALaunchCutsItShort() throws Exception {
        CompletableFuture<Void> sent = new CompletableFuture<>();
        driver.script(1, init -> init.on(Protocol.FRAME_COMMAND, () -> sent.complete(null)));
        driver.delivery =
                () -> driver.spawned.get(0).fails(Step.ID_MAP, Errno.ESRCH).dies();
        Future<?> launch = inBackground(() -> launcher.start(POLICY, TRUE));
        sent.get();
        engine.close();

        assertThatThrownBy(launch::get)
                .cause()
                .isInstanceOf(SandboxUnavailableException.class)
                .hasMessageContaining("cut short");
        assertThatThrownBy(() -> launcher.start(POLICY, TRUE)).hasMessageContaining("the backend fake has stopped");
    }

    @Test
    void aBundleThatStopsEndsOnlyWhatIsTiedToIt() throws Exception {
        Owner shop = engine.newOwner("shop");
        SandboxLauncher shops = launcherOf(shop);
        SandboxProcess another = held(launcher.start(POLICY, TRUE));
        SandboxProcess untied =
                held(shops.start(POLICY.toBuilder().stopWithCaller(false).build(), TRUE));
        SandboxProcess tied = held(shops.start(POLICY, TRUE));
        engine.dismiss(shop);

        assertThat(List.of(another, untied, tied)).extracting(Process::isAlive).containsExactly(true, true, false);
        assertThat(driver.signals).hasSize(1);
        assertThatThrownBy(() -> shops.start(POLICY, TRUE)).hasMessageContaining("the bundle shop");
    }

    @Test
    void aBackendThatStopsLetsGoOfWhatIsNotTied() throws Exception {
        SandboxProcess untied =
                held(launcher.start(POLICY.toBuilder().stopWithCaller(false).build(), TRUE));
        engine.close();

        assertThat(driver.signals).isEmpty();
        assertThat(driver.spawned.get(0).signals).isEmpty();
        assertThatThrownBy(untied::await)
                .isInstanceOf(SandboxDetachedException.class)
                .hasMessageContaining("has stopped");
    }

    private static Future<?> inBackground(Callable<?> work) {
        FutureTask<?> task = new FutureTask<>(work);
        new Thread(task).start();
        return task;
    }
}
