package cage.itest.contract.processmodel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.Command;
import cage.api.CommandNotExecutableException;
import cage.api.CommandNotFoundException;
import cage.api.Redirect;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.itest.harness.NeedsNamespaces;
import cage.itest.harness.Probes;
import cage.itest.model.Caller;
import cage.itest.model.HostProcess;
import cage.itest.model.ModelBase;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.junit.Test;

/** A launch that fails says why and leaves nothing behind, which {@code refusal} checks each time. */
public class StartFailureContract extends ModelBase {
    @Test
    public void aMissingCommandIsNamed() throws Exception {
        for (SandboxPolicy policy : WITH_AND_WITHOUT_INIT) {
            assertThat(refusal(policy, Command.builder("no-such-program")))
                    .isInstanceOf(CommandNotFoundException.class)
                    .hasMessageContainingAll("no-such-program", "PATH");
        }
        assertThat(refusal(DEFAULTS, Command.builder("/opt/no-such-program")))
                .isInstanceOf(CommandNotFoundException.class)
                .hasMessageContaining("/opt/no-such-program");
    }

    @Test
    public void theCodesOfAShellsFailuresAreOrdinaryExitCodes() throws Exception {
        for (int code : List.of(125, 126, 127)) {
            assertThat(run(DEFAULTS, "exit " + code).outcome().exitCode()).hasValue(code);
        }
    }

    @Test
    public void aMissingInterpreterIsNamed() throws Exception {
        write("job", "#!/opt/none/sh\necho ran\n", "rwxr-xr-x");

        assertThat(cannotExecute(scratch + "/job")).contains("exists", "interpreter", "/opt/none/sh");
    }

    @Test
    public void aScriptSavedWithCrlfIsExplained() throws Exception {
        write("job", "#!/bin/sh\r\necho ran\r\n", "rwxr-xr-x");

        assertThat(cannotExecute(scratch + "/job"))
                .contains("exists", "/bin/sh", "CRLF")
                .doesNotContain("\r");
    }

    @Test
    public void aMissingLoaderIsNamed() throws Exception {
        Files.copy(Probes.compile("echo-uid", "-Wl,--dynamic-linker=/opt/none/ld.so"), scratch.resolve("job"));

        assertThat(cannotExecute(scratch + "/job")).contains("exists", "loader", "/opt/none/ld.so");
    }

    @Test
    public void aFileWithoutExecutePermissionIsExplained() throws Exception {
        write("job", "#!/bin/sh\necho ran\n", "rw-r--r--");
        assertThat(cannotExecute(scratch + "/job")).containsIgnoringCase("permission");

        write("job", "#!/bin/sh\necho ran\n", "rwxr-xr-x");
        assertThat(output(sharingScratch().build(), Command.builder(scratch + "/job")))
                .isEqualTo("ran");
    }

    @Test
    public void aFileOfUnknownFormatIsNotGivenToAShell() throws Exception {
        write("job", "touch ran\n", "rwxr-xr-x");

        assertThat(cannotExecute(scratch + "/job")).contains("format");
        assertThat(scratch.resolve("ran")).doesNotExist();
    }

    @Test
    public void aFolderIsNoCommand() throws Exception {
        assertThat(cannotExecute("/usr/share")).contains("regular file");
    }

    @Test
    public void aMissingWorkingDirectoryIsNamedInPlaceOfTheCommand() throws Exception {
        assertThat(refusal(DEFAULTS, Command.builder("pwd").directory("/gone")))
                .isExactlyInstanceOf(SandboxException.class)
                .hasMessageContainingAll("/gone", "directory")
                .hasMessageNotContaining("pwd");
    }

    @Test
    public void aMissingBindSourceIsNamedAndNothingRuns() throws Exception {
        Path missing = Path.of(scratch + "-missing");
        String target = renamed(missing, "/in");

        assertThat(refusal(sharingScratch().readOnly(missing, target).build(), sh("touch ran")))
                .isExactlyInstanceOf(SandboxException.class)
                .hasMessageContainingAll(missing.toString(), target, "No such file");
        assertThat(scratch).isEmptyDirectory();
    }

    @Test
    @NeedsNamespaces("a tmpfs is a mount")
    public void aFailedMountNamesItsTargetAndCause() throws Exception {
        write("file", "", "rw-r--r--");

        assertThat(refusal(withScratch().tmpfs("/d/file/below").build(), sh("true")))
                .isExactlyInstanceOf(SandboxException.class)
                .hasMessageContainingAll("tmpfs", "/d/file/below", "Not a directory");
    }

    @Test
    @NeedsNamespaces("Landlock isolation refuses rootfs")
    public void aMissingRootIsNamed() throws Exception {
        Path missing = scratch.resolve("missing");

        assertThat(refusal(SandboxPolicy.builder().rootfs(missing).build(), sh("true")))
                .isExactlyInstanceOf(SandboxException.class)
                .hasMessageContainingAll(missing.toString(), "No such file");
    }

    @Test
    public void aStreamThatCannotBeOpenedIsNamed() throws Exception {
        Path missing = scratch.resolve("missing/file");

        assertThat(refusal(DEFAULTS, sh("true").stdin(Redirect.from(missing))))
                .hasMessageContainingAll("stdin", missing.toString(), "No such file");
        assertThat(refusal(DEFAULTS, sh("true").stderr(Redirect.to(missing))))
                .hasMessageContainingAll("stderr", missing.toString(), "No such file");
    }

    @Test
    public void badValuesAreRefusedBeforeAnyLaunch() {
        assertThatThrownBy(() -> Command.of("echo", "a\0b"))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContainingAll("argument 1", "NUL");
        assertThatThrownBy(() -> SandboxPolicy.builder().readOnly(scratch, "data"))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContainingAll("data", "absolute");
        assertThatThrownBy(() -> withScratch().tmpfs("/d/").build())
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContainingAll("two mounts", "/d");
    }

    @Test
    public void anArgumentPastTheKernelsLimitIsRefused() throws Exception {
        int longest = 32 * Integer.parseInt(onHost("getconf PAGESIZE")) - 1;
        assertThat(output(DEFAULTS, Command.builder("echo", "x".repeat(longest))))
                .hasSize(longest);

        assertThat(refusal(DEFAULTS, Command.builder("echo", "x".repeat(longest + 1)))
                        .getMessage())
                .containsIgnoringCase("argument")
                .containsPattern("too long|limit")
                .hasSizeLessThan(1000);
    }

    @Test
    public void argumentsPastTheKernelsLimitTogetherAreRefused() throws Exception {
        String word = "x".repeat(100_000);
        List<String> words = new ArrayList<>(List.of("sh", "-c", "echo $#", "sh"));
        words.addAll(Collections.nCopies(15, word));
        assertThat(output(DEFAULTS, Command.builder(words))).isEqualTo("15");

        words.addAll(Collections.nCopies(100, word));
        assertThat(refusal(DEFAULTS, Command.builder(words)).getMessage())
                .containsIgnoringCase("argument")
                .containsPattern("too long|limit")
                .hasSizeLessThan(1000);
    }

    @Test
    @NeedsNamespaces("Landlock isolation makes no user namespace")
    public void switchedOffUserNamespacesAreNamedWithTheSetting() throws Exception {
        // The setting belongs to the user namespace that writes it.
        Caller caller = caller(
                assumeProgram("unshare").toString(),
                "--map-root-user",
                "sh",
                "-ec",
                "echo 0 >/proc/sys/user/max_user_namespaces; exec \"$@\"",
                "sh");

        assertThat(caller.run("", "true"))
                .startsWith("SandboxUnavailableException")
                .contains("user.max_user_namespaces");
        eventually(() -> assertThat(caller.jvm().tree())
                .extracting(HostProcess::name)
                .isSubsetOf("java", "cage-helper")
                .doesNotHaveDuplicates());
    }

    private String cannotExecute(String program) throws Exception {
        Throwable thrown = refusal(sharingScratch().build(), Command.builder(program));
        assertThat(thrown).isInstanceOf(CommandNotExecutableException.class).hasMessageContaining(program);
        return thrown.getMessage();
    }
}
