package cage.itest.contract;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.LongStream;

/** Processes as the host's {@code /proc} shows them, which is a witness apart from cage. */
final class HostProcesses {
    private HostProcesses() {}

    /** Unlike {@link ProcessHandle#isAlive()}, this is false for a zombie. */
    static boolean isRunning(long pid) {
        return !status(pid, "State").matches("|[ZX].*");
    }

    static boolean isStopped(long pid) {
        return status(pid, "State").startsWith("T");
    }

    /** Returns a field of a process's status, or nothing if the process is gone. */
    static String status(long pid, String field) {
        try {
            return Files.readAllLines(Path.of("/proc/" + pid + "/status"), ISO_8859_1).stream()
                    .filter(line -> line.startsWith(field + ":"))
                    .map(line -> line.substring(field.length() + 1).strip())
                    .findFirst()
                    .orElse("");
        } catch (IOException gone) {
            return "";
        }
    }

    static List<Long> below(long pid) {
        return ProcessHandle.of(pid).stream()
                .flatMap(ProcessHandle::descendants)
                .map(ProcessHandle::pid)
                .toList();
    }

    /** The running inits in this JVM's session. They are nobody's children here, and a waiting one has no name. */
    static Set<Long> inits() {
        long self = ProcessHandle.current().pid();
        String session = status(self, "NSsid").split("\t")[0];
        return ProcessHandle.allProcesses()
                .map(ProcessHandle::pid)
                .filter(pid -> status(pid, "NSpid").endsWith("\t1"))
                .filter(pid -> status(pid, "NSsid").startsWith(session + "\t") && isRunning(pid))
                .collect(Collectors.toSet());
    }

    static Set<Long> initsSince(Set<Long> before) {
        Set<Long> now = new HashSet<>(inits());
        now.removeAll(before);
        return now;
    }

    /** Sends a signal by its name. A negative pid stands for a process group. */
    static void signal(String signal, long... pids) throws IOException, InterruptedException {
        String targets = LongStream.of(pids).mapToObj(Long::toString).collect(Collectors.joining(" "));
        Process kill = new ProcessBuilder("sh", "-c", "kill -s " + signal + " -- " + targets).start();
        assertThat(kill.waitFor()).as("kill -s %s %s", signal, targets).isZero();
    }
}
