package cage.bench.soak;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Finds every process that descends from this JVM, also one that has left its session or been adopted. The script gives
 * the JVM a limit on file locks that nothing else has: all descendants inherit it, and Linux does not enforce it.
 */
final class Relatives {
    private static final String MARK = markOf(ProcessHandle.current());
    private static final List<ProcessHandle> OWN = Stream.concat(
                    Stream.of(ProcessHandle.current()), ProcessHandle.current().parent().stream())
            .toList();

    private Relatives() {}

    /** All but this JVM, its parent and its own helper. A zombie counts if it is theirs to collect. */
    static List<ProcessHandle> all() {
        return marked().filter(process -> !OWN.contains(process) && !isOwnHelper(process) && !isAnothersZombie(process))
                .toList();
    }

    static Optional<ProcessHandle> helper() {
        return marked().filter(Relatives::isOwnHelper).findAny();
    }

    /** Returns those that are still there when the time is up, or at once when there are none. */
    static List<ProcessHandle> after(Duration time, Runnable meanwhile) throws InterruptedException {
        long end = System.nanoTime() + time.toNanos();
        for (int pause = 1; ; pause = Math.min(2 * pause, 100)) {
            List<ProcessHandle> left = all();
            if (left.isEmpty() || System.nanoTime() - end > 0) {
                return left;
            }
            meanwhile.run();
            Thread.sleep(pause);
        }
    }

    /** Kills them, and returns what they were. */
    static List<String> kill(List<ProcessHandle> processes) {
        List<String> found = processes.stream()
                .map(process -> read(process, "stat").replaceAll("(\\) \\S+ \\d+).*\\s*", "$1"))
                .toList();
        processes.forEach(ProcessHandle::destroyForcibly);
        return found;
    }

    /** Reads a file in /proc/PID, which is empty if the process has gone. */
    static String read(ProcessHandle process, String file) {
        try {
            return Files.readString(Path.of("/proc/" + process.pid(), file), ISO_8859_1);
        } catch (IOException e) {
            return "";
        }
    }

    private static Stream<ProcessHandle> marked() {
        if (MARK.isEmpty()) {
            throw new IllegalStateException("this JVM is not marked; start it with a script of cage.bench");
        }
        return ProcessHandle.allProcesses().filter(process -> markOf(process).equals(MARK));
    }

    /** Some machines' PID 1 takes seconds to collect an orphan. */
    private static boolean isAnothersZombie(ProcessHandle process) {
        return read(process, "status").contains("State:\tZ")
                && process.parent()
                        .filter(parent -> markOf(parent).equals(MARK))
                        .isEmpty();
    }

    private static boolean isOwnHelper(ProcessHandle process) {
        return process.parent().equals(Optional.of(ProcessHandle.current()))
                && read(process, "cmdline").contains("cage-helper");
    }

    private static String markOf(ProcessHandle process) {
        Matcher limit = Pattern.compile("Max file locks +(\\d+)").matcher(read(process, "limits"));
        return limit.find() ? limit.group(1) : "";
    }
}
