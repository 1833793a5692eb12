package cage.core.launch.impl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.Command;
import cage.api.Redirect;
import cage.api.SandboxPool;
import cage.api.SandboxProcess;
import cage.core.spi.Errno;
import cage.core.wire.impl.Protocol;
import cage.core.wire.impl.Step;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A pooled command runs once, whenever a sandbox that waits dies. */
class PoolTest extends FakeBackend {
    private static final Command TO_A_FILE =
            TRUE.toBuilder().stdout(Redirect.to("/nonexistent")).build();

    private SandboxPool poolOfTwo() throws Exception {
        driver.delivery = () -> driver.spawned.forEach(FakeInit::dies);
        return launcher.prepare(POLICY, 2);
    }

    @Test
    void aSandboxThatHasDiedIsPassedOver() throws Exception {
        SandboxPool pool = poolOfTwo();
        driver.spawned.get(0).dies();
        driver.settle();

        assertThat(pool.waiting()).isOne();
        assertThat(held(pool.start(TRUE)).isAlive()).isTrue();
        assertThat(commandsSent()).containsExactly(driver.spawned.get(1));
        assertThat(pool.misses()).isZero();
    }

    @Test
    void soIsOneThatDiesAsTheCommandIsWritten() throws Exception {
        SandboxPool pool = poolOfTwo();
        driver.spawned.get(0).diesUnnoticed();

        assertThat(held(pool.start("job", TRUE)).isAlive()).isTrue();
        assertThat(commandsSent()).containsExactly(driver.spawned.get(1));
        assertThat(heard()).containsExactly("job started");
    }

    @Test
    void aCommandThatHasArrivedGoesToNoOtherSandbox() throws Exception {
        SandboxPool pool = poolOfTwo();
        FakeInit first = driver.spawned.get(0);
        first.on(Protocol.FRAME_COMMAND, first::dies);

        assertThatThrownBy(() -> pool.start(TRUE)).hasMessageContaining("killed before its command");
        assertThat(commandsSent()).containsExactly(first);
    }

    @Test
    void aCommandWithAFileTakesItsSandboxOverThroughTheDoor() throws Exception {
        SandboxProcess process = held(poolOfTwo().start("job", TO_A_FILE));

        assertThat(driver.spawned.get(0).isClosed()).isTrue();
        assertThat(driver.signals).isEmpty();
        assertThat(process.pid()).isEqualTo(FakeInit.INIT.pid());
        driver.entered.get(0).ends(0);
        assertThat(heard()).containsExactly("job started", "job ended with 0");
    }

    @Test
    void itsLayersGoWithIt() throws Exception {
        SandboxPool pool = launcher.prepare(withLayers(), 1);
        String layer = layers()[0];
        driver.delivery = () -> {
            driver.spawned.forEach(FakeInit::dies);
            driver.entered.forEach(FakeInit::dies);
        };
        SandboxProcess process = held(pool.start(TO_A_FILE));
        assertThat(layers()).contains(layer);

        pool.close();
        process.close();
        assertThat(layers()).isEmpty();
    }

    @Test
    void aSandboxWhoseDoorIsGoneIsEndedAndTheNextIsUsed() throws Exception {
        SandboxPool pool = poolOfTwo();
        driver.script(1, init -> init.on(Protocol.FRAME_COMMAND, () -> init.fails(Step.ENTER, Errno.ESRCH)));
        driver.delivery = driver.spawned.get(0)::dies;

        assertThat(held(pool.start(TO_A_FILE)).isAlive()).isTrue();
        assertThat(driver.signals).hasSize(1);
        assertThat(driver.entered).hasSize(2);
    }

    @Test
    void aPoolThatCannotBeFilledLeavesNothing() {
        driver.script(1, init -> {});
        driver.script(
                1,
                init -> init.on(
                        Protocol.FRAME_PLAN,
                        () -> init.anchors().fails(Step.HOSTNAME, Errno.EINVAL).dies()));

        assertThatThrownBy(this::poolOfTwo).hasMessageStartingWith("set the host name: EINVAL");
        assertThat(driver.spawned)
                .as("two members, and a trial of the host")
                .hasSize(3)
                .allMatch(FakeInit::isClosed);
    }

    private List<FakeInit> commandsSent() {
        return driver.spawned.stream()
                .filter(init -> init.received.contains(Protocol.FRAME_COMMAND))
                .toList();
    }
}
