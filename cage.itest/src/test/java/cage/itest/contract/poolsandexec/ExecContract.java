package cage.itest.contract.poolsandexec;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.Command;
import cage.api.CommandNotExecutableException;
import cage.api.CommandNotFoundException;
import cage.api.Network;
import cage.api.Redirect;
import cage.api.RunResult;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.api.SyscallGroup;
import cage.itest.control.ControlBase;
import cage.itest.control.Operator;
import cage.itest.control.Pids;
import cage.itest.harness.ChildJvm;
import cage.itest.harness.NeedsNamespaces;
import cage.itest.harness.Run;
import cage.itest.model.Caller;
import cage.itest.model.HostProcess;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.Test;

/** A further command is one more program of the sandbox, confined like the first. */
public class ExecContract extends ControlBase {
    private static final String CONFINEMENT = """
            id; hostname; umask; pwd
            readlink /proc/self/ns/*
            grep -E '^(Uid|Gid|Groups|Cap|NoNewPrivs|Seccomp|Sig[BI])' /proc/self/status
            cat /proc/self/limits /proc/self/mountinfo /proc/self/cgroup /proc/self/oom_score_adj
            env | sort
            ls /proc/self/fd
            """;

    @Test
    public void theInitForksItAsTheLeaderOfAProcessGroup() throws Exception {
        SandboxProcess sandbox = idle(uniqueName());

        for (SandboxProcess further : List.of(sandbox.exec(IDLE), directory().exec(sandbox.name(), IDLE))) {
            long pid = closing(further).pid();
            assertThat(HostProcess.of(pid).status("Name")).isEqualTo("sleep");
            assertThat(HostProcess.of(pid).status("PPid")).isEqualTo(Long.toString(sandbox.pid()));
            assertThat(HostProcess.of(pid).status("NSpgid"))
                    .isEqualTo(HostProcess.of(pid).status("NSpid"));
            assertThat(further.toHandle().pid()).isEqualTo(pid);
            assertThat(further.name()).isEqualTo(sandbox.name());
        }
    }

    @Test
    public void itHasTheIdentityFilterLimitsAndEnvironmentOfTheMainCommand() throws Exception {
        SandboxPolicy policy = asAnotherUser(sharingScratch())
                .env("OF_POLICY", "żółw")
                .keepEnv("TMPDIR")
                .directory("/tmp")
                .openFiles(77)
                .processes(33)
                .fileSize(MIB)
                .build();
        SandboxProcess sandbox =
                ready(launcher.start(policy, readyAfter("(" + CONFINEMENT + ") > " + scratch + "/main")));
        String main = Files.readString(scratch.resolve("main"));
        assertThat(main).contains(ANOTHER_UID, "OF_POLICY=żółw", "TMPDIR=", "Seccomp:\t2");

        assertThat(sandbox.run(sh(CONFINEMENT).build()).stdoutText()).isEqualTo(main);
        assertThat(closing(directory().exec(sandbox.name(), sh(CONFINEMENT).build()))
                        .getInputStream())
                .hasBinaryContent(main.getBytes(UTF_8));
    }

    @Test
    public void aSystemCallThatThePolicyDeniesIsDeniedToIt() throws Exception {
        SandboxPolicy denying =
                sharingScratch().denySyscalls("mkdir", "mkdirat").build();

        closing(launcher.open(sharingScratch().build())).run(Command.of("mkdir", "control"));
        closing(launcher.open(denying)).run(Command.of("mkdir", "denied"));

        assertThat(scratch.toFile().list()).containsExactly("control");
    }

    @Test
    public void itsOwnVariablesAndDirectoryPassToNoOtherCommand() throws Exception {
        SandboxPolicy policy = SandboxPolicy.builder().env("A", "policy").build();
        SandboxProcess sandbox = closing(launcher.start(
                policy, IDLE.toBuilder().env("B", "main").directory("/usr").build()));
        Command show = sh("echo $A ${B:-unset} $PWD").build();

        assertThat(sandbox.run(show.toBuilder()
                                .env("A", "own")
                                .env("B", "own")
                                .directory("/usr/lib")
                                .build())
                        .stdoutText())
                .isEqualTo("own own /usr/lib\n");
        assertThat(sandbox.run(show).stdoutText()).isEqualTo("policy unset " + homeOf(sandbox) + "\n");
    }

    @Test
    public void itHasStreamsOfItsOwn() throws Exception {
        SandboxProcess sandbox = closing(launcher.start(DEFAULTS, IDLE));
        byte[] input = new byte[3 << 20];
        new Random(1).nextBytes(input);
        Path file = scratch.resolve("out");
        Command copy = sh("cat /dev/stdin > /dev/stdout; echo note > /dev/stderr")
                .stdin(input)
                .build();

        RunResult captured = sandbox.run(copy);
        endOf(closing(directory()
                .exec(sandbox.name(), copy.toBuilder().stdout(Redirect.to(file)).build())));

        assertThat(Arrays.mismatch(captured.stdout(), input)).isEqualTo(-1);
        assertThat(captured.stderrText()).isEqualTo("note\n");
        assertThat(Arrays.mismatch(Files.readAllBytes(file), input)).isEqualTo(-1);
        sandbox.kill();
        assertThat(sandbox.getInputStream()).isEmpty();
    }

    @Test
    public void aCommandThatCannotStartThrowsAndTheSandboxGoesOn() throws Exception {
        SandboxProcess sandbox = idle(uniqueName());

        assertThatThrownBy(() -> sandbox.exec(Command.of("no-such-program")))
                .isInstanceOf(CommandNotFoundException.class);
        assertThatThrownBy(() -> directory().exec(sandbox.name(), Command.of("/etc/passwd")))
                .isInstanceOf(CommandNotExecutableException.class);
        assertThatThrownBy(
                        () -> sandbox.exec(TRUE.toBuilder().directory("/gone").build()))
                .isInstanceOf(SandboxException.class)
                .hasMessageContaining("/gone");

        assertThat(sandbox.run(sh("exit 3").build()).outcome().exitCode()).hasValue(3);
        assertThat(Pids.below(sandbox.pid())).hasSize(1);
    }

    @Test
    public void aLongCommandLineArrives() throws Exception {
        List<String> words = new ArrayList<>(List.of("printf", "%s"));
        words.addAll(Collections.nCopies(8, "x".repeat(100_000)));

        assertThat(idle(uniqueName()).run(Command.of(words)).stdout()).hasSize(800_000);
    }

    @Test
    public void manyAtOnceEachGetTheirOwnOutputAndOutcome() throws Exception {
        SandboxProcess sandbox = idle(uniqueName());
        AtomicInteger next = new AtomicInteger();

        atOnce(8, () -> {
            for (int code = next.getAndIncrement(); code < 250; code = next.getAndIncrement()) {
                Command command = sh("echo " + code + "; exit " + code).build();
                try (SandboxProcess further =
                        code % 2 == 0 ? sandbox.exec(command) : directory().exec(sandbox.name(), command)) {
                    assertThat(further.getInputStream()).hasContent(Integer.toString(code));
                    assertThat(endOf(further).exitCode()).hasValue(code);
                }
            }
            return null;
        });

        assertThat(Pids.below(sandbox.pid())).hasSize(1);
    }

    @Test
    @NeedsNamespaces("Landlock isolation refuses pidNamespace(false)")
    public void aSandboxWithoutAPidNamespaceRefusesIt() throws Exception {
        SandboxPolicy policy = sharingScratch().pidNamespace(false).build();
        SandboxProcess sandbox = closing(launcher.start(policy, IDLE));
        Command touch = Command.of("touch", "ran");
        List<ThrowingCallable> attempts = List.of(
                () -> sandbox.exec(touch), () -> directory().exec(sandbox.name(), touch), () -> launcher.open(policy));

        for (ThrowingCallable attempt : attempts) {
            assertThatThrownBy(attempt).isInstanceOf(SandboxException.class).hasMessageContaining("PID namespace");
        }

        assertThat(scratch).isEmptyDirectory();
        assertThat(sandbox.isAlive()).isTrue();
    }

    /** The init changes its ids for each such chmod, and for that moment only CAP_SYS_PTRACE opens its door. */
    @Test
    public void aContainersRootGetsInWhileTheInitActsForACommand() throws Exception {
        assumeRoot();
        String name = nameKilledAfterwards();
        Caller root = otherJvm(assumeProgram("setpriv").toString(), "--bounding-set=-sys_ptrace");
        String busy = "mkdir /tmp/d; yes /tmp/d | xargs chmod 2755";
        pidIn(root.ask("start", name, busy));

        for (int i = 0; i < 300; i++) {
            assertThat(root.ask("exec-and-wait", name, "true")).isEqualTo("exit 0");
        }
    }

    @Test
    public void aRestartedServiceGetsBackIntoItsSandbox() throws Exception {
        String name = nameKilledAfterwards();
        Caller first = jvmOnTheOtherBackend();
        first.ask("set", "env", "OF_POLICY=kept");
        pidIn(first.ask("open", name));
        assertThat(first.ask("exec-and-wait", name, "echo state > /tmp/file")).isEqualTo("exit 0");
        kill(first);

        SandboxProcess further = closing(
                directory().exec(name, sh("cat /tmp/file; echo $OF_POLICY").build()));

        assertThat(further.getInputStream()).hasContent("state\nkept");
    }

    @Test
    public void cageInOneSandboxCannotReachAnother() throws Exception {
        SandboxProcess other = closing(launcher.open(sharingScratch().build()));
        Path stage = Run.stage();
        Path jdk = Path.of(System.getProperty("java.home"));
        // The policy that allows the most: the same names are in sight, and the calls that exec needs are let through.
        SandboxPolicy.Builder open = SandboxPolicy.builder().readOnly(stage).readOnly(jdk);
        List<String> options = List.of("-Djava.io.tmpdir=/tmp");
        if (!Run.isLandlock()) {
            open.network(Network.host())
                    .user(Run.uid(), Run.uid())
                    .allowSyscalls(SyscallGroup.DEBUG, SyscallGroup.NAMESPACES);
        }
        String requests = "exec-and-wait\tNAME\ttouch denied\nkill\tNAME\n".replace("NAME", other.name());
        Command.Builder operator = Command.builder(ChildJvm.command(options, Operator.class, backend));

        assertThat(output(open.build(), operator.stdin(Redirect.text(requests))))
                .matches("ready(\n\\w+Exception: .*){2}");
        assertThat(otherJvm().ask("exec-and-wait", other.name(), "touch control"))
                .isEqualTo("exit 0");
        assertThat(scratch.toFile().list()).containsExactly("control");
    }

    private static String homeOf(SandboxProcess sandbox) throws Exception {
        return Run.isLandlock()
                ? sandbox.run(Command.of("printenv", "HOME")).stdoutText().strip()
                : "/home/sandbox";
    }
}
