package cage.bench.soak;

import static java.nio.charset.StandardCharsets.US_ASCII;

import cage.api.Command;
import cage.api.Network;
import cage.api.SandboxLauncher;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.bench.support.Action;
import cage.bench.support.Held;
import cage.bench.support.Processes;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;

/** The ways in which the soak uses a filtered network. The thread that launches is also the server, on loopback. */
final class FilteredScenarios {
    /** Below the ports that the kernel hands out, and apart from another run's. */
    static final int PUBLISHED_PORT = 20_000 + (int) (ProcessHandle.current().pid() % 10_000);

    static final String SERVICE = "/dev/tcp/service.test/7";

    private static final int PATIENCE_MILLIS = (int) Findings.PATIENCE.toMillis();
    private static final int OPEN_AT_A_KILL = 3;
    private static final String GREETER = """
            use IO::Socket::INET;
            my $server = IO::Socket::INET->new(LocalAddr => "127.0.0.1:7000", Listen => 1) or die $!;
            syswrite STDOUT, "\\n";
            syswrite my $client = $server->accept, $ARGV[0];
            sleep;
            """;

    private final SandboxLauncher launcher;
    private final AtomicInteger threads = new AtomicInteger();

    FilteredScenarios(SandboxLauncher launcher) {
        this.launcher = launcher;
    }

    /** A network in which {@link #SERVICE} leads to this port of the host. */
    static Network leadingTo(int port) {
        return Network.filtered().hostService("service.test:7=127.0.0.1:" + port);
    }

    /** A connection that the gateway still holds makes the read time out. */
    static void expectEnded(Socket socket) throws IOException {
        socket.setSoTimeout(PATIENCE_MILLIS);
        try {
            Findings.expect(socket.getInputStream().read() < 0, "bytes");
        } catch (SocketException reset) {
            // That is an end too.
        }
    }

    Map<String, Action> all() {
        Map<String, Action> all = new LinkedHashMap<>();
        all.put("filtered", this::exchange);
        all.put("kill with open connections", this::killWithOpenConnections);
        all.put("kill while connecting", this::killWhileConnecting);
        if (!Processes.underLandlock()) {
            // Each thread publishes at one address again and again, so the port must be free once a wait has returned.
            ThreadLocal<String> address = ThreadLocal.withInitial(() -> "127.0.1." + threads.incrementAndGet());
            all.put("published port", () -> published(address.get()));
        }
        return all;
    }

    private void exchange() throws Exception {
        String text = anyText();
        String script = "! : </dev/tcp/denied.test/7 && exec 3<>" + SERVICE + " && echo " + text + " >&3 && cat <&3";
        try (ServerSocket server = listen();
                SandboxProcess sandbox = start(leadingTo(server.getLocalPort()), "bash", "-c", script)) {
            try (Socket socket = patient(server.accept())) {
                socket.getOutputStream().write(socket.getInputStream().readNBytes(text.length() + 1));
            }
            String output = new String(sandbox.getInputStream().readAllBytes(), US_ASCII);
            Findings.expect(sandbox.await().succeeded(), sandbox.outcome());
            Findings.expect(output.equals(text + "\n"), output);
        }
    }

    private void killWithOpenConnections() throws Exception {
        String script = ("exec {fd}<>" + SERVICE + "; ").repeat(OPEN_AT_A_KILL) + "exec sleep 3600";
        try (Held held = new Held();
                ServerSocket server = listen();
                SandboxProcess sandbox = start(leadingTo(server.getLocalPort()), "bash", "-c", script)) {
            List<Socket> sockets = new ArrayList<>();
            for (int i = 0; i < OPEN_AT_A_KILL; i++) {
                sockets.add(patient(held.add(server.accept())));
            }
            sockets.get(0).getOutputStream().write(new byte[4096]); // which nobody reads
            kill(sandbox, sockets);
        }
    }

    private void killWhileConnecting() throws Exception {
        String script = "while :; do : <" + SERVICE + "; done 2>/dev/null";
        try (ServerSocket server = listen();
                SandboxProcess sandbox = start(leadingTo(server.getLocalPort()), "bash", "-c", script)) {
            Scenarios.pause(20);
            kill(sandbox, List.of());
        }
    }

    private void published(String address) throws Exception {
        String text = anyText();
        Network network = Network.filtered().publish(address + ":" + PUBLISHED_PORT + ":7000");
        try (SandboxProcess sandbox = start(network, "perl", "-e", GREETER, text)) {
            Findings.expect(sandbox.getInputStream().read() == '\n', "no server");
            try (Socket socket = patient(new Socket(InetAddress.getByName(address), PUBLISHED_PORT))) {
                String greeting = new String(socket.getInputStream().readNBytes(text.length()), US_ASCII);
                Findings.expect(greeting.equals(text), greeting);
                kill(sandbox, List.of(socket));
            }
        }
    }

    private static void kill(SandboxProcess sandbox, List<Socket> sockets) throws Exception {
        sandbox.kill();
        Findings.expect(sandbox.await().killed(), sandbox.outcome());
        for (Socket socket : sockets) {
            expectEnded(socket);
        }
    }

    private SandboxProcess start(Network network, String... command) throws IOException {
        return launcher.start(
                SandboxPolicy.builder().network(network).stopWithCaller(true).build(), Command.of(command));
    }

    private static ServerSocket listen() throws IOException {
        ServerSocket server = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
        server.setSoTimeout(PATIENCE_MILLIS);
        return server;
    }

    private static Socket patient(Socket socket) throws SocketException {
        socket.setSoTimeout(PATIENCE_MILLIS);
        return socket;
    }

    private static String anyText() {
        return Long.toString(ThreadLocalRandom.current().nextLong(Long.MAX_VALUE));
    }
}
