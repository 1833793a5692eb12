package cage.itest.contract.processmodel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.Assume.assumeTrue;

import cage.api.Command;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.itest.model.Footprint;
import cage.itest.model.HostProcess;
import cage.itest.model.ModelBase;
import java.nio.file.Files;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.junit.Before;
import org.junit.Test;

/** Running sandboxes and their handles outlive the helper. */
public class HelperDeathContract extends ModelBase {
    @Before
    public void needsAHelper() {
        assumeTrue("only the helper backend has a helper", backend.equals("helper"));
    }

    @Test
    public void streamsAndWaitsStillWork() throws Exception {
        for (SandboxPolicy policy : WITH_AND_WITHOUT_INIT) {
            SandboxProcess process =
                    start(policy.toBuilder().stopWithCaller(true).build(), sh("cat; exit 7"));
            CompletableFuture<Process> exit = process.onExit();

            killHelper();

            process.outputWriter().append("echoed\n").close();
            assertThat(process.getInputStream()).hasContent("echoed\n");
            assertThat(process.await()).hasToString("exit 7");
            assertThat(exit.get()).isSameAs(process);
            assertThat(HostProcess.holdsName(process.name())).isFalse();
        }
    }

    @Test
    public void terminateAndKillStillWork() throws Exception {
        for (SandboxPolicy policy : WITH_AND_WITHOUT_INIT) {
            SandboxProcess terminated = start(policy, Command.builder("sleep", "99"));
            SandboxProcess killed = start(policy, Command.builder("sleep", "99"));
            List<HostProcess> tree = HostProcess.of(killed).tree();

            killHelper();
            terminated.terminate();
            assertThat(terminated.await()).hasToString("signal 15");

            output(DEFAULTS, "true");
            killHelper();
            assertThat(killed.destroyForcibly().await()).hasToString("signal 9 (killed)");
            assertThat(tree).noneMatch(HostProcess::isAlive);
        }
    }

    @Test
    public void aRunInProgressReturnsItsResult() throws Exception {
        Future<String> run = aside(() -> output(
                sharingScratch().build(), "echo before; touch up; until test -e go; do sleep 0.02; done; echo after"));
        eventually(() -> assertThat(scratch.resolve("up")).exists());

        killHelper();
        Files.createFile(scratch.resolve("go"));

        assertThat(run.get()).isEqualTo("before\nafter");
    }

    @Test
    public void theNextLaunchGetsANewHelperAndNothingIsLeftOfTheOld() throws Exception {
        output(DEFAULTS, "true");
        long descriptors = Footprint.now().descriptors();

        for (int round = 0; round < 5; round++) {
            HostProcess old = killHelper();
            assertThat(output(DEFAULTS, "echo ran")).isEqualTo("ran");
            eventually(() -> assertThat(old.state()).isEmpty());
        }

        eventually(() -> assertThat(Footprint.now().descriptors()).isLessThanOrEqualTo(descriptors));
    }

    private static HostProcess killHelper() throws Exception {
        HostProcess helper = awaitNamed(HostProcess.jvm(), "cage-helper", 1).get(0);
        helper.signal("KILL");
        awaitEnd(helper);
        return helper;
    }
}
