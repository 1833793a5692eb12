package cage.itest.contract.processmodel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.Assume.assumeTrue;

import cage.api.Command;
import cage.api.Outcome;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.itest.harness.Probes;
import cage.itest.harness.Run;
import cage.itest.model.Caller;
import cage.itest.model.HostProcess;
import cage.itest.model.ModelBase;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.Test;

/** Terminating, killing, stopping and closing a sandbox through its handle. */
public class EndingContract extends ModelBase {
    @Test
    public void terminateEndsACommandThatDoesNotCatchIt() throws Exception {
        for (SandboxPolicy policy : WITH_AND_WITHOUT_INIT) {
            SandboxProcess process = start(policy, Command.builder("sleep", "99"));

            process.terminate();

            assertThat(process.await()).hasToString("signal 15");
        }
    }

    @Test
    public void eachTerminateIsOneSigtermForTheCommandAlone() throws Exception {
        Files.copy(Probes.compile("print-signals"), scratch.resolve("print-signals"));
        SandboxProcess process = startUp(sharingScratch().build(), "sleep 99 & exec ./print-signals");
        HostProcess background = awaitNamed(HostProcess.of(process), "sleep", 1).get(0);

        for (Runnable way : List.<Runnable>of(process::terminate, process::destroy, process.killHandle()::terminate)) {
            way.run();
            assertThat(process.inputReader().readLine()).isEqualTo("TERM");
        }

        assertThat(process.await(Duration.ofMillis(100))).isEmpty();
        assertThat(background.isAlive()).isTrue();
        process.kill();
        assertThat(process.inputReader().readLine()).isNull();
    }

    @Test
    public void aCommandCanTrapTerminateAndChooseItsExitCode() throws Exception {
        SandboxProcess process = startUp(DEFAULTS, "trap 'echo saved; exit 3' INT TERM; echo up; sleep 30 & wait");

        assertThat(process.stop(Duration.ofMinutes(5))).hasToString("exit 3");
        assertThat(process.inputReader().lines()).containsExactly("saved");
    }

    @Test
    public void stopKillsWhatOutlastsTheGracePeriod() throws Exception {
        SandboxProcess process = startUp(DEFAULTS, "trap '' TERM; echo up; sleep 99");

        assertThat(process.stop(Duration.ofMillis(50))).hasToString("signal 9 (killed)");
    }

    @Test
    public void nothingSurvivesAKillEvenWhileStopped() throws Exception {
        SandboxProcess process = startUp(STOPPABLE, "setsid sleep 99 & (sleep 99 &); echo up; wait");
        awaitNamed(HostProcess.of(process), "sleep", 2);
        List<HostProcess> tree = HostProcess.of(process).tree();
        for (HostProcess member : tree) {
            member.signal("STOP");
        }
        eventually(() -> assertThat(tree).allMatch(HostProcess::isStopped));

        aside(Executors.callable(process.killHandle()::kill));

        assertThat(process.await()).hasToString("signal 9 (killed)");
        assertThat(tree).noneMatch(HostProcess::isAlive);
    }

    @Test
    public void nothingSurvivesAKillRightAfterTheStart() throws Exception {
        String marker = uniqueName();
        for (int round = 0; round < 30; round++) {
            SandboxProcess process = start(DEFAULTS, sh("(sleep 99; true) & (sleep 99; true) & wait # " + marker));

            assertThat(process.destroyForcibly().await()).hasToString("signal 9 (killed)");
            assertThat(HostProcess.all(found -> found.file("cmdline").contains(marker)))
                    .isEmpty();
        }
    }

    @Test
    public void aSupervisorKilledFromOutsideCountsAsKilled() throws Exception {
        SandboxProcess process = start(DEFAULTS, sh("sleep 99"));

        HostProcess.of(process).signal("KILL");

        assertThat(process.await()).hasToString("signal 9 (killed)");
    }

    @Test
    public void outputWrittenBeforeAKillCanBeRead() throws Exception {
        SandboxProcess process = start(DEFAULTS, sh("echo out; echo err >&2; exec sleep 99"));
        awaitNamed(HostProcess.of(process), "sleep", 1);

        process.destroyForcibly().await();

        assertThat(process.getInputStream()).hasContent("out\n");
        assertThat(process.getErrorStream()).hasContent("err\n");
    }

    @Test
    public void aKillEndsABlockedReadABlockedWriteAndTheExitFuture() throws Exception {
        SandboxProcess process = start(DEFAULTS, sh("sleep 9999 & wait"));
        Future<byte[]> read = aside(process.getInputStream()::readAllBytes);
        Future<?> write = aside(() -> {
            process.getOutputStream().write(new byte[8 << 20]);
            return null;
        });
        CompletableFuture<Process> exit = process.onExit();
        awaitNamed(HostProcess.of(process), "sleep", 1);

        process.destroyForcibly();

        assertThat(read.get()).isEmpty();
        assertThatThrownBy(write::get).hasCauseInstanceOf(IOException.class);
        assertThat(exit.get().exitValue()).isEqualTo(137);
    }

    @Test
    public void afterTheEndSignalsDoNothing() throws Exception {
        SandboxProcess process = start(DEFAULTS, sh("exit 4"));
        Outcome outcome = process.await();
        process.close();
        SandboxProcess next = start(DEFAULTS, Command.builder("cat"));

        process.terminate();
        process.kill();
        process.killHandle().kill();

        assertThat(process.stop(Duration.ZERO)).isEqualTo(outcome).hasToString("exit 4");
        next.getOutputStream().close();
        assertThat(next.await()).hasToString("exit 0");
    }

    @Test
    public void closeKillsWaitsAndClosesTheStreamsWhileOthersUseThem() throws Exception {
        SandboxProcess process = startUp(DEFAULTS, "trap '' TERM; sleep 99 & echo up; wait");
        List<HostProcess> programs = HostProcess.of(process).children().get(0).tree();
        Future<?> read = aside(() -> catchThrowable(process.getErrorStream()::readAllBytes));
        Future<?> write =
                aside(() -> catchThrowable(() -> process.getOutputStream().write(new byte[8 << 20])));

        process.close();

        assertThat(programs).hasSize(2).noneMatch(HostProcess::isAlive);
        assertThat(HostProcess.holdsName(process.name())).isFalse();
        assertThat(process.outcome().orElseThrow().killed()).isTrue();
        read.get();
        assertThat(write.get()).isInstanceOf(IOException.class);
        assertThatThrownBy(process.getInputStream()::read).isInstanceOf(IOException.class);
    }

    @Test
    public void aKillNeverHitsAProcessThatTookOverThePid() throws Exception {
        assertAKillSparesTheNextOwnerOfThePid(false);
    }

    @Test
    public void aNewHelperDoesNotKillAProcessThatTookOverThePid() throws Exception {
        assumeTrue("only the helper backend has a helper", backend.equals("helper"));
        assertAKillSparesTheNextOwnerOfThePid(true);
    }

    /** The JVM is stopped while the pid changes hands, so its request to kill races with its noticing the end. */
    private void assertAKillSparesTheNextOwnerOfThePid(boolean helperDies) throws Exception {
        onHost("mkfifo pid");
        String script = """
                exec 3<&0
                "$@" <&3 &
                read pid <pid
                while test -e /proc/$pid; do sleep 0.01; done
                echo $((pid - 1)) >/proc/sys/kernel/ns_last_pid
                tail -f /dev/null &
                echo $!
                wait
                """;
        Caller caller = caller(unshared(script, "--pid", "--fork", "--kill-child", "--mount-proc"), List.of());
        HostProcess outermost = HostProcess.of(caller.process());
        HostProcess jvm = caller.jvm();
        // With jnr an init is this JVM's child here, and keeps its pid. A command that is the supervisor does not,
        // nor does a warden's child.
        boolean withInit = backend.equals("helper") || Run.isLandlock();
        String pid = caller.ask("start", withInit ? "" : "no-pid-namespace", "sleep", "99");
        HostProcess command = outermost.named("sleep").get(0);
        List<HostProcess> victims = new ArrayList<>(helperDies ? outermost.named("cage-helper") : List.of());
        victims.add(withInit ? command.parent() : command);

        jvm.signal("STOP");
        for (HostProcess victim : victims) {
            victim.signal("KILL");
        }
        Files.writeString(scratch.resolve("pid"), pid + "\n");
        assertThat(caller.readLine()).as("the pid of the bystander").isEqualTo(pid);
        HostProcess bystander = awaitNamed(outermost, "tail", 1).get(0);
        caller.send("kill", "");
        jvm.signal("CONT");

        assertThat(caller.readLine()).startsWith(withInit ? "signal 9 (killed)" : "signal 9");
        assertThat(caller.run("", "echo ran")).isEqualTo("exit 0: ran");
        assertThat(bystander.isAlive()).isTrue();
    }
}
