package cage.itest.contract.security;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Command;
import cage.api.Limit;
import cage.api.Outcome;
import cage.api.SandboxPolicy;
import cage.api.SyscallGroup;
import cage.itest.harness.ContractBase;
import cage.itest.harness.NeedsNamespaces;
import java.time.Duration;
import java.util.OptionalInt;
import org.junit.Test;

/** Programs that try to make the init see what is not so, or keep it busy. */
public class MisleadingProgramContract extends ContractBase {
    private static final String PYTHON = "/usr/bin/python3";

    @Test
    @NeedsNamespaces("Landlock isolation allows no group of system calls")
    public void aTracedStopIsNoExit() throws Exception {
        assumeProgram(PYTHON);
        SandboxPolicy policy = SandboxPolicy.builder()
                .allowSyscalls(SyscallGroup.DEBUG)
                .timeout(Duration.ofSeconds(3))
                .grace(Duration.ofMillis(50))
                .build();
        String traceMe =
                "import ctypes, os; assert ctypes.CDLL(None).ptrace(0, 0, 0, 0) == 0; os.kill(os.getpid(), 10)";

        Outcome outcome =
                launcher.run(policy, Command.of(PYTHON, "-c", traceMe)).outcome();

        assertThat(outcome.limit()).contains(Limit.TIMEOUT);
        assertThat(outcome.signal()).isNotEqualTo(OptionalInt.of(127));
    }

    @Test
    public void veryManyDescriptorsCountAsMemory() throws Exception {
        assumeProgram(PYTHON);
        SandboxPolicy policy = SandboxPolicy.builder().memory(64L << 20).build();
        String hold = "import os, subprocess, sys; fds = [os.dup(0) for _ in range(900)]\n"
                + "for p in [subprocess.Popen(['sleep', sys.argv[2]], pass_fds=fds) for _ in range(int(sys.argv[1]))]: p.wait()";

        assertThat(launcher.run(policy, Command.of(PYTHON, "-c", hold, "3", "0.3"))
                        .outcome()
                        .succeeded())
                .isTrue();
        assertThat(launcher.run(policy, Command.of(PYTHON, "-c", hold, "30", "20"))
                        .outcome()
                        .limit())
                .contains(Limit.MEMORY);
    }
}
