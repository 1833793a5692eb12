package cage.core.launch.impl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.RunResult;
import cage.api.SandboxDetachedException;
import cage.api.SandboxProcess;
import cage.core.launch.impl.FakeDriver.Signal;
import cage.core.spi.Errno;
import cage.core.spi.SystemCallException;
import cage.core.wire.impl.Protocol;
import cage.core.wire.impl.Step;
import org.junit.jupiter.api.Test;

/** From a command that is executing to its outcome. */
class ExecutionTest extends FakeBackend {
    private static final int EXIT_3 = 3 << 8;

    @Test
    void theFirstEndCounts() throws Exception {
        SandboxProcess process = held(launcher.start("job", POLICY, TRUE));
        driver.spawned.get(0).ends(EXIT_3).ends(0).dies();

        assertThat(process.await().exitCode()).hasValue(3);
        assertThat(heard()).containsExactly("job started", "job ended with 3");
    }

    @Test
    void anInitThatDiesWithoutAReportWasKilled() throws Exception {
        SandboxProcess process = held(launcher.start(POLICY, TRUE));
        driver.spawned.get(0).dies();

        assertThat(process.await().killed()).isTrue();
        assertThat(process.await().signal()).hasValue(Protocol.SIGKILL);
    }

    @Test
    void aReportThatMakesNoSenseIsNoOutcome() throws Exception {
        SandboxProcess process = held(launcher.start("job", POLICY, TRUE));
        driver.spawned.get(0).plays(FakeInit.frame(99)).ends(0);

        assertThatThrownBy(process::await)
                .isInstanceOf(SandboxDetachedException.class)
                .hasMessageContaining("malformed report");
        assertThat(heard()).containsExactly("job started");
    }

    @Test
    void theInitStandsForTheSandbox() throws Exception {
        SandboxProcess process = held(launcher.start(POLICY, TRUE));
        process.kill();

        assertThat(process.pid()).isEqualTo(FakeInit.INIT.pid());
        assertThat(driver.signals).containsExactly(new Signal(FakeInit.INIT, Protocol.SIGKILL));
        assertThat(driver.spawned.get(0).signals).isEmpty();
    }

    @Test
    void withoutAPidNamespaceTheCommandDoesAndAKillIsStillOurs() throws Exception {
        driver.delivery = () -> {};
        SandboxProcess process =
                held(launcher.start(POLICY.toBuilder().pidNamespace(false).build(), TRUE));
        process.kill();

        assertThat(process.pid()).isEqualTo(FakeInit.COMMAND.pid());
        assertThat(driver.signals).containsExactly(new Signal(FakeInit.COMMAND, Protocol.SIGKILL));
        assertThat(driver.spawned.get(0).signals).containsExactly(Protocol.SIGKILL);
        assertThat(process.await().killed()).isTrue();
    }

    @Test
    void aSigkillThatNobodyHereSentIsNoKill() throws Exception {
        SandboxProcess process = held(launcher.start(POLICY, TRUE));
        driver.spawned.get(0).ends(Protocol.SIGKILL);

        assertThat(process.await().killed()).isFalse();
    }

    @Test
    void anInitThatRelaysOutputGetsToDoTheKilling() throws Exception {
        SandboxProcess process =
                held(launcher.start(POLICY.toBuilder().maxOutput(100).build(), TRUE));
        process.kill();

        assertThat(driver.spawned.get(0).signals).containsExactly(Protocol.SIGKILL);
        assertThat(driver.signals).isEmpty();
    }

    @Test
    void oneThatThenDoesNothingIsKilled() throws Exception {
        driver.script(1, init -> init.on(Protocol.FRAME_SIGNAL, () -> {}));
        SandboxProcess process =
                held(launcher.start(POLICY.toBuilder().maxOutput(100).build(), TRUE));
        process.kill();

        assertThat(driver.signals).containsExactly(new Signal(FakeInit.INIT, Protocol.SIGKILL));
    }

    @Test
    void aSignalThatNoPidfdCarriesGoesOverTheChannel() throws Exception {
        driver.delivery = () -> {
            throw new SystemCallException("pidfd_open", Errno.EMFILE);
        };
        SandboxProcess process = held(launcher.start(POLICY, TRUE));
        process.terminate();

        assertThat(process.await().signal()).hasValue(Protocol.SIGTERM);
    }

    @Test
    void nothingIsSignalledAfterTheEnd() throws Exception {
        SandboxProcess process = held(launcher.start(POLICY, TRUE));
        driver.spawned.get(0).ends(0);
        process.await();
        process.kill();
        process.close();

        assertThat(driver.signals).isEmpty();
    }

    @Test
    void outputThatWasCutFailsARunUnlessTheCallerSetTheLimit() throws Exception {
        driver.script(
                2,
                init -> init.on(
                        Protocol.FRAME_COMMAND,
                        () -> init.starts().prints("ab").prints("c").ends(0, true)));
        RunResult unasked = launcher.run(POLICY, TRUE);
        RunResult asked = launcher.run(POLICY, TRUE.toBuilder().captureLimit(3).build());

        assertThat(unasked.outcome().succeeded()).isFalse();
        assertThat(asked.outcome().succeeded()).isTrue();
        assertThat(asked.stdout()).asString().isEqualTo("abc");
    }

    @Test
    void aFurtherCommandIsSignalledByItsInitAlone() throws Exception {
        SandboxProcess sandbox = held(launcher.open(POLICY));
        SandboxProcess further = held(sandbox.exec(TRUE));
        further.kill();

        assertThat(further.await().killed()).isTrue();
        assertThat(further.pid()).isEqualTo(FakeInit.COMMAND.pid());
        assertThat(driver.signals).isEmpty();
        assertThat(sandbox.isAlive()).isTrue();
    }

    @Test
    void aDoorThatIsShutForAMomentIsTriedAgain() throws Exception {
        SandboxProcess sandbox = held(launcher.open(POLICY));
        driver.script(3, init -> init.on(Protocol.FRAME_COMMAND, () -> init.fails(Step.ENTER, Errno.EPERM)));

        assertThat(held(sandbox.exec(TRUE)).isAlive()).isTrue();
        assertThat(driver.entered).extracting(FakeInit::isClosed).containsExactly(true, true, true, false);
    }

    @Test
    void oneThatStaysShutIsExplained() throws Exception {
        SandboxProcess sandbox = held(launcher.open(POLICY));
        driver.script(100, init -> init.on(Protocol.FRAME_COMMAND, () -> init.fails(Step.ENTER, Errno.EPERM)));

        assertThatThrownBy(() -> sandbox.exec(TRUE)).hasMessageContaining("this needs pidfd_getfd");
    }

    @Test
    void anInitThatKnowsNoLimitsOfACommandIsNotAskedToRunItWithout() throws Exception {
        SandboxProcess sandbox = held(launcher.open(POLICY));
        driver.script(1, init -> init.on(Protocol.FRAME_COMMAND, () -> init.fails(Step.PROTOCOL, Errno.EPROTO)));

        assertThatThrownBy(() -> sandbox.exec(TRUE.toBuilder().memory(1 << 20).build()))
                .hasMessageContaining("an earlier release of cage started the sandbox");
        assertThat(driver.entered).hasSize(1);
    }
}
