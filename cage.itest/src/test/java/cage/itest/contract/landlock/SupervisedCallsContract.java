package cage.itest.contract.landlock;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Command;
import cage.api.Isolation;
import cage.api.Outcome;
import cage.api.Redirect;
import cage.api.RunResult;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.itest.harness.TimeLimit;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.Test;

/** A call that passes through the supervisor behaves as it does outside, where the same table is the control. */
public class SupervisedCallsContract extends GuardBase {
    private static final String PROBE = "use-calls";

    @Test
    public void everyPathCallWorksInTheUsualFolders() throws Exception {
        outside(probe(PROBE, "paths", folder("control"))).assertDone();
        Path bound = folder("bound");

        inside(
                        SandboxPolicy.builder().writable(bound),
                        probe(PROBE, "paths", "/tmp", "/var/tmp", "/dev/shm", "/home/sandbox", bound))
                .assertDone();
    }

    @Test
    public void theyBehaveAsTheMountsOfNamespacesDo() throws Exception {
        Path bound = folder("bound");
        Files.writeString(bound.resolve("file"), "bound\n");
        String script = """
                exec 2>&1
                set -- /tmp /dev/shm "${TMPDIR:-/tmp}"; rmdir "$@" 2>/dev/null; ls -d "$@" | wc -l
                mkdir -p /tmp/a/b; echo found >/tmp/a/file; ln -s /tmp/a/b link
                cat link/../file; stat -c %%F link link/
                printf '#!/bin/sh\\nbasename $0\\n' >/tmp/a/script; chmod +x /tmp/a/script
                ln -s a/script /tmp/alias; /tmp/alias
                cp /etc/passwd /tmp; cmp /etc/passwd /tmp/passwd && echo copied
                cat %s/file; echo beside >/tmp/beside; cat /tmp/beside
                """.formatted(bound);

        for (Isolation isolation : List.of(Isolation.namespaces(), Isolation.landlock())) {
            SandboxPolicy policy =
                    SandboxPolicy.builder().isolation(isolation).readOnly(bound).build();
            assertThat(output(policy, script).lines())
                    .as("%s", isolation)
                    .containsExactly("3", "found", "symbolic link", "directory", "alias", "copied", "bound", "beside");
        }
    }

    @Test
    public void thoseFoldersAreTheSandboxesOwn() throws Exception {
        String name = uniqueName();
        List<String> files = Stream.of("/tmp/", "/var/tmp/", "/dev/shm/", "/home/sandbox/")
                .map(folder -> folder + name)
                .toList();
        String list = "ls " + String.join(" ", files) + " 2>/dev/null | wc -l";
        SandboxProcess sandbox = ready(launcher.start(DEFAULTS, readyAfter("touch " + String.join(" ", files))));

        assertThat(sandbox.run(sh(list).build()).stdoutText()).isEqualTo("4\n");
        assertThat(output(DEFAULTS, list)).isEqualTo("0");
        assertThat(onHost(list)).isEqualTo("0");
        assertThat(temporaryFolderOf(sandbox).resolve(name)).exists();
    }

    @Test
    @TimeLimit(seconds = 180)
    public void aSignalInterruptsOnlyACallThatWaits() throws Exception {
        outside(probe(PROBE, "storm", folder("control"))).assertDone();

        inside(probe(PROBE, "storm", "/tmp")).assertDone();
    }

    @Test
    public void membersShareSignalsSocketsTerminalsAndStreams() throws Exception {
        outside(probe(PROBE, "members", folder("control"))).assertDone();

        inside(probe(PROBE, "members", "/tmp")).assertDone();
    }

    @Test
    public void oneCommandSignalsAnotherUnderItsOwnPid() throws Exception {
        List<String> probe = probe(PROBE, "await-signal");
        SandboxProcess sandbox = closing(launcher.open(showing(probe, SandboxPolicy.builder())));
        SandboxProcess receiver = closing(sandbox.exec(Command.of(probe)));
        String pid = receiver.inputReader().readLine();

        RunResult sender = sandbox.run(sh("echo $$; kill -USR1 " + pid).build());

        assertThat(sender.outcome()).as(sender.stderrText()).matches(Outcome::succeeded);
        assertThat(receiver.inputReader().readLine())
                .isEqualTo(sender.stdoutText().strip());
    }

    @Test
    public void theCommandsOwnStreamsOpenByName() throws Exception {
        Path input = Files.writeString(scratch.resolve("input"), "typed");
        String script = "cat /dev/stdin >/dev/stdout; echo -1 >>/dev/fd/1; echo error >/dev/stderr";
        for (Redirect stdin : List.of(Redirect.text("typed"), Redirect.from(input))) {
            RunResult result = launcher.run(DEFAULTS, sh(script).stdin(stdin).build());

            assertThat(result.stderrText()).isEqualTo("error\n");
            assertThat(result.stdoutText()).isEqualTo("typed-1\n");
        }
    }
}
