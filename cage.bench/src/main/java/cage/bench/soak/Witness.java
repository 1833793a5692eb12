package cage.bench.soak;

import cage.api.Cage;
import cage.api.Command;
import cage.api.Network;
import cage.api.RunResult;
import cage.api.SandboxException;
import cage.api.SandboxLauncher;
import cage.api.SandboxPolicy;
import cage.api.SandboxPool;
import cage.api.SandboxProcess;
import cage.api.Terminal;
import cage.bench.support.Processes;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A launch whose command describes its own confinement, so that a fault which is passed over in silence shows. */
public final class Witness implements Closeable {
    /** How the command gets to run. */
    enum Route {
        PLAIN,
        TERMINAL_AND_COPY_ON_WRITE,
        TERMINAL,
        POOL,
        EXEC,
        FILTERED;

        /** Those of this JVM's isolation. */
        static List<Route> all() {
            return List.of(
                    PLAIN, Processes.underLandlock() ? TERMINAL : TERMINAL_AND_COPY_ON_WRITE, POOL, EXEC, FILTERED);
        }
    }

    private static final int EXIT_CODE = 7;
    private static final String SCRIPT = """
            grep -E '^(Uid|Gid|Groups|Cap...|NoNewPrivs|Seccomp.*|SigBlk|SigIgn):' /proc/self/status
            cut -d ' ' -f 5,6 /proc/self/mountinfo
            cat /proc/self/limits /proc/sys/kernel/hostname /etc/passwd
            readlink /proc/self/ns/* | grep -Fx "$1" | cut -d : -f 1
            echo $$ "$PWD" /proc/self/fd/* /* /dev/*
            [ ! -t 0 ] || stty size </dev/tty
            [ ! -d /layered ] || echo changed >/layered/file
            exit 7
            """;

    /** Landlock alone keeps the command from listing the root, and the supervisor alone from its parent. */
    private static final String LANDLOCK_SCRIPT = """
            grep -E '^(Uid|Gid|Groups|Cap...|NoNewPrivs|Seccomp.*|SigBlk|SigIgn):' /proc/self/status
            grep -c "^TracerPid:.$PPID$" /proc/self/status
            cat /proc/self/limits /proc/sys/kernel/hostname /etc/hosts
            kill -0 $PPID 2>/dev/null
            echo $? "${PWD##*/}" /proc/self/fd/* /* /tmp/*
            [ ! -t 0 ] || stty size </dev/tty
            exit 7
            """;

    /** The connection is still open when the command ends. */
    private static final String CONNECT =
            "bash -c 'exec 3<>" + FilteredScenarios.SERVICE + " && { sleep 3600 >/dev/null 2>&1 & echo connected; }'\n";

    private static final String CONNECTED = "connected\n";

    private static final Path OUT = Path.of("out").toAbsolutePath();
    private static final Path LAYERED = Path.of("layered").toAbsolutePath();
    private static final Path LAYERS = Path.of(".local/state/cage/layers");

    private final SandboxLauncher launcher;
    private final Route route;
    private final SandboxPolicy policy;
    private final Command command;
    private final String expected;

    /** The host service. Connections wait in its queue until the next undisturbed launch. */
    private final ServerSocketChannel server = ServerSocketChannel.open();

    Witness(SandboxLauncher launcher, Route route) throws IOException, InterruptedException {
        this.launcher = launcher;
        this.route = route;
        StringJoiner callersNamespaces = new StringJoiner("\n");
        try (Stream<Path> links = Files.list(Path.of("/proc/self/ns"))) {
            for (Path link : links.toList()) {
                callersNamespaces.add(Files.readSymbolicLink(link).toString());
            }
        }
        SandboxPolicy.Builder confinement = policy().toBuilder();
        server.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 1000)
                .configureBlocking(false);
        String first = route == Route.FILTERED ? CONNECT : "";
        if (route == Route.FILTERED) {
            Network network = FilteredScenarios.leadingTo(server.socket().getLocalPort());
            confinement.network(
                    Processes.underLandlock() ? network : network.publish(FilteredScenarios.PUBLISHED_PORT, 7000));
        }
        Command.Builder script = Processes.underLandlock()
                ? Command.builder("sh", "-c", first + LANDLOCK_SCRIPT)
                : Command.builder("sh", "-c", first + SCRIPT, "sh", callersNamespaces.toString());
        if (route == Route.TERMINAL_AND_COPY_ON_WRITE) {
            confinement.copyOnWrite(Files.createDirectories(LAYERED), "/layered");
        }
        if (route == Route.TERMINAL_AND_COPY_ON_WRITE || route == Route.TERMINAL) {
            script.terminal(Terminal.of(100, 30));
        }
        policy = confinement.build();
        command = script.build();
        expected = run().stdoutText();
        Findings.expect(expected.contains("Seccomp:\t2"), expected);
        Findings.expect(expected.startsWith(CONNECTED) == (route == Route.FILTERED), expected);
    }

    /** A caller to be killed. It launches on the given backend when its input ends. */
    public static void main(String[] arguments) throws Exception {
        System.in.readAllBytes();
        // The command does not end by itself, so a broken tie leaves it behind.
        Cage.launcher(arguments[0]).start("witness", policy(), Command.of("sleep", "3600"));
        Runtime.getRuntime().halt(0);
    }

    /** Returns how the launch ended, and throws if that is neither a refusal nor the truth. */
    String launch(boolean mayBeKilled) throws IOException, InterruptedException {
        return launch(mayBeKilled, false);
    }

    /** The same where the gateway may have no descriptor for a connection. */
    String launchInAShortage() throws IOException, InterruptedException {
        return launch(false, true);
    }

    private String launch(boolean mayBeKilled, boolean mayBeCutOff) throws IOException, InterruptedException {
        RunResult result;
        try {
            result = run();
        } catch (SandboxException e) {
            return "refused: " + String.valueOf(e.getMessage()).replaceAll("(?<= )/[^ :,;]*", "PATH");
        }
        if (mayBeKilled && result.outcome().exitValue() == 137) {
            return "killed";
        }
        Findings.expect(
                result.outcome().exitCode().equals(OptionalInt.of(EXIT_CODE)), result.outcome() + result.stderrText());
        if (mayBeCutOff && expected.equals(CONNECTED + result.stdoutText())) {
            return "ran with no connection";
        }
        Set<String> lines = result.stdoutText().lines().collect(Collectors.toSet());
        Findings.expect(
                result.stdoutText().equals(expected),
                "lacks "
                        + expected.lines().filter(line -> !lines.contains(line)).toList() + " and has "
                        + lines.stream()
                                .filter(line -> !expected.contains(line))
                                .toList());
        return "ran";
    }

    /** Also looks for what this or an earlier launch has left on disk. */
    void launchUndisturbed() throws IOException, InterruptedException {
        String ending = launch(false);
        Findings.expect(ending.equals("ran"), ending);
        for (SocketChannel waiting = server.accept(); waiting != null; waiting = server.accept()) {
            expectEnded(waiting.socket());
        }
        if (route == Route.TERMINAL_AND_COPY_ON_WRITE) {
            for (Path folder : List.of(LAYERED, LAYERS)) {
                try (Stream<Path> files = Files.list(folder)) {
                    List<Path> left = files.toList();
                    Findings.expect(left.isEmpty(), left);
                }
            }
        }
    }

    @Override
    public void close() throws IOException {
        server.close();
    }

    private static void expectEnded(Socket socket) throws IOException {
        try (socket) {
            FilteredScenarios.expectEnded(socket);
        }
    }

    private RunResult run() throws IOException, InterruptedException {
        if (route == Route.POOL) {
            try (SandboxPool pool = launcher.prepare(policy, 1)) {
                return pool.run(command);
            }
        }
        if (route == Route.EXEC) {
            try (SandboxProcess sandbox = launcher.open("witness", policy)) {
                return sandbox.run(command);
            }
        }
        RunResult result = launcher.run("witness", policy, command);
        if (result.changes().isPresent()) {
            result.changes().get().close();
        }
        return result;
    }

    private static SandboxPolicy policy() throws IOException {
        // Root's command is another user.
        Files.setPosixFilePermissions(Files.createDirectories(OUT), PosixFilePermissions.fromString("rwxrwxrwx"));
        return SandboxPolicy.builder()
                .writable(OUT, Processes.underLandlock() ? OUT.toString() : "/out")
                .timeout(Duration.ofHours(1))
                .openFiles(100)
                .denySyscalls("mkdirat")
                .stopWithCaller(true)
                .build();
    }
}
