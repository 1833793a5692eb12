package cage.itest.control;

import static org.assertj.core.api.Assertions.assertThat;

import cage.itest.harness.Run;
import cage.itest.model.Caller;
import cage.itest.model.HostProcess;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.LongStream;

/** Questions to the host's {@code /proc}, which is a witness apart from cage, for tests that hold plain pids. */
public final class Pids {
    private Pids() {}

    public static boolean isRunning(long pid) {
        return HostProcess.of(pid).isAlive();
    }

    public static boolean isStopped(long pid) {
        return HostProcess.of(pid).isStopped();
    }

    public static List<Long> below(long pid) {
        return ProcessHandle.of(pid).stream()
                .flatMap(ProcessHandle::descendants)
                .map(ProcessHandle::pid)
                .toList();
    }

    /** A JVM's helper, if it has one. */
    public static List<Long> helpersOf(Caller caller) {
        return HostProcess.of(caller.process()).named("cage-helper").stream()
                .map(HostProcess::pid)
                .toList();
    }

    /**
     * The inits that have a folder mounted. They are nobody's children here, and a waiting one has no name. Under Landlock
     * isolation nothing is mounted, so they are all the inits of this run, whose tests take turns.
     */
    public static Set<Long> initsWith(Path folder) {
        if (Run.isLandlock()) {
            return HostProcess.ofThisRun().stream()
                    .filter(process -> process.name().equals("cage-warden"))
                    .flatMap(warden -> warden.children().stream())
                    .filter(init -> init.name().equals("cage-init") && init.isAlive())
                    .map(HostProcess::pid)
                    .collect(Collectors.toSet());
        }
        return HostProcess.all(process -> process.file("status").matches("(?s).*\nNSpid:[\t0-9]+\t1\n.*")).stream()
                .filter(init -> init.file("mountinfo").contains("/" + folder.getFileName() + " "))
                .map(HostProcess::pid)
                .collect(Collectors.toSet());
    }

    /** Sends a signal by its name. A negative pid stands for a process group. */
    public static void signal(String signal, long... pids) throws IOException, InterruptedException {
        String targets = LongStream.of(pids).mapToObj(Long::toString).collect(Collectors.joining(" "));
        Process kill = new ProcessBuilder("sh", "-c", "kill -s " + signal + " -- " + targets).start();
        assertThat(kill.waitFor()).as("kill -s %s %s", signal, targets).isZero();
    }
}
