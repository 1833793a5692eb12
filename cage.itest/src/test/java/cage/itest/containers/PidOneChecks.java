package cage.itest.containers;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Command;
import cage.api.SandboxProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** A JVM collects no orphan, so as PID 1 it keeps every zombie that cage leaves to it. */
public final class PidOneChecks extends ContainerChecks {
    private static final String ORPHANS = "(sleep 600 &); (setsid sleep 600 &); (true &); ";

    /** The control for the others. Its zombie is the only process of that name. */
    public void aPlainOrphanStaysAsAZombie() throws Exception {
        assertThat(ProcessHandle.current().pid()).isOne();
        String orphan = outside("tail --pid=$$ -s 0.01 -f /dev/null >/dev/null 2>&1 & echo $!")
                .lines()
                .findFirst()
                .orElseThrow();

        eventually(() -> assertThat(processes()).contains(orphan + " (tail) Z"));
    }

    public void nothingStaysAfterARun() throws Exception {
        outputOf(launcher.run(DEFAULT, sh(ORPHANS + "exit 0")));
        launcher.prepare(DEFAULT, 2).close();

        assertNothingStays();
    }

    public void nothingStaysAfterAKill() throws Exception {
        try (SandboxProcess process = startOrphans()) {
            process.kill();

            assertThat(process.await().killed()).isTrue();
            assertNothingStays();
        }
    }

    public void nothingStaysAfterSigkillOfTheSupervisor() throws Exception {
        try (SandboxProcess process = startOrphans()) {
            assertThat(ProcessHandle.of(process.pid()).orElseThrow().destroyForcibly())
                    .isTrue();

            assertThat(process.await().signal()).hasValue(9);
            assertNothingStays();
        }
    }

    private SandboxProcess startOrphans() throws Exception {
        Command command = sh(ORPHANS + "exec sleep 600");
        SandboxProcess process = launcher.start(DEFAULT, command);
        eventually(() -> assertThat(processes())
                .filteredOn(line -> line.contains("(sleep)"))
                .hasSize(3));
        return process;
    }

    private static void assertNothingStays() throws Exception {
        eventually(() -> assertThat(processes())
                .allMatch(line -> line.matches("1 \\(java\\) .|\\d+ \\(cage-helper\\) [^Z]|\\d+ \\(tail\\) Z")));
    }

    /** Returns the pid, name and state of each process in the container. */
    private static List<String> processes() throws IOException {
        List<String> found = new ArrayList<>();
        try (Stream<Path> entries = Files.list(Path.of("/proc"))) {
            for (Path entry : entries.filter(path -> path.toString().matches("/proc/\\d+"))
                    .toList()) {
                try {
                    String stat = Files.readString(entry.resolve("stat"));
                    found.add(stat.substring(0, stat.lastIndexOf(')') + 3));
                } catch (IOException e) {
                    // It has been collected meanwhile.
                }
            }
        }
        return found;
    }
}
