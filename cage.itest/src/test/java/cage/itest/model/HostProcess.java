package cage.itest.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import cage.itest.harness.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A process as the host's {@code /proc} shows it. The start time tells it from a later one with the same pid. */
public record HostProcess(long pid, String startTime) {
    // Positions in /proc/PID/stat, counted from the field after the name.
    private static final int STATE = 0;
    private static final int PARENT = 1;
    private static final int GROUP = 2;
    private static final int SESSION = 3;
    private static final int START_TIME = 19;

    public static HostProcess of(long pid) {
        return new HostProcess(pid, stat(pid, START_TIME));
    }

    public static HostProcess of(Process process) {
        return of(process.pid());
    }

    public static HostProcess jvm() {
        return of(ProcessHandle.current().pid());
    }

    public static List<HostProcess> all(Predicate<HostProcess> wanted) {
        return pids().map(HostProcess::of).filter(wanted).toList();
    }

    /** Every process that this run has started, wherever it is now. The script {@code run} marks them with a limit. */
    public static List<HostProcess> ofThisRun() {
        String mark = jvm().line("limits", "Max file locks");
        return all(process -> process.line("limits", "Max file locks").equals(mark));
    }

    /** Whether a sandbox name of this user that starts with the text is bound. */
    public static boolean holdsName(String prefix) {
        return read(Path.of("/proc/net/unix")).contains("@cage/" + Run.uid() + "/" + prefix);
    }

    public String name() {
        return file("comm").strip();
    }

    /** The kernel's letter for the state, or nothing once the process has been collected. */
    public String state() {
        return startTime.equals(stat(pid, START_TIME)) ? stat(pid, STATE) : "";
    }

    public boolean isAlive() {
        return !List.of("", "Z", "X").contains(state());
    }

    /** Whether a signal has stopped it. The init of a Landlock sandbox traces the others, which gives another letter. */
    public boolean isStopped() {
        return state().equals(Run.isLandlock() && !status("TracerPid").equals("0") ? "t" : "T");
    }

    /** The process of a sandbox that this init's caller may have to collect: the init, or else its warden. */
    public HostProcess outermost() {
        return Run.isLandlock() ? parent() : this;
    }

    public String group() {
        return stat(pid, GROUP);
    }

    public String session() {
        return stat(pid, SESSION);
    }

    public HostProcess parent() {
        return of(Long.parseLong(stat(pid, PARENT)));
    }

    public List<HostProcess> children() {
        return all(process -> stat(process.pid, PARENT).equals(Long.toString(pid)));
    }

    /** This process and all its descendants, each parent before its children. */
    public List<HostProcess> tree() {
        Map<String, List<Long>> byParent = pids().collect(Collectors.groupingBy(other -> stat(other, PARENT)));
        List<HostProcess> tree = new ArrayList<>(List.of(this));
        for (int i = 0; i < tree.size(); i++) {
            byParent.getOrDefault(Long.toString(tree.get(i).pid), List.of()).forEach(child -> tree.add(of(child)));
        }
        return tree;
    }

    /** The live processes of the tree that have this name. */
    public List<HostProcess> named(String name) {
        return tree().stream()
                .filter(process -> process.name().equals(name) && process.isAlive())
                .toList();
    }

    /** The value of a line of {@code /proc/PID/status}. */
    public String status(String key) {
        return line("status", key + ":");
    }

    /** What the open descriptors lead to. */
    public List<String> descriptors() throws IOException {
        List<String> targets = new ArrayList<>();
        try (Stream<Path> links = Files.list(Path.of("/proc/" + pid + "/fd"))) {
            for (Path link : links.toList()) {
                try {
                    targets.add(Files.readSymbolicLink(link).toString());
                } catch (NoSuchFileException closed) {
                    // It was closed after the listing.
                }
            }
        }
        return targets;
    }

    /** The text of a file in {@code /proc/PID}, or nothing if the process is gone. */
    public String file(String name) {
        return read(Path.of("/proc/" + pid, name));
    }

    /** Sends a signal, named as for {@code kill -s}, unless the process has ended. */
    public void signal(String name) throws IOException, InterruptedException {
        if (isAlive()) {
            new ProcessBuilder("sh", "-c", "kill -s " + name + " " + pid)
                    .start()
                    .waitFor();
        }
    }

    @Override
    public String toString() {
        return pid + " (" + name() + ") " + state();
    }

    private String line(String file, String key) {
        return file(file)
                .lines()
                .filter(line -> line.startsWith(key))
                .map(line -> line.substring(key.length()).strip())
                .findFirst()
                .orElse("missing");
    }

    private static Stream<Long> pids() {
        return Stream.of(Path.of("/proc").toFile().list())
                .filter(name -> Character.isDigit(name.charAt(0)))
                .map(Long::valueOf);
    }

    private static String stat(long pid, int field) {
        String line = read(Path.of("/proc/" + pid + "/stat"));
        return line.isEmpty() ? "" : line.substring(line.lastIndexOf(')') + 2).split(" ")[field];
    }

    private static String read(Path file) {
        try {
            return new String(Files.readAllBytes(file), UTF_8);
        } catch (IOException gone) {
            return "";
        }
    }
}
