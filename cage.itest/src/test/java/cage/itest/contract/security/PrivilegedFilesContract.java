package cage.itest.contract.security;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Command;
import cage.api.RunResult;
import cage.api.SandboxPolicy;
import cage.api.SyscallGroup;
import cage.itest.harness.NeedsNamespaces;
import cage.itest.harness.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.Test;

/** What a command writes belongs to the caller, so it must never be a file that grants its owner's rights. */
public class PrivilegedFilesContract extends ConfinementBase {
    @Test
    public void aCommandCannotMakeASetuidOrSetgidFile() throws Exception {
        List<String> ways = new ArrayList<>(List.of("openat", "openat2", "mknodat", "tmpfile", "fchmod", "fchmodat"));
        if (X86) {
            ways.addAll(List.of("open", "creat", "mknod", "chmod"));
        }
        if (outside("setuid fchmodat2 recent").equals(DONE)) {
            ways.add("fchmodat2");
        }
        for (String way : ways) {
            outside("setuid " + way + " control-" + way);
            inside(inScratch(), "setuid " + way + " " + way);

            assertThat(privilegedBits("control-" + way)).as(way).isEqualTo(06000);
            assertThat(privilegedBits(way)).as(way).isZero();
        }
    }

    @Test
    public void ordinaryWorkInASetgidFolderKeepsTheBit() throws Exception {
        Files.setAttribute(scratch, "unix:mode", 02775);
        String script =
                "set -e; mkdir -p a/b; touch a/b/file; chmod 750 a; chmod -R g+w $PWD/a; cp -a a copy; cp -a a /tmp;"
                        + " mkdir unpacked; tar -cf - a | tar -xpf - -C unpacked; mkdir shut; chmod 0 shut; chmod u+rwx shut;"
                        + " stat -c %a a copy /tmp/a unpacked/a shut";
        for (boolean proc : List.of(true, false)) {
            String again = "rm -rf a copy unpacked shut; " + (proc ? script : script.replace("tar -xpf", "tar -xf"));

            RunResult result = launcher.run(inScratch().mountProc(proc).build(), Command.of("sh", "-c", again));

            assertThat(result.stderrText()).isEmpty();
            assertThat(result.stdoutText().lines()).hasSize(5).allMatch(mode -> mode.startsWith("27"));
            assertThat(privilegedBits("copy/b")).isEqualTo(02000);
            assertThat(privilegedBits("copy/b/file")).isZero();
        }
    }

    @Test
    public void theInitChangesNoFolderThatTheCommandCouldNot() throws Exception {
        Path kept = handOver(Files.createDirectory(scratch.resolve("kept")));
        Path open = handOver(Files.createDirectory(scratch.resolve("open")));
        Attempt attempt = Attempt.of("setuid folder");
        String script = """
                mkdir -p /tmp/shut/in; chmod 0 /tmp/shut; touch /tmp/file; ln -s /tmp/file /tmp/link
                descriptors="$(seq -f /proc/self/./fd/%g 3 40) $(seq -f /proc/$PPID/fd/%g 3 40)"
                for path in $PWD/kept /usr /tmp/shut/in /tmp/link $descriptors $PWD/open; do $0 folder $path; done
                """;
        SandboxPolicy.Builder policy = policy().readOnly(kept).directory(scratch.toString());
        policy = Run.isLandlock() ? policy.writable(open) : policy.copyOnWrite(open, open.toString());
        String readOnly = Run.isLandlock() ? "EACCES" : "EROFS";

        RunResult result = launcher.run(
                attempt.visibleIn(policy),
                Command.of("sh", "-c", script, attempt.probe().toString()));

        List<String> answers = result.stdoutText().lines().toList();
        assertThat(answers)
                .as(result.stderrText())
                .hasSize(81)
                .startsWith(readOnly, readOnly, "EACCES", "EPERM")
                .endsWith(DONE);
        assertThat(answers.subList(0, 80)).doesNotContain(DONE);
    }

    @Test
    public void otherModesAreTheCommandsToSet() throws Exception {
        launcher.run(inScratch().build(), Command.of("sh", "-c", "touch file && chmod 1751 file"));

        assertThat(Files.getAttribute(scratch.resolve("file"), "unix:mode")).isEqualTo(0101751);
    }

    @Test
    @NeedsNamespaces("Landlock isolation allows no group of system calls")
    public void norAFileWithCapabilitiesThroughANestedNamespace() throws Exception {
        assumeProgram("unshare");
        Attempt attempt = Attempt.of("setuid capability file");
        List<String> command = new ArrayList<>(List.of("unshare", "-Ur"));
        command.addAll(attempt.commandLine());

        RunResult result = launcher.run(
                attempt.visibleIn(inScratch().allowSyscalls(SyscallGroup.NAMESPACES)), Command.of(command));

        // An ordinary caller's is the control: that capability counts in no namespace but the user's own.
        assertThat(result.stdoutText().strip()).as(result.stderrText()).isEqualTo(Run.isRoot() ? "EOPNOTSUPP" : DONE);
    }

    private int privilegedBits(String name) throws IOException {
        Path file = scratch.resolve(name);
        return Files.exists(file) ? (Integer) Files.getAttribute(file, "unix:mode") & 06000 : 0;
    }
}
