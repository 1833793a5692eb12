package cage.itest.contract.processmodel;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Command;
import cage.api.CommandNotFoundException;
import cage.api.Redirect;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.itest.harness.Run;
import cage.itest.model.Caller;
import cage.itest.model.HostProcess;
import cage.itest.model.ModelBase;
import java.io.FileOutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.Test;

/** The command inherits nothing by accident: no signal state, descriptor or variable. */
public class InheritanceContract extends ModelBase {
    private static final String TEXT = "żółw-猫-🐢";

    @Test
    public void everySignalIsAtItsDefaultAndNoneIsBlocked() throws Exception {
        Caller caller = caller("env", "--ignore-signal", "--block-signal=USR1,TERM,CHLD,RTMIN");
        assertThat(caller.jvm().status("SigIgn")).isNotEqualTo("0".repeat(16));
        assertThat(caller.jvm().status("SigBlk")).isNotEqualTo("0".repeat(16));

        for (String options : CALLER_FORMS) {
            assertThat(caller.ask("run", options, "grep", "^Sig[IB]", "/proc/self/status"))
                    .isEqualTo("exit 0: SigBlk:\t0000000000000000|SigIgn:\t0000000000000000");
            assertThat(caller.run(options, "exit 3")).isEqualTo("exit 3:");
        }
    }

    @Test
    public void theCommandHasThreeDescriptors() throws Exception {
        closing(new FileOutputStream(scratch.resolve("open").toFile()));
        closing(new ServerSocket(0, 1, InetAddress.getLoopbackAddress()));

        for (SandboxPolicy policy : WITH_AND_WITHOUT_INIT) {
            assertThat(output(policy, "ls /proc/$$/fd; true")).isEqualTo("0\n1\n2");
            assertThat(output(policy, sh("ls /proc/$$/fd; true").stdin(Redirect.from(scratch.resolve("open")))))
                    .isEqualTo("0\n1\n2");
        }
    }

    @Test
    public void noSupervisorKeepsTheCallersPipesOrSocketsOpen() throws Exception {
        for (SandboxPolicy policy : WITH_AND_WITHOUT_INIT) {
            Pipe pipe = Pipe.open();
            ServerSocket server = closing(new ServerSocket(0, 1, InetAddress.getLoopbackAddress()));
            Socket client = closing(new Socket(server.getInetAddress(), server.getLocalPort()));
            Socket accepted = server.accept();
            SandboxProcess earlier = start(policy, Command.builder("cat"));
            SandboxProcess process = start(policy, Command.builder("sleep", "9999"));

            pipe.sink().close();
            accepted.close();
            earlier.getOutputStream().close();

            assertThat(closing(pipe.source()).read(ByteBuffer.allocate(1))).isEqualTo(-1);
            assertThat(client.getInputStream().read()).isEqualTo(-1);
            assertThat(earlier.waitFor()).isZero();
            assertThat(process.isAlive()).isTrue();
        }
    }

    @Test
    public void nothingOfCagesHoldsAFileThatTheCallerHadBeforeItsFirstLaunch() throws Exception {
        Path file = write("held", "", "rw-r--r--");
        Caller caller = caller("sh", "-c", "exec 7<\"$0\"; flock 7; exec \"$@\"", file.toString());
        HostProcess init = caller.start("", "sleep 99");
        // The parent of this one is a warden, or the stage of a command that has no init.
        HostProcess command = caller.start(Run.isLandlock() ? "" : "no-pid-namespace", "exec sleep 99");

        List<String> callersFiles = new ArrayList<>(caller.jvm().descriptors());
        callersFiles.removeIf(target -> !target.matches(".*(/held|/modules|\\.jar)"));
        assertThat(callersFiles).contains(file.toString());
        // Only root may list the descriptors of an init or a stage. For anyone, the lock tells.
        List<HostProcess> listable = new ArrayList<>(caller.jvm().named("cage-helper"));
        listable.addAll(Run.isRoot() ? List.of(init, command.parent()) : List.of());
        for (HostProcess process : listable) {
            assertThat(process.descriptors()).as("%s", process).doesNotContainAnyElementsOf(callersFiles);
        }
        onHost("! flock -n held true");

        caller.exit();

        eventually(() -> onHost("flock -n held true"));
        assertThat(List.of(init, command)).allMatch(HostProcess::isAlive);
    }

    @Test
    public void theEnvironmentIsTheDefaultsAndWhatWasAskedFor() throws Exception {
        // Without mounts, HOME and TMPDIR are the real paths of the private folder.
        int defaults = Run.isLandlock() ? 4 : 3;
        String home = Run.isLandlock() ? "HOME=/.*/cage-private-\\d+/.+" : "HOME=/home/sandbox";
        assertThat(output(DEFAULTS, Command.builder("env")).lines())
                .hasSize(defaults)
                .contains("LANG=C.UTF-8")
                .anyMatch(line -> line.matches(home))
                .anyMatch(line -> line.startsWith("PATH=") && line.contains("/usr/bin"));

        SandboxPolicy policy = SandboxPolicy.builder()
                .env("A", "policy")
                .env("B", "policy")
                .env("LANG", "C")
                .keepEnv("JAVA_HOME")
                .keepEnv("NOT_SET_ANYWHERE")
                .build();
        assertThat(output(policy, Command.builder("env").env("B", "x=y").env("C", ""))
                        .lines())
                .hasSize(defaults + 4)
                .contains("A=policy", "B=x=y", "C=", "LANG=C", "JAVA_HOME=" + System.getenv("JAVA_HOME"));
    }

    @Test
    public void nothingOfTheCallersShowsThroughTheInit() throws Exception {
        Caller caller = caller(List.of("env", "TOKEN=hidden-value"), List.of("-Dtoken=hidden-value"));
        String script = "env; cat /proc/[0-9]*/environ /proc/$PPID/cmdline 2>/dev/null | tr '\\0' ' '";

        assertThat(caller.run("keep-env=TOKEN", script)).contains("hidden-value");
        assertThat(caller.run("", script)).startsWith("exit 0").doesNotContain("hidden-value");
        assertThat(caller.start("", "sleep 99").file("environ")).isEmpty();
        assertThat(caller.jvm().named("cage-helper"))
                .noneMatch(helper -> helper.file("environ").contains("hidden-value"));
    }

    @Test
    public void argumentsArriveExactly() throws Exception {
        List<String> words = List.of("", " a  b ", "*", "$HOME", "'\"\\", "two\nlines", "--", "\u0001", TEXT);
        List<String> command = new ArrayList<>(List.of("printf", "[%s]"));
        command.addAll(words);

        assertThat(output(DEFAULTS, Command.builder(command))).isEqualTo("[" + String.join("][", words) + "]");
    }

    @Test
    public void textArrivesAsUtf8UnderAnyLocale() throws Exception {
        Path folder = write(TEXT + "/" + TEXT, "content", "rw-r--r--").getParent();
        Caller caller = caller("env", "LC_ALL=C", "KEPT=" + TEXT);
        String inside = renamed(folder, "/" + TEXT);
        String options = "ro=%s=%s directory=%2$s env=GIVEN=%s keep-env=KEPT".formatted(folder, inside, TEXT);

        assertThat(caller.ask("run", options, "sh", "-c", "echo $0 $GIVEN $KEPT $PWD; cat $0", TEXT))
                .isEqualTo("exit 0: %1$s %1$s %1$s %2$s|content", TEXT, inside);
        assertThat(caller.run("stdout=" + folder + "/猫", "echo written")).isEqualTo("exit 0:");
        assertThat(folder.resolve("猫")).hasContent("written");
    }

    @Test
    public void aBareNameIsLookedUpOnTheSandboxsPath() throws Exception {
        write("first/tool", "not executable", "rw-r--r--");
        write("second/tool", "#!/bin/sh\necho $0\n", "rwxr-xr-x");
        write("third/tool", "#!/bin/sh\necho $0\n", "rwxr-xr-x");
        String d = renamed(scratch, "/d");
        Path hidden = Files.createDirectory(Path.of(scratch + "-hidden"));
        Files.copy(scratch.resolve("second/tool"), hidden.resolve("tool"));
        SandboxPolicy policy = SandboxPolicy.builder().writable(scratch, d).build();

        assertThat(output(
                        policy,
                        Command.builder("tool").env("PATH", "/absent:%1$s/first:%1$s/second:%1$s/third".formatted(d))))
                .isEqualTo(d + "/second/tool");
        assertThat(refusal(
                        policy,
                        Command.builder("tool")
                                .env("PATH", Run.isLandlock() ? hidden.toString() : scratch + "/second")))
                .isInstanceOf(CommandNotFoundException.class);
        assertThat(refusal(policy, Command.builder("tool").directory(d + "/second")))
                .isInstanceOf(CommandNotFoundException.class);
        assertThat(output(policy, Command.builder("./tool").directory(d + "/second")))
                .isEqualTo("./tool");
    }
}
