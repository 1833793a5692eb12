package cage.itest.contract.limits;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Command;
import cage.api.Limit;
import cage.api.Outcome;
import cage.api.Redirect;
import cage.api.RunResult;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.itest.control.ControlBase;
import cage.itest.control.Pids;
import cage.itest.harness.Run;
import java.time.Duration;
import java.util.List;
import org.junit.Test;

/** Wall time and CPU time. */
public class TimeLimitContract extends ControlBase {
    private static final Duration SHORT = Duration.ofMillis(200);
    private static final Duration LONG = Duration.ofMinutes(5);
    private static final String SPIN = "while :; do :; done";

    /** Long enough for a shell to set its trap first. */
    private final Duration afterTrap = Run.scaled(Duration.ofMillis(600));

    @Test
    public void aTimeoutSendsSigtermAndIsNamed() throws Exception {
        for (boolean pidNamespace : andWithNamespaces(List.of(true), false)) {
            SandboxPolicy policy = SandboxPolicy.builder()
                    .timeout(SHORT)
                    .grace(LONG)
                    .pidNamespace(pidNamespace)
                    .build();

            Outcome outcome = launcher.run(policy, IDLE).outcome();

            assertThat(outcome.limit()).hasValue(Limit.TIMEOUT);
            assertThat(outcome.signal()).hasValue(SIGTERM);
            assertThat(outcome.killed()).isFalse();
            assertThat(outcome.usage().wallTime()).isGreaterThanOrEqualTo(SHORT);
        }
    }

    @Test
    public void aCommandThatExitsCleanlyOnTheSigtermStillTimedOut() throws Exception {
        SandboxPolicy policy =
                SandboxPolicy.builder().timeout(afterTrap).grace(LONG).build();

        RunResult result = launcher.run(policy, readyAfter("trap 'sleep 0.1; echo saved; exit 0' TERM"));

        assertThat(result.stdoutText()).isEqualTo("ready\nsaved\n");
        assertThat(result.outcome().exitCode()).hasValue(0);
        assertThat(result.outcome().limit()).hasValue(Limit.TIMEOUT);
        assertThat(result.outcome().succeeded()).isFalse();
    }

    @Test
    public void afterOneSigtermAndTheGracePeriodEverythingIsKilled() throws Exception {
        SandboxPolicy policy =
                SandboxPolicy.builder().timeout(afterTrap).grace(afterTrap).build();
        SandboxProcess sandbox = ready(launcher.start(policy, readyAfter("trap 'echo term' TERM; setsid sleep 300 &")));
        List<Long> programs = Pids.below(sandbox.pid());

        Outcome outcome = endOf(sandbox);

        assertThat(sandbox.inputReader().lines()).containsExactly("term");
        assertThat(outcome.limit()).hasValue(Limit.TIMEOUT);
        assertThat(outcome.signal()).hasValue(SIGKILL);
        assertThat(outcome.killed()).isFalse();
        assertThat(outcome.usage().wallTime()).isGreaterThanOrEqualTo(afterTrap.multipliedBy(2));
        assertThat(programs).noneMatch(Pids::isRunning);
    }

    @Test
    public void aRunWithinItsLimitsNamesNone() throws Exception {
        for (Duration limit : List.of(LONG, Duration.ofDays(292 * 365))) {
            SandboxPolicy policy = SandboxPolicy.builder()
                    .timeout(limit)
                    .grace(limit)
                    .cpuTime(limit)
                    .memory(Long.MAX_VALUE)
                    .build();

            assertThat(launcher.run(policy, Command.of("sleep", "0.05"))
                            .outcome()
                            .succeeded())
                    .isTrue();
        }
    }

    @Test
    public void aTimeoutTooShortToMeasureIsStillATimeout() throws Exception {
        SandboxPolicy policy =
                SandboxPolicy.builder().timeout(Duration.ofNanos(1)).build();

        assertThat(launcher.run(policy, IDLE).outcome().limit()).hasValue(Limit.TIMEOUT);
    }

    @Test
    public void theTighterOfThePolicysAndTheCommandsTimeoutApplies() throws Exception {
        for (List<Duration> limits : List.of(List.of(LONG, SHORT), List.of(SHORT, LONG))) {
            SandboxPolicy policy =
                    SandboxPolicy.builder().timeout(limits.get(0)).build();
            Command command = IDLE.toBuilder().timeout(limits.get(1)).build();

            assertThat(launcher.run(policy, command).outcome().limit()).hasValue(Limit.TIMEOUT);
            assertThat(closing(launcher.prepare(policy, 1))
                            .run(command)
                            .outcome()
                            .limit())
                    .hasValue(Limit.TIMEOUT);
        }
    }

    @Test
    public void aFurtherCommandsTimeoutEndsItsGroupAlone() throws Exception {
        SandboxProcess sandbox =
                closing(launcher.open(SandboxPolicy.builder().grace(SHORT).build()));

        Outcome obliging = sandbox.run(IDLE.toBuilder().timeout(SHORT).build()).outcome();
        Outcome stubborn = sandbox.run(readyAfter("trap '' TERM").toBuilder()
                        .timeout(afterTrap)
                        .build())
                .outcome();

        assertThat(obliging.limit()).hasValue(Limit.TIMEOUT);
        assertThat(obliging.signal()).hasValue(SIGTERM);
        assertThat(stubborn.limit()).hasValue(Limit.TIMEOUT);
        assertThat(stubborn.signal()).hasValue(SIGKILL);
        assertThat(stubborn.usage().wallTime()).isGreaterThanOrEqualTo(afterTrap.plus(SHORT));
        eventually(() -> assertThat(Pids.below(sandbox.pid())).isEmpty());
        assertThat(sandbox.run(TRUE).outcome().succeeded()).isTrue();
    }

    @Test
    public void alsoThoseOfItsGroupThatOutliveIt() throws Exception {
        SandboxProcess sandbox = closing(launcher.open(DEFAULTS));

        RunResult result = sandbox.run(sh("(trap '' TERM; echo deaf; exec sleep 300) & wait")
                .timeout(afterTrap)
                .build());

        assertThat(result.stdoutText()).isEqualTo("deaf\n");
        assertThat(result.outcome().signal()).hasValue(SIGTERM);
        eventually(() -> assertThat(Pids.below(sandbox.pid())).isEmpty());
    }

    @Test
    public void aFurtherCommandLearnsOfTheSandboxsTimeout() throws Exception {
        SandboxPolicy policy =
                SandboxPolicy.builder().timeout(afterTrap.multipliedBy(2)).build();

        Outcome killed = closing(launcher.start(policy, IDLE)).run(IDLE).outcome();
        Outcome obliging = closing(launcher.open(policy))
                .run(readyAfter("trap 'exit 0' TERM"))
                .outcome();

        assertThat(killed.limit()).hasValue(Limit.TIMEOUT);
        assertThat(killed.killed()).isFalse();
        assertThat(obliging.limit()).hasValue(Limit.TIMEOUT);
        assertThat(obliging.exitCode()).hasValue(0);
    }

    @Test
    public void aLoopEndsAtItsCpuTime() throws Exception {
        assertEndsAtCpuTime(SPIN);
    }

    @Test
    public void theCpuTimeOfAllProcessesCountsTogether() throws Exception {
        assertEndsAtCpuTime("for i in $(seq 16); do setsid sh -c '" + SPIN + "' & done; wait");
    }

    @Test
    public void theCpuTimeOfChildrenThatEndedCounts() throws Exception {
        assertEndsAtCpuTime("while :; do head -c 2M /dev/zero | sha256sum; done");
    }

    @Test
    public void theCpuTimeOfOrphansThatEndedCounts() throws Exception {
        assertEndsAtCpuTime("while :; do (head -c 2M /dev/zero | sha256sum &) | read sum; done");
    }

    @Test
    public void sleepingUsesNoCpuTime() throws Exception {
        Duration limit = Run.scaled(SHORT);
        SandboxPolicy policy = SandboxPolicy.builder()
                .cpuTime(limit)
                .timeout(limit.multipliedBy(3))
                .build();

        assertThat(launcher.run(policy, IDLE).outcome().limit()).hasValue(Limit.TIMEOUT);
    }

    @Test
    public void aFurtherCommandSpendsTheSandboxsCpuTimeAndLearnsOfTheLimit() throws Exception {
        SandboxProcess sandbox =
                closing(launcher.open(SandboxPolicy.builder().cpuTime(SHORT).build()));

        Outcome further = sandbox.run(sh(SPIN).build()).outcome();

        assertThat(endOf(sandbox).limit()).hasValue(Limit.CPU_TIME);
        assertThat(further.limit()).hasValue(Limit.CPU_TIME);
    }

    private void assertEndsAtCpuTime(String script) throws Exception {
        Duration limit = Duration.ofMillis(300);

        Outcome outcome = endOf(closing(launcher.start(
                SandboxPolicy.builder().cpuTime(limit).build(),
                sh(script).stdout(Redirect.discard()).build())));

        assertThat(outcome.limit()).hasValue(Limit.CPU_TIME);
        assertThat(outcome.signal()).hasValue(SIGKILL);
        assertThat(outcome.killed()).isFalse();
        assertThat(outcome.usage().cpuTime().orElseThrow()).isBetween(limit, Run.scaled(limit.multipliedBy(5)));
    }
}
