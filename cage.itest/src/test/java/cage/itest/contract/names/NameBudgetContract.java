package cage.itest.contract.names;

import static cage.itest.harness.TakesTurns.Commons.DESCRIPTORS;
import static org.assertj.core.api.Assertions.assertThat;

import cage.api.SandboxInfo;
import cage.api.SandboxProcess;
import cage.itest.control.ControlBase;
import cage.itest.harness.TakesTurns;
import cage.itest.harness.TimeLimit;
import cage.itest.model.Caller;
import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.Test;

/** Names use up nothing: neither lookups, nor signals, nor their number. */
public class NameBudgetContract extends ControlBase {
    @Test
    public void terminateByNameDeliversOneSigtermToTheCommand() throws Exception {
        SandboxProcess sandbox = ready(launcher.start(DEFAULTS, readyAfter("trap 'echo term' TERM")));

        directory().terminate(sandbox.name());

        assertThat(sandbox.inputReader().readLine()).isEqualTo("term");
        directory().kill(sandbox.name());
        assertThat(sandbox.inputReader().readLine()).isNull();
    }

    @Test
    @TimeLimit(seconds = 120)
    public void aSandboxTakesTenThousandSigtermsAndCanStillBeKilled() throws Exception {
        SandboxProcess sandbox = ready(launcher.start(DEFAULTS, readyAfter("trap '' TERM")));

        for (int i = 0; i < 10_000; i++) {
            directory().terminate(sandbox.name());
        }

        assertThat(directory().inspect(sandbox.name()).state()).isEqualTo(SandboxInfo.State.RUNNING);
        directory().kill(sandbox.name());
        assertThat(endOf(sandbox).killed()).isTrue();
    }

    @Test
    @TimeLimit(seconds = 120)
    @TakesTurns(DESCRIPTORS)
    public void aSupervisorWithFewDescriptorsAnswersAnyNumberOfLookups() throws Exception {
        String name = nameKilledAfterwards();
        Caller caller = withFewDescriptors();
        long pid = pidIn(caller.ask("start", name, "sleep 300"));
        assertThat(caller.exit()).isZero();

        for (int i = 0; i < 5_000; i++) {
            assertThat(directory().inspect(name).pid()).hasValue(pid);
        }

        assertThat(directory().inspect(name).command()).contains("sleep 300");
    }

    /** The kernel refuses to send a descriptor once the user has more in flight than the sender may have open. */
    @Test
    @TimeLimit(seconds = 120)
    @TakesTurns(DESCRIPTORS)
    public void twoHundredNamesOutliveCallersWithFewDescriptors() throws Exception {
        String prefix = uniqueName();
        List<String> names =
                IntStream.range(100, 300).mapToObj(i -> prefix + "-" + i).toList();
        names.forEach(this::killAfterwards);

        for (List<String> share : List.of(names.subList(0, 100), names.subList(100, 200))) {
            Caller caller = withFewDescriptors();
            for (String name : share) {
                assertThat(caller.ask("detach", name, "exec sleep 300")).isEqualTo("done");
            }
            assertThat(caller.exit()).isZero();
        }

        eventually(() -> assertThat(listed(prefix))
                .allMatch(info -> info.state().equals(SandboxInfo.State.RUNNING))
                .extracting(SandboxInfo::name)
                .isEqualTo(names));
        Caller operator = withFewDescriptors();
        assertThat(operator.ask("list", names.get(199))).isEqualTo("[running]");
        assertThat(operator.ask("exec-and-wait", names.get(0), "exit 4")).isEqualTo("exit 4");
    }

    private Caller withFewDescriptors() throws IOException {
        return otherJvm(assumeProgram("prlimit").toString(), "--nofile=96");
    }
}
