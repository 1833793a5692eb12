package cage.core.launch.impl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.Isolation;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.api.SandboxPool;
import cage.api.SandboxUnavailableException;
import cage.core.host.SystemProperties;
import cage.core.spi.Errno;
import cage.core.wire.impl.Protocol;
import cage.core.wire.impl.Step;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which isolation a policy gets, and what an error says of the other. */
class IsolationChoiceTest extends FakeBackend {
    private static final SandboxPolicy UNNAMED = SandboxPolicy.defaults();
    private static final SandboxPolicy AUTO = with(Isolation.auto());

    @AfterEach
    void clearProperty() {
        System.clearProperty(SystemProperties.ISOLATION);
    }

    @Test
    void thePolicyComesBeforeTheConfigurationAndThatBeforeTheProperty() throws Exception {
        assertThat(settled(UNNAMED)).isEqualTo(Isolation.namespaces());
        System.setProperty(SystemProperties.ISOLATION, " Landlock\r");
        assertThat(settled(UNNAMED)).isEqualTo(Isolation.landlock());
        engine.gate().choice().configure("namespaces");
        assertThat(settled(UNNAMED)).isEqualTo(Isolation.namespaces());
        assertThat(settled(with(Isolation.landlock()))).isEqualTo(Isolation.landlock());
        engine.gate().choice().configure(" ");
        assertThat(settled(UNNAMED)).isEqualTo(Isolation.landlock());

        assertThat(driver.spawned).as("trials").isEmpty();
    }

    @Test
    void aBadDefaultFailsTheLaunchesThatRelyOnIt() throws Exception {
        System.setProperty(SystemProperties.ISOLATION, "none");
        assertThatThrownBy(() -> launcher.start(POLICY, TRUE))
                .isInstanceOf(SandboxException.class)
                .hasMessageStartingWith(
                        "the system property cage.isolation: expected namespaces, landlock or auto, not \"none\"");

        System.setProperty(SystemProperties.ISOLATION, "landlock");
        engine.gate().choice().configure("namespace");
        assertThatThrownBy(() -> launcher.start(POLICY, TRUE))
                .hasMessageStartingWith("the key cage.isolation of the configuration cage: expected");

        assertThat(driver.spawned).isEmpty();
        assertThat(settled(with(Isolation.namespaces()))).isEqualTo(Isolation.namespaces());
    }

    @Test
    void autoTriesNamespacesOnce() throws Exception {
        assertThat(settled(AUTO)).isEqualTo(Isolation.namespaces());
        assertThat(settled(AUTO)).isEqualTo(Isolation.namespaces());

        assertThat(driver.spawned).hasSize(1).allMatch(FakeInit::isClosed);
        assertThat(heard()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"USER_NAMESPACE, 1", "USER_NAMESPACE, 22", "ID_MAP, 1", "NAMESPACES, 13", "ROOT, 38", "PIVOT, 22"})
    void autoRemembersThatNamespacesAreForbidden(Step step, int errno) throws Exception {
        nextFail(1, step, errno);

        assertThat(settled(AUTO)).isEqualTo(Isolation.landlock());
        assertThat(settled(AUTO)).isEqualTo(Isolation.landlock());
        assertThat(driver.spawned).hasSize(1);
    }

    @ParameterizedTest
    @CsvSource({
        "USER_NAMESPACE, 11, EAGAIN",
        "USER_NAMESPACE, 28, ENOSPC",
        "NETWORK, 12, ENOMEM",
        "ROOT, 24, EMFILE",
        "ROOT, 23, ENFILE",
        "MOUNT, 28, ENOSPC",
        "CGROUP, 13, EACCES",
        "SECCOMP, 1, EPERM"
    })
    void noOtherFailureSelectsLandlockOrIsRemembered(Step step, int errno, String name) throws Exception {
        nextFail(1, step, errno);

        assertThatThrownBy(() -> settled(AUTO)).hasMessageContaining(name);
        assertThat(settled(AUTO)).isEqualTo(Isolation.namespaces());
    }

    @Test
    void aTrialThatWasKilledSelectsNothing() throws Exception {
        driver.script(1, FakeInit::diesUnnoticed);

        assertThatThrownBy(() -> settled(AUTO)).hasMessageContaining("killed");
        assertThat(settled(AUTO)).isEqualTo(Isolation.namespaces());
    }

    @Test
    void policiesThatNeedNoFreshProcHaveATrialOfTheirOwn() throws Exception {
        nextFail(1, Step.MOUNT, Errno.EPERM);

        assertThat(settled(AUTO)).isEqualTo(Isolation.landlock());
        assertThat(settled(AUTO.toBuilder().mountProc(false).build())).isEqualTo(Isolation.namespaces());
        assertThat(settled(AUTO.toBuilder().pidNamespace(false).build())).isEqualTo(Isolation.namespaces());
        assertThat(driver.spawned).hasSize(2);
    }

    @Test
    void forbiddenNamespacesNeverFallBackUnaskedAndTheErrorOffersAuto() {
        nextFail(2, Step.USER_NAMESPACE, Errno.EPERM);
        assertThatThrownBy(() -> launcher.start(POLICY, TRUE))
                .isInstanceOf(SandboxUnavailableException.class)
                .hasMessageMatching("create a user namespace: EPERM [^;]*; use --isolation auto.*cage.isolation.*;"
                        + " or, to keep the stronger namespaces: .+");

        nextFail(1, Step.USER_NAMESPACE, Errno.EPERM);
        assertThatThrownBy(() -> launcher.prepare(POLICY, 1)).hasMessageContaining("; use --isolation auto");
        assertThat(driver.spawned).allMatch(FakeInit::isClosed);
    }

    @Test
    void autoIsNotOfferedWhereLandlockFailsToo() {
        nextFail(2, Step.USER_NAMESPACE, Errno.EPERM);
        nextFail(1, Step.LANDLOCK, Errno.ENOSYS);

        assertThatThrownBy(() -> launcher.start(POLICY, TRUE))
                .hasMessageContaining("landlock isolation does not work here either: enforce the Landlock rules")
                .hasMessageNotContaining("--isolation auto");
    }

    @Test
    void autoIsNotOfferedWhereItWouldPickNamespaces() {
        nextFail(1, Step.MOUNT_SOURCE, Errno.EPERM);

        assertThatThrownBy(() -> launcher.start(POLICY, TRUE))
                .hasMessageContaining("EPERM")
                .hasMessageNotContaining("isolation");
    }

    @Test
    void whenAutoHasNothingLeftTheErrorGivesBothCauses() {
        nextFail(1, Step.USER_NAMESPACE, Errno.EPERM);
        nextFail(1, Step.LANDLOCK, Errno.ENOSYS);

        assertThatThrownBy(() -> launcher.start(AUTO, TRUE))
                .hasMessageStartingWith("enforce the Landlock rules: ENOSYS")
                .hasMessageContaining("auto picked landlock because namespaces do not work here: create a user");
    }

    @Test
    void aPoolUsesNoSandboxFromBeforeAChangeOfTheDefault() throws Exception {
        driver.delivery = () -> driver.spawned.get(0).dies();
        engine.gate().choice().configure("landlock");
        try (SandboxPool pool = launcher.prepare(UNNAMED, 1)) {
            engine.gate().choice().configure("namespaces");

            held(pool.start(TRUE));

            assertThat(pool.misses()).isEqualTo(1);
            assertThat(driver.spawned.get(0).received).doesNotContain(Protocol.FRAME_COMMAND);
            driver.delivery = () -> driver.spawned.forEach(FakeInit::dies);
        }
    }

    private static SandboxPolicy with(Isolation isolation) {
        return SandboxPolicy.builder().isolation(isolation).build();
    }

    private Isolation settled(SandboxPolicy policy) throws SandboxException {
        return engine.gate()
                .plan(engine.gate().clear(policy, null), null)
                .plan()
                .policy()
                .isolation()
                .orElse(Isolation.namespaces());
    }

    private void nextFail(int setUps, Step step, int errno) {
        driver.script(
                setUps,
                init -> init.on(
                        Protocol.FRAME_PLAN, () -> init.fails(step, errno).dies()));
    }
}
