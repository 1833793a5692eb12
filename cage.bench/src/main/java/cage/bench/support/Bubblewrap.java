package cage.bench.support;

import cage.api.Command;
import cage.api.RunResult;
import cage.api.SandboxLauncher;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Command lines for bubblewrap that copy cage's default sandbox: its namespaces, mounts, environment and seccomp program.
 *
 * <p>{@link ProcessBuilder} passes three descriptors, and a shell that opened more would be timed as bubblewrap. So the
 * seccomp program arrives as stdin.
 */
public final class Bubblewrap {
    public static final String NAME = "bubblewrap";

    private final List<String> options;
    private final Path filter;

    private Bubblewrap(List<String> options, Path filter) {
        this.options = options;
        this.filter = filter;
    }

    /** Looks into a real sandbox, so that the copy follows any change of the default policy. */
    public static Bubblewrap like(SandboxLauncher launcher, Path scratch) throws IOException, InterruptedException {
        List<String> options = new ArrayList<>(List.of(
                "bwrap",
                "--unshare-user",
                "--unshare-pid",
                "--unshare-ipc",
                "--unshare-uts",
                "--unshare-cgroup",
                "--unshare-net",
                "--uid",
                "1000",
                "--gid",
                "1000",
                "--cap-drop",
                "ALL",
                "--seccomp",
                "0",
                "--clearenv"));
        SandboxPolicy policy = SandboxPolicy.defaults();
        options.addAll(List.of("--hostname", policy.hostname()));
        try (SandboxProcess model = launcher.open(policy)) {
            for (String variable : linesOf(model, "env")) {
                options.add("--setenv");
                options.addAll(List.of(variable.split("=", 2)));
            }
            options.addAll(
                    linesOf(model, "find", "/", "-maxdepth", "1", "-type", "l", "-printf", "--symlink\n%l\n%p\n"));
            options.addAll(List.of("--dev", "/dev"));
            List<String> mountinfo = linesOf(model, "cat", "/proc/self/mountinfo");
            Path tree = preparedTree(mountinfo);
            for (MountLine mount : MountLine.parse(mountinfo)) {
                options.addAll(optionsFor(mount, tree));
            }
            options.addAll(List.of(
                    "--remount-ro", "/", "--chdir", linesOf(model, "pwd").get(0)));
            boolean scoped = launcher.directory().inspect(model.name()).layers().contains("landlock-scopes");
            return new Bubblewrap(options, exportFilter(scratch, scoped));
        }
    }

    public ProcessBuilder command(String... arguments) {
        return command(List.of(), arguments);
    }

    /** With bubblewrap's counterpart of {@code stopWithCaller(true)}. */
    public ProcessBuilder tiedCommand(String... arguments) {
        return command(List.of("--die-with-parent"), arguments);
    }

    private ProcessBuilder command(List<String> further, String... arguments) {
        List<String> words = new ArrayList<>(options);
        words.addAll(further);
        words.add("--");
        words.addAll(List.of(arguments));
        return new ProcessBuilder(words).redirectInput(filter.toFile());
    }

    /** bubblewrap gets cage's prepared tree for nothing. The mount table has only its path within a file system. */
    private static Path preparedTree(List<String> mountinfo) throws IOException {
        Matcher name = Pattern.compile("cage-system-\\d+/[^/]+").matcher(String.join("\n", mountinfo));
        Path tree = name.find() ? Path.of("/var/tmp", name.group()) : null;
        if (tree == null || !Files.isDirectory(tree)) {
            throw new IOException("the default root is not prepared in /var/tmp; make that folder writable");
        }
        return tree;
    }

    private static List<String> optionsFor(MountLine mount, Path tree) {
        String target = mount.target();
        if (target.equals("/") || (target.startsWith("/dev") && !target.equals("/dev/shm"))) {
            return List.of(); // bubblewrap makes these itself
        } else if (target.startsWith("/proc/")) {
            return List.of(); // cage's covers are its own cost
        } else if (mount.type().equals("proc")) {
            return mount.readOnly() ? List.of("--proc", target, "--remount-ro", target) : List.of("--proc", target);
        } else if (target.matches("/(etc|var|sys)")) {
            return List.of("--ro-bind", tree + target, target);
        } else if (mount.readOnly()) {
            return List.of("--ro-bind", target, target);
        }
        return List.of("--size", Long.toString(SandboxPolicy.DEFAULT_TMPFS_SIZE), "--tmpfs", target);
    }

    private static List<String> linesOf(SandboxProcess sandbox, String... command)
            throws IOException, InterruptedException {
        RunResult result = sandbox.run(Command.of(command));
        if (!result.outcome().succeeded()) {
            throw new IOException(command[0] + " failed in a sandbox: " + result.stderrText());
        }
        return result.stdoutText().lines().toList();
    }

    private static Path exportFilter(Path scratch, boolean scoped) throws IOException, InterruptedException {
        Path folder = Files.createTempDirectory(scratch, "filter");
        Path source = folder.resolve("ExportFilter.java");
        Path filter = folder.resolve("filter.bpf");
        try (InputStream in = Objects.requireNonNull(Bubblewrap.class.getResourceAsStream("ExportFilter.java"))) {
            Files.copy(in, source);
        }
        Processes.finish(Processes.java(
                        "-XX:TieredStopAtLevel=1",
                        source.toString(),
                        filter.toString(),
                        Boolean.toString(scoped),
                        Boolean.toString(Processes.uid() == 0))
                .start());
        return filter;
    }
}
