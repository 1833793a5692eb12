package cage.itest.contract.systemcalls;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.Assume.assumeTrue;

import cage.api.Command;
import cage.api.CommandNotExecutableException;
import cage.api.RunResult;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.api.SyscallGroup;
import cage.api.Terminal;
import cage.itest.contract.security.ConfinementBase;
import cage.itest.harness.NeedsNamespaces;
import cage.itest.harness.Probes;
import cage.itest.harness.Run;
import java.nio.file.Path;
import java.util.List;
import org.junit.Test;

/** The seccomp filter, on the real kernel. */
public class SyscallFilterContract extends ConfinementBase {
    private static final int SIGSYS = 31;

    @Test
    public void noCallMakesANamespaceOrAMount() throws Exception {
        for (String way : List.of("call unshare", "call clone", "call mount")) {
            assertThat(inside(policy(), way)).as(way).isEqualTo("EPERM");
            assertOpenedBy(SyscallGroup.NAMESPACES, way, DONE);
        }
    }

    @Test
    @NeedsNamespaces("Landlock isolation allows no group of system calls")
    public void theNamespacesGroupLetsAProgramMakeItsOwnSandbox() throws Exception {
        assumeProgram("unshare");
        String script =
                "unshare -Urm sh -c 'mount -t tmpfs none /tmp && touch /tmp/f && id -u; mount -o remount,rw /usr;"
                        + " test -w /usr || echo read-only'";
        RunResult result =
                launcher.run(policy().allowSyscalls(SyscallGroup.NAMESPACES).build(), Command.of("sh", "-c", script));

        assertThat(result.stdoutText()).as(result.stderrText()).isEqualTo("0\nread-only\n");
    }

    @Test
    @NeedsNamespaces("Landlock isolation allows no group of system calls")
    public void evenThenThereIsNoCgroupNamespace() throws Exception {
        assertDenied(policy().allowSyscalls(SyscallGroup.NAMESPACES), "call unshare-cgroup", "EPERM");
    }

    @Test
    public void clone3LooksAbsentSoThatThreadsStart() throws Exception {
        assertThat(inside(policy(), "call thread")).isEqualTo(DONE);
        assertThat(inside(policy().denySyscalls("clone3"), "call thread")).isEqualTo(DONE);
        assertDenied(policy(), "call clone3", "ENOSYS");
    }

    @Test
    public void noCallWaitsWithThePipesLockThatTheInitNeeds() throws Exception {
        for (String call : List.of("call splice", "call sendfile")) {
            assertDenied(policy(), call + " socket", "EINVAL");
            assertThat(inside(policy(), call + " file")).as(call).isEqualTo(DONE);
        }
    }

    @Test
    public void noLeaseDelaysOtherSandboxes() throws Exception {
        assertDenied(policy(), "call lease", "EACCES");
    }

    @Test
    public void bpfIsDenied() throws Exception {
        assertDenied(policy(), "call bpf", "EPERM");
    }

    @Test
    public void ioUringIsDenied() throws Exception {
        assertDenied(policy(), "call io_uring", "ENOSYS");
    }

    @Test
    public void keyringsAreDenied() throws Exception {
        assertDenied(policy(), "call keyctl", "EPERM");
        assertDenied(policy(), "call add_key", "EPERM");
    }

    @Test
    public void userfaultfdIsDenied() throws Exception {
        assertDenied(policy(), "call userfaultfd", "EPERM");
    }

    @Test
    public void performanceCountersNeedTheirGroup() throws Exception {
        assertThat(inside(policy(), "call perf")).isEqualTo("EPERM");
        // Where the host's setting refuses them, it does so with another error.
        assertOpenedBy(SyscallGroup.PERF, "call perf", DONE, "EACCES");
    }

    @Test
    public void tracingNeedsItsGroup() throws Exception {
        for (String way : List.of("process trace", "process read-memory", "process take-descriptor")) {
            assertThat(inside(policy(), way)).as(way).isEqualTo("EPERM");
            assertOpenedBy(SyscallGroup.DEBUG, way, DONE);
        }
    }

    @Test
    public void noVsockCanBeMade() throws Exception {
        assertDenied(policy(), "call socket 40,1,0", "EAFNOSUPPORT");
    }

    @Test
    public void commonSocketsWorkAndRareProtocolsDoNot() throws Exception {
        for (String local : List.of("1,1,0", "1,5,0")) {
            assertThat(inside(policy(), "call socket " + local)).as(local).isEqualTo(DONE);
        }
        for (String common : List.of("2,1,0", "2,1,6", "2,2,17", "16,3,0")) {
            assertThat(inside(policy(), "call socket " + common))
                    .as(common)
                    .isEqualTo(Run.isLandlock() ? "EAFNOSUPPORT" : DONE);
        }
        assertDenied(policy(), "call socket 16,3,15", "EPROTONOSUPPORT");
    }

    @Test
    public void aCallThatTheTableLacksGetsEnosys() throws Exception {
        for (String number : List.of("400", "1000", "-1")) {
            assertThat(inside(policy(), "call number " + number)).isEqualTo("ENOSYS");
        }
    }

    @Test
    public void noOtherCallingConventionGetsAround() throws Exception {
        assumeTrue("needs x86-64", X86);
        assertThat(outside("call x32")).isIn(DONE, "ENOSYS");
        assertThat(run(policy(), "call x32").outcome().signal()).hasValue(SIGSYS);
        assumeTheHostAllows("call i386");
        assertThat(run(policy(), "call i386").outcome().signal()).hasValue(SIGSYS);
    }

    @Test
    public void a32BitCommandIsRefusedInWords() throws Exception {
        assumeTrue("needs x86-64", X86);
        Path program = Probes.compile("exit-i386", "-m32", "-nostdlib", "-static");
        SandboxPolicy policy = policy().readOnly(program).build();

        assertThatThrownBy(() -> launcher.run(policy, Command.of(program.toString())))
                .isInstanceOf(CommandNotExecutableException.class)
                .hasMessageContainingAll(program.toString(), "32-bit");
        assumeTheHostAllows("call i386");
        assertThat(spawn(new ProcessBuilder(program.toString())).waitFor()).isEqualTo(32);
    }

    @Test
    public void aPolicyDeniesFurtherCallsByName() throws Exception {
        SandboxPolicy open = inScratch().build();
        SandboxPolicy strict = open.toBuilder().denySyscalls("mkdir", "mkdirat").build();

        launcher.run(open, Command.of("mkdir", "control"));
        launcher.run(strict, Command.of("mkdir", "denied"));
        try (SandboxProcess sandbox = launcher.open(strict)) {
            sandbox.run(Command.of("sh", "-c", "touch further; mkdir denied"));
        }

        assertThat(scratch.toFile().list()).containsExactlyInAnyOrder("control", "further");
    }

    @Test
    public void aDenialWinsOverAGroupAndDoesNotBindTheInit() throws Exception {
        SandboxPolicy.Builder policy =
                policy().denySyscalls("unshare", "clone", "kill", "ppoll", "wait4", "waitid", "sendmsg");
        if (!Run.isLandlock()) {
            policy.allowSyscalls(SyscallGroup.NAMESPACES);
        }

        assertThat(inside(policy, "call unshare")).isEqualTo("EPERM");
    }

    @Test
    public void aNameThatIsNoCallFailsTheLaunch() {
        SandboxPolicy policy = inScratch().denySyscalls("mkdri").build();

        assertThatThrownBy(() -> launcher.run(policy, Command.of("touch", "ran")))
                .isInstanceOf(SandboxException.class)
                .hasMessageContaining("mkdri");
        assertThat(scratch).isEmptyDirectory();
    }

    @Test
    public void aShellStillHasJobControl() throws Exception {
        String script = "set -m; sleep 30 & kill -STOP %1; wait %1; bg; kill %1; wait -f %1; echo status $?";
        Command shell = Command.builder("bash", "-c", script)
                .terminal(Terminal.of(80, 24))
                .build();

        assertThat(launcher.run(SandboxPolicy.defaults(), shell).stdoutText()).contains("status 143");
    }

    private void assertDenied(SandboxPolicy.Builder policy, String words, String error) throws Exception {
        assertThat(inside(policy, words)).as(words).isEqualTo(error);
        assumeTheHostAllows(words);
    }

    /** Landlock isolation refuses every group, so there the control runs outside. */
    private void assertOpenedBy(SyscallGroup group, String words, String... answers) throws Exception {
        if (Run.isLandlock()) {
            assertThatThrownBy(() -> run(policy().allowSyscalls(group), words))
                    .hasMessageStartingWith("landlock isolation cannot enforce ");
            assertThat(outside(words)).as(words).isIn(List.of(answers));
        } else {
            assertThat(inside(policy().allowSyscalls(group), words)).as(words).isIn(List.of(answers));
        }
    }
}
