package cage.itest.contract.names;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.Command;
import cage.api.NameInUseException;
import cage.api.Redirect;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.itest.control.ControlBase;
import cage.itest.control.Pids;
import cage.itest.harness.Run;
import cage.itest.model.Caller;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.Test;

/** One sandbox at a time has a name. */
public class NameCollisionContract extends ControlBase {
    @Test
    public void theLoserLearnsWhoHoldsTheName() throws Exception {
        SandboxProcess owner = idle(uniqueName());

        assertThatExceptionOfType(NameInUseException.class)
                .isThrownBy(() -> idle(owner.name()))
                .withMessageContainingAll(owner.name(), Long.toString(owner.pid()))
                .satisfies(taken -> assertThat(taken.name()).isEqualTo(owner.name()));
    }

    @Test
    public void theLoserRunsNothingAndLeavesNoProcessAndTheOwnerIsUntouched() throws Exception {
        String name = uniqueName();
        SandboxPolicy policy = sharingScratch().build();
        SandboxProcess owner = closing(launcher.start(name, policy, Command.of("cat")));
        Command touch = Command.of("touch", "ran");
        List<ThrowingCallable> attempts = new ArrayList<>(List.of(
                () -> launcher.start(name, policy, touch),
                () -> launcher.run(name, policy, touch),
                () -> launcher.open(name, policy)));
        if (!Run.isLandlock()) {
            attempts.add(() ->
                    launcher.start(name, policy.toBuilder().pidNamespace(false).build(), touch));
        }

        for (ThrowingCallable attempt : attempts) {
            assertThatThrownBy(attempt).isInstanceOf(NameInUseException.class);
            assertThat(Pids.initsWith(scratch)).containsExactly(owner.pid());
        }

        assertThat(scratch).isEmptyDirectory();
        assertThat(directory().inspect(name).pid()).hasValue(owner.pid());
        owner.getOutputStream().close();
        assertThat(endOf(owner).succeeded()).isTrue();
        launcher.run(name, policy, touch);
        assertThat(scratch.resolve("ran")).exists();
    }

    @Test
    public void theLoserDoesNotEmptyTheOwnersLog() throws Exception {
        String name = uniqueName();
        Path log = scratch.resolve("log");
        Command logging = sh("echo first; sleep 300").stdout(Redirect.to(log)).build();
        closing(launcher.start(name, DEFAULTS, logging));
        eventually(() -> assertThat(log).hasContent("first"));

        assertThatThrownBy(() -> launcher.start(name, DEFAULTS, logging)).isInstanceOf(NameInUseException.class);

        assertThat(log).hasContent("first");
    }

    @Test
    public void ofSixteenThreadsInTwoJvmsExactlyOneWins() throws Exception {
        List<Caller> racers = List.of(otherJvm(), jvmOnTheOtherBackend());
        for (Caller racer : racers) {
            racer.ask("tie");
            racer.ask("set", "rw", scratch.toString());
        }
        String name = uniqueName();

        for (int round = 0; round < 10; round++) {
            String marks = "round" + round;
            for (Caller racer : racers) {
                racer.send("race", name, "8", "echo ran >> " + scratch.resolve(marks) + "; sleep 300");
            }

            assertThat(List.of(racers.get(0).readLine(), racers.get(1).readLine()))
                    .containsExactlyInAnyOrder("0", "1");
            assertThat(Pids.initsWith(scratch))
                    .containsExactly(directory().inspect(name).pid().orElseThrow());
            eventually(() -> assertThat(scratch.resolve(marks)).hasContent("ran"));
            directory().kill(name);
        }
        for (Caller racer : racers) {
            eventually(() -> assertThat(Pids.below(racer.process().pid()))
                    .as("a helper at most")
                    .hasSizeLessThan(2));
        }
    }
}
