package app;

import cage.api.Cage;
import cage.api.Command;
import cage.api.Network;
import cage.api.RunResult;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;

/** For each argument, has a sandbox with that kind of network call a server on loopback, and prints what came of it. */
public final class Filtered {
    private static final String TOKEN = "a-token-of-the-test";

    private Filtered() {}

    public static void main(String... kinds) throws Exception {
        try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getByName("127.0.0.1"))) {
            Thread greeter = new Thread(() -> greet(server));
            greeter.setDaemon(true);
            greeter.start();
            for (String kind : kinds) {
                try {
                    System.out.println(kind + ": " + call(kind, server.getLocalPort()));
                } catch (SandboxException e) {
                    System.out.println(kind + " refused: " + e.getMessage());
                }
            }
        }
    }

    private static String call(String kind, int port) throws SandboxException, InterruptedException {
        Network service = Network.filtered().hostService("server.test:7=127.0.0.1:" + port);
        String script = "cat </dev/tcp/server.test/7";
        return switch (kind) {
            case "host" -> run(Network.host(), "cat </dev/tcp/127.0.0.1/" + port);
            case "filtered" -> run(service, script);
            case "secret" ->
                run(
                        service.hostService("api.test:443=127.0.0.1:" + port).secret("TOKEN@api.test", TOKEN),
                        "[[ $TOKEN && $TOKEN != " + TOKEN + " ]] && " + script);
            case "own gateway" -> run(service.secret("TOKEN@api.test", TOKEN).ownGateway(true), script);
            default -> throw new IllegalArgumentException(kind);
        };
    }

    private static String run(Network network, String script) throws SandboxException, InterruptedException {
        RunResult result =
                Cage.launcher().run(SandboxPolicy.builder().network(network).build(), Command.of("bash", "-c", script));
        return result.stdoutText() + result.stderrText();
    }

    private static void greet(ServerSocket server) {
        while (!server.isClosed()) {
            try (Socket client = server.accept()) {
                client.getOutputStream().write("hello".getBytes(StandardCharsets.US_ASCII));
            } catch (IOException e) {
                if (!server.isClosed()) {
                    throw new UncheckedIOException(e);
                }
            }
        }
    }
}
