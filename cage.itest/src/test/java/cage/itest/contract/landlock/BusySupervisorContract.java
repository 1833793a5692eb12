package cage.itest.contract.landlock;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;
import static org.junit.Assume.assumeTrue;

import cage.api.Command;
import cage.api.Limit;
import cage.api.SandboxInfo;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.itest.harness.TimeLimit;
import cage.itest.model.HostProcess;
import java.time.Duration;
import java.util.List;
import org.junit.Test;

/** The supervisor counts forks and makes calls for the members, and none of that lets them exhaust or stall it. */
public class BusySupervisorContract extends GuardBase {
    private static final int DEFAULT_PROCESSES = 4096;

    @Test
    @TimeLimit(seconds = 180)
    public void theDefaultCapOnProcessesCountsZombies() throws Exception {
        assumeContainedPids();
        List<String> probe = probe("outlast", "zombies");
        assumeTrue(
                "this user may not have that many processes",
                outside(probe).rows().containsValue("none"));

        assertThat(inside(probe).rows())
                .containsOnly(
                        entry("zombies", Integer.toString(DEFAULT_PROCESSES - 1)),
                        entry("refusal", "EAGAIN"),
                        entry("afterwards", Answers.DONE));
    }

    @Test
    public void aSandboxCannotUseUpTheHostsTerminals() throws Exception {
        List<String> probe = probe("outlast", "terminals");

        assertThat(outside(probe).rows()).containsOnly(entry("terminals", "300"));
        assertThat(Integer.parseInt(inside(probe).rows().get("terminals"))).isBetween(256, 299);
    }

    @Test
    public void aTimeoutThatComesDuringTheLaunchEndsIt() throws Exception {
        SandboxPolicy policy =
                SandboxPolicy.builder().timeout(Duration.ofNanos(1000)).build();
        for (int i = 0; i < 10; i++) {
            assertThat(launcher.run(policy, IDLE).outcome().limit()).contains(Limit.TIMEOUT);
        }
    }

    @Test
    public void aFileThatTheSupervisorMakesUpCannotBeChanged() throws Exception {
        String script =
                "python3 -c 'import os; os.fchmod(os.open(\"$0\", os.O_RDONLY), 0)' 2>&-; test -r $0 && echo kept || echo closed";
        assumeProgram("python3");

        assertThat(output(DEFAULTS, script.replace("$0", "/etc/passwd"))).isEqualTo("kept");
        assertThat(output(DEFAULTS, "touch own; " + script.replace("$0", "own")))
                .isEqualTo("closed");
    }

    /** The kernel would close its memory and its descriptors to the supervisor. */
    @Test
    public void aProgramThatCannotBeReadDoesNotRun() throws Exception {
        String script = "cp /bin/true .; chmod 100 true; ./true 2>&-; echo $?; chmod 500 true; ./true; echo $?";

        assertThat(output(DEFAULTS, script).lines()).containsExactly("126", "0");
        assertThat(outputOf(plain(List.of("sh", "-c", script))).lines()).containsExactly("0", "0");
    }

    @Test
    public void membersThatAreBlockedStarvedOrStoppedDelayNoTimeout() throws Exception {
        List<String> probe = probe("outlast", "stall");
        SandboxProcess sandbox = ready(launcher.start(showing(probe, SandboxPolicy.builder()), Command.of(probe)));
        HostProcess supervisor = HostProcess.of(sandbox);
        eventually(() -> assertThat(supervisor.named("outlast"))
                .as("the probe, its nine children, and their two")
                .hasSize(12)
                .noneMatch(member -> member.state().equals("R") && !isStarved(member)));

        Command slow = IDLE.toBuilder().timeout(Duration.ofMillis(100)).build();
        assertThat(sandbox.run(slow).outcome().limit()).contains(Limit.TIMEOUT);
        assertThat(sandbox.run(sh("echo served >/tmp/f; cat /tmp/f").build()).stdoutText())
                .isEqualTo("served\n");
        assertThat(directory().inspect(sandbox.name()).state()).isEqualTo(SandboxInfo.State.RUNNING);

        List<HostProcess> members = supervisor.named("outlast");
        assertThat(members).as("still waiting").hasSize(12);
        sandbox.kill();
        assertThat(endOf(sandbox).killed()).isTrue();
        assertThat(members).noneMatch(HostProcess::isAlive);
    }

    private static boolean isStarved(HostProcess member) {
        String stat = member.file("stat");
        return stat.substring(stat.lastIndexOf(')') + 2).split(" ")[38].equals("5");
    }
}
