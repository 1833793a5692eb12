package cage.itest.contract.operations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.Command;
import cage.api.CommandNotFoundException;
import cage.api.Load;
import cage.api.NoCapacityException;
import cage.api.RunResult;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.api.SandboxPool;
import cage.api.SandboxProcess;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.Before;
import org.junit.Test;

/** Launches past the ceiling's caps. */
public class AdmissionContract extends CeilingBase {
    private static final Load NONE = Load.of(0, 0, 0);

    /** This also finds a seat that any earlier test's launch has lost. */
    @Before
    public void nothingIsLive() throws InterruptedException {
        eventually(() -> assertThat(launcher.load()).isEqualTo(NONE));
    }

    /** The commands themselves are the witnesses: each appends its start and its end to one file. */
    @Test
    public void tenTimesTheCapInABurstLosesNoJobAndNeverPassesIt() throws Exception {
        Path log = handOver(Files.createFile(scratch.resolve("log")));
        SandboxPolicy policy = SandboxPolicy.builder().writable(log).build();
        // None ends before three have started, so the cap is reached as well.
        Command job =
                sh("echo 1 >> $0; until [ $(grep -c ^1 $0) -ge 3 ]; do sleep 0.01; done; sleep 0.02; echo -1 >> $0"
                                .replace("$0", log.toString()))
                        .build();
        ceiling("max-sandboxes = 3", "rw = 'log'");
        SandboxPool pool = closing(launcher.prepare(policy, 2));
        AtomicInteger next = new AtomicInteger();

        List<Integer> exits = atOnce(30, () -> switch (next.getAndIncrement() % 3) {
            case 0 -> launcher.run(policy, job).outcome().exitValue();
            case 1 -> pool.run(job).outcome().exitValue();
            default -> closing(launcher.start(policy, job)).waitFor();
        });

        assertThat(exits).hasSize(30).containsOnly(0);
        int live = 0;
        int peak = 0;
        for (String step : Files.readAllLines(log)) {
            live += Integer.parseInt(step);
            peak = Math.max(peak, live);
        }
        assertThat(peak).isEqualTo(3);
        assertThat(launcher.load()).isEqualTo(NONE);
    }

    @Test
    public void theSumOfMemoryLimitsIsCappedAndASandboxFromBeforeCounts() throws Exception {
        SandboxProcess earlier =
                closing(launcher.start(SandboxPolicy.builder().memory(200 * MIB).build(), IDLE));
        ceiling("memory = '200M'", "total-memory = '300M'");
        assertThat(launcher.run(DEFAULTS, TRUE.toBuilder().memory(100 * MIB).build())
                        .outcome()
                        .succeeded())
                .isTrue();

        Future<RunResult> waiting = aside(() -> launcher.run(DEFAULTS, TRUE));
        eventually(() -> assertThat(launcher.load()).isEqualTo(Load.of(1, 200 * MIB, 1)));
        earlier.kill();

        assertThat(waiting.get().outcome().succeeded()).isTrue();
    }

    @Test
    public void aWaitEndsAtItsDeadlineAtAnInterruptAndWhenTheCeilingComesToRefuseIt() throws Exception {
        ceiling("max-sandboxes = 1", "queue-timeout = '20ms'");
        assertThatThrownBy(() -> launcher.start(DEFAULTS, Command.of("missing")))
                .isInstanceOf(CommandNotFoundException.class);
        idle(uniqueName());
        assertRefusedFor("queue-timeout", () -> launcher.run(DEFAULTS, TRUE)).isInstanceOf(NoCapacityException.class);

        ceiling("max-sandboxes = 1");
        Thread.currentThread().interrupt();
        assertThatThrownBy(() -> launcher.start(DEFAULTS, TRUE)).isExactlyInstanceOf(SandboxException.class);
        assertThat(Thread.interrupted()).isTrue();
        Thread caller = Thread.currentThread();
        aside(() -> {
            eventually(() -> assertThat(launcher.load().queued()).isOne());
            caller.interrupt();
            return null;
        });
        assertThatThrownBy(() -> launcher.run(DEFAULTS, TRUE)).isInstanceOf(InterruptedException.class);

        Future<RunResult> waiting =
                aside(() -> launcher.run(SandboxPolicy.builder().openFiles(99).build(), TRUE));
        eventually(() -> assertThat(launcher.load().queued()).isOne());
        ceiling("max-sandboxes = 1", "open-files = 98");
        assertThatThrownBy(waiting::get).hasMessageContaining("refuses open-files 99");
        assertThat(launcher.load()).isEqualTo(Load.of(1, 0, 0));
    }

    @Test
    public void allPoolsTogetherKeepNoMoreWaitingThanThereAreSeats() throws Exception {
        ceiling("max-sandboxes = 3");

        SandboxPool first = closing(launcher.prepare(DEFAULTS, 2));
        SandboxPool second = closing(launcher.prepare(DEFAULTS, 2));
        assertThat(List.of(first.waiting(), second.waiting())).containsExactly(2, 1);

        first.close();
        second.run(TRUE);
        eventually(() -> assertThat(second.waiting()).isEqualTo(2));
    }

    @Test
    public void aDetachedSandboxKeepsItsSeatUntilItEnds() throws Exception {
        ceiling("max-sandboxes = 1");
        String name = nameKilledAfterwards();
        launcher.start(name, DEFAULTS, IDLE).detach();

        Future<RunResult> waiting = aside(() -> launcher.run(DEFAULTS, TRUE));
        eventually(() -> assertThat(launcher.load()).isEqualTo(Load.of(1, 0, 1)));
        directory().kill(name);

        assertThat(waiting.get().outcome().succeeded()).isTrue();
    }

    /** No step can end before its reader has started, so steps that waited one by one would block each other. */
    @Test
    public void aPipelineWaitsForAllItsSeatsAtOnce() throws Exception {
        ceiling("max-sandboxes = 2");
        List<Command> steps = List.of(Command.of("head", "-c", "1000000", "/dev/zero"), Command.of("wc", "-c"));

        assertThat(atOnce(4, () -> {
                    List<SandboxProcess> started = launcher.startPipeline(DEFAULTS, steps);
                    started.forEach(this::closing);
                    return started.get(1).inputReader().readLine();
                }))
                .containsOnly("1000000");

        assertRefusedFor("max-sandboxes", () -> launcher.startPipeline(DEFAULTS, List.of(TRUE, TRUE, TRUE)));
        assertThatThrownBy(() -> launcher.startPipeline(DEFAULTS, List.of(Command.of("missing"), TRUE)))
                .isInstanceOf(CommandNotFoundException.class);
        eventually(() -> assertThat(launcher.load()).isEqualTo(NONE));
    }
}
