package cage.itest.containers;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Command;
import cage.api.Limit;
import cage.api.Outcome;
import cage.api.Redirect;
import cage.api.RunResult;
import cage.api.SandboxInfo;
import cage.api.SandboxPolicy;
import cage.api.SandboxPool;
import cage.api.SandboxProcess;
import cage.api.Terminal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** What a service does with cage. It is the same under either isolation. */
public final class ServiceChecks extends ContainerChecks {
    private static final String USE_MEMORY = "/app/bin/use-memory";
    private static final SandboxPolicy LIMITED = DEFAULT.toBuilder()
            .readOnly(USE_MEMORY, USE_MEMORY)
            .memory(32 * MIB)
            .build();

    public void outcomesAreExact() throws Exception {
        assertThat(launcher.run(DEFAULT, sh("exit 7")).outcome().exitCode()).hasValue(7);
        assertThat(launcher.run(DEFAULT, sh("kill -USR1 $$")).outcome().signal())
                .hasValue(10);
    }

    public void theCommandHasANameAndFoldersOfItsOwn() throws Exception {
        Command write = sh("id -un; uname -n; for d in ~ /tmp /var/tmp /dev/shm; do mkdir $d/mine-${d##*/}; done");
        SandboxPolicy named = DEFAULT.toBuilder().hostname("box").build();

        assertThat(outputOf(launcher.run(named, write))).isEqualTo("sandbox\nbox\n");
        assertThat(outputOf(launcher.run(named, write))).isEqualTo("sandbox\nbox\n");
        assertThat(List.of("/tmp/mine-tmp", "/var/tmp/mine-tmp", "/dev/shm/mine-shm"))
                .noneMatch(path -> Files.exists(Path.of(path)));
    }

    public void onlyAWritableBindIsWritten() throws Exception {
        Path folder = folder();
        String path = folder.toString();

        outputOf(launcher.run(DEFAULT.toBuilder().writable(path, path).build(), sh("touch " + path + "/control")));
        launcher.run(DEFAULT.toBuilder().readOnly(path, path).build(), sh("touch " + path + "/denied"));

        assertThat(folder.resolve("control")).exists();
        assertThat(folder.resolve("denied")).doesNotExist();
    }

    public void theJvmsFilesAreOutOfReach() throws Exception {
        Path onTheVolume = Files.writeString(folder().resolve("settings"), "private\n");
        Path inSharedMemory = Files.writeString(Path.of("/dev/shm/settings"), "private\n");
        for (Path file : List.of(onTheVolume, inSharedMemory, Path.of("/opt/cage/bin/cage"))) {
            assertThat(outside("cat " + file)).isEqualTo(Files.readString(file) + "exit 0");

            RunResult denied = launcher.run(DEFAULT, sh("cat " + file));

            assertThat(denied.stdoutText()).isEmpty();
            assertThat(denied.stderrText()).contains("No such file");
        }
        String path = onTheVolume.toString();
        assertThat(outputOf(
                        launcher.run(DEFAULT.toBuilder().readOnly(path, path).build(), sh("cat " + path))))
                .isEqualTo("private\n");
    }

    public void theJvmsEntryInProcIsOutOfReach() throws Exception {
        Path file = Files.writeString(folder().resolve("settings"), "private\n");
        String look =
                "cat /proc/self/comm; cat /proc/1/cmdline /proc/1/environ /proc/1/maps /proc/1/root" + file + " || :";
        String[] signs = {Tenant.class.getName(), "CAGE_JAVA_OPTS", "libjvm.so", "private"};

        assertThat(outside(look)).contains(signs);
        assertThat(outputOf(launcher.run(DEFAULT, sh(look))))
                .startsWith("cat\n")
                .doesNotContain(signs);
    }

    public void aNameIsListedAndKilled() throws Exception {
        try (SandboxProcess process = launcher.start("job", DEFAULT, Command.of("sleep", "600"))) {
            assertThat(launcher.directory().list()).map(SandboxInfo::name).containsExactly("job");
            assertThat(launcher.directory().inspect("job").command()).containsExactly("sleep", "600");

            launcher.directory().kill("job");

            assertThat(process.await().signal()).hasValue(9);
            assertThat(launcher.directory().list()).isEmpty();
        }
    }

    public void execGetsIn() throws Exception {
        try (SandboxProcess workspace = launcher.open("workspace", DEFAULT)) {
            outputOf(workspace.run(sh("echo shared > /tmp/note")));
            try (SandboxProcess further = launcher.directory().exec("workspace", sh("cat /tmp/note"))) {
                assertThat(further.getInputStream()).hasContent("shared");
                assertThat(further.waitFor()).isZero();
            }
        }
    }

    public void aPoolServes() throws Exception {
        try (SandboxPool pool = launcher.prepare(DEFAULT, 2)) {
            Path file = Files.writeString(folder().resolve("input"), "file");

            assertThat(outputOf(pool.run(Command.builder("cat")
                            .stdin("bytes".getBytes(UTF_8))
                            .build())))
                    .isEqualTo("bytes");
            assertThat(outputOf(pool.run(
                            Command.builder("cat").stdin(Redirect.from(file)).build())))
                    .isEqualTo("file");
            assertThat(pool.misses()).isZero();
        }
    }

    public void aLargeFileAsStdinCanSeek() throws Exception {
        assertStdinCanSeek(2 * MIB);
    }

    public void aTerminalHasItsSize() throws Exception {
        Command size = sh("stty size < /dev/tty").toBuilder()
                .terminal(Terminal.of(100, 30))
                .build();

        assertThat(outputOf(launcher.run(DEFAULT, size))).isEqualTo("30 100\r\n");
    }

    public void timeIsLimited() throws Exception {
        Duration limit = Duration.ofMillis(50);

        assertThat(outcome(DEFAULT.toBuilder().timeout(limit), sh("sleep 600")).limit())
                .hasValue(Limit.TIMEOUT);
        assertThat(outcome(DEFAULT.toBuilder().cpuTime(limit), sh("while :; do :; done"))
                        .limit())
                .hasValue(Limit.CPU_TIME);
    }

    public void memoryIsLimited() throws Exception {
        for (String way : List.of("private", "memfd")) {
            outputOf(launcher.run(LIMITED, Command.of(USE_MEMORY, way, "4", "2", "exit")));
            assertThat(outcome(LIMITED.toBuilder(), Command.of(USE_MEMORY, way, "20", "2", "stay"))
                            .limit())
                    .as(way)
                    .hasValue(Limit.MEMORY);
        }
    }

    public void processesAreLimited() throws Exception {
        Command eight = sh("for i in 1 2 3 4 5 6 7 8; do sleep 600 & done");

        outputOf(launcher.run(DEFAULT.toBuilder().processes(16).build(), eight));
        assertThat(outcome(DEFAULT.toBuilder().processes(4), eight))
                .returns(false, Outcome::succeeded)
                .returns(true, Outcome::processLimitMet);
    }

    public void memoryThatAChildOfVforkBorrowsCountsOnce() throws Exception {
        outputOf(launcher.run(LIMITED, Command.of(USE_MEMORY, "lent", "20", "1", "hold")));
    }

    private Outcome outcome(SandboxPolicy.Builder policy, Command command) throws Exception {
        return launcher.run(policy.build(), command).outcome();
    }
}
