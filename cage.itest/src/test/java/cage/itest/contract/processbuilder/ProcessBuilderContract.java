package cage.itest.contract.processbuilder;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.Command;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.itest.harness.ChildJvm;
import cage.itest.harness.Run;
import cage.itest.model.ModelBase;
import java.io.File;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.Test;

/** {@code Command.from} in the place of {@code ProcessBuilder.start}. */
public class ProcessBuilderContract extends ModelBase {
    @Test
    public void theSameBuilderGivesTheSameResult() throws Exception {
        write("sub/data", "relative\n", "rw-r--r--");
        File log = scratch.resolve("log").toFile();
        ProcessBuilder builder = new ProcessBuilder("./tool", "two words")
                .directory(scratch.resolve("sub").toFile())
                .redirectInput(write("in", "input\n", "rw-------").toFile())
                .redirectOutput(Redirect.appendTo(log))
                .redirectError(scratch.resolve("unused").toFile())
                .redirectErrorStream(true);
        builder.environment().put("SET", "by the caller");
        write("sub/tool", "#!/bin/sh\ncat data -; echo $1 >&2; echo $SET; exit 3\n", "rwxr-xr-x");

        assertThat(spawn(builder).waitFor()).isEqualTo(3);
        assertThat(closing(launcher.start(showingScratch().build(), Command.from(builder)))
                        .waitFor())
                .isEqualTo(3);

        assertThat(log).hasContent("relative\ninput\ntwo words\nby the caller\n".repeat(2));
    }

    /** Prints the names of the variables that a new builder would carry inside. */
    public static final class Carried {
        public static void main(String[] arguments) {
            System.out.println(Command.from(new ProcessBuilder("env")).env().keySet());
        }
    }

    @Test
    public void aVariableWhoseNameDoesNotDecodeStaysOutsideToo() throws Exception {
        String java = ChildJvm.line(ChildJvm.command(List.of(), Carried.class));

        assertThat(onHost("env \"$(printf 'PASSW\\326RT')=secret\" " + java)).isEqualTo("[]");
    }

    @Test
    public void theJvmsEnvironmentStaysOutside() throws Exception {
        ProcessBuilder env = new ProcessBuilder("env");
        assertThat(new String(spawn(env).getInputStream().readAllBytes(), UTF_8))
                .contains("JAVA_HOME=");

        SandboxPolicy.Builder policy = SandboxPolicy.builder();
        if (Run.isLandlock()) {
            // These name the private folder, which differs from one sandbox to the next.
            policy.env("HOME", "/home/sandbox").env("TMPDIR", "/tmp");
        }
        assertThat(output(policy.build(), Command.from(env).toBuilder()))
                .isEqualTo(output(policy.build(), Command.builder("env")));
    }

    @Test
    public void theDirectoryIsFoundByEveryRouteThatKnowsThePolicy() throws Exception {
        Path link = Files.createSymbolicLink(scratch.resolve("link"), Files.createDirectory(scratch.resolve("sub")));
        Command pwd = Command.from(new ProcessBuilder("pwd").directory(link.toFile()));
        SandboxPolicy policy = showingScratch().directory("/usr").build();
        SandboxProcess sandbox = closing(launcher.open(policy));
        SandboxProcess further = closing(sandbox.exec(Command.of("cat")));

        assertThat(List.of(
                        launcher.run(policy, pwd).stdoutText(),
                        closing(launcher.prepare(policy, 1)).run(pwd).stdoutText(),
                        sandbox.run(pwd).stdoutText(),
                        further.run(pwd).stdoutText()))
                .containsOnly(renamed(scratch, "/d") + "/sub\n");
        assertThatThrownBy(() -> launcher.directory().exec(sandbox.name(), pwd))
                .isInstanceOf(SandboxException.class)
                .hasMessageContainingAll("found by name", "Command.Builder.directory");
    }

    @Test
    public void withoutADirectoryItStartsInTheJvmsIfThatIsShown() throws Exception {
        Command.Builder pwd = Command.from(new ProcessBuilder("pwd")).toBuilder();
        String here = renamed(Path.of("").toAbsolutePath(), "/here");
        SandboxPolicy.Builder shown = SandboxPolicy.builder().readOnly(Path.of(""), here);

        assertThat(output(shown.build(), pwd)).isEqualTo(here);
        assertThat(output(shown.directory("/usr").build(), pwd)).isEqualTo("/usr");
        assertThat(output(DEFAULTS, pwd))
                .matches(Run.isLandlock() ? "/.*/cage-private-\\d+/.+/home.*" : "/home/sandbox");
    }

    @Test
    public void aDirectoryThatIsNotShownIsRefusedWithTheRemedy() throws Exception {
        ProcessBuilder builder = new ProcessBuilder("true");

        // The sandbox has a /tmp, and it is another folder.
        assertThat(refusal(DEFAULTS, Command.from(builder.directory(new File("/tmp"))).toBuilder()))
                .hasMessageContainingAll("/tmp", "does not show", "writable");
        File missing = scratch.resolve("missing").toFile();
        assertThat(refusal(showingScratch().build(), Command.from(builder.directory(missing)).toBuilder()))
                .hasMessageContainingAll(missing.getPath(), "no folder");
    }

    private SandboxPolicy.Builder showingScratch() {
        return SandboxPolicy.builder().writable(scratch, renamed(scratch, "/d"));
    }
}
