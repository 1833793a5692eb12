package cage.gateway.route.impl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import cage.gateway.inspect.impl.Forwarder;
import cage.gateway.spi.Stage;
import java.io.IOException;
import java.net.PasswordAuthentication;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * A target for Jazzer, which {@code cage.bench/fuzz} runs. An input is a byte that picks a stage, then a proxy's answer
 * to a tunnel, or what the sandbox sends to a forwarder.
 */
public final class ProxyFuzzer {
    private static final List<String> SEEDS = List.of(
            "\0HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nVia: proxy\r\n\r\ndata",
            "\0HTTP/1.1 407 Who\r\nProxy-Authenticate: NTLM, Basic realm=\"office\"\r\n\r\n",
            "\1\5\2\1\0\5\0\0\3\2abppdata",
            "\2POST / HTTP/1.1\r\nConnection: x\r\nContent-Length: 2\r\n\r\nokGET / HTTP/1.1\r\n\r\n");

    private ProxyFuzzer() {}

    /** Writes the first inputs into a folder. */
    public static void main(String[] arguments) throws IOException {
        for (int i = 0; i < SEEDS.size(); i++) {
            Files.writeString(Path.of(arguments[0], "seed-" + i), SEEDS.get(i), ISO_8859_1);
        }
    }

    /** Throws if a stage has a fault, if the split matters, or if the proxy is sent to another server. */
    public static void fuzzerTestOneInput(byte[] input) {
        String text = new String(input, ISO_8859_1);
        if (!text.isEmpty() && !play(text, 1).equals(play(text, text.length()))) {
            throw new AssertionError("the split changed the outcome");
        }
    }

    private static String play(String input, int piece) {
        int kind = input.charAt(0) % 3;
        Stage stage =
                switch (kind) {
                    case 0 -> new ConnectTunnel("a.test:80", null);
                    case 1 -> new SocksTunnel("a.test", 80, new PasswordAuthentication("user", new char[1]));
                    default -> Forwarder.of("a.test:80", "", "only HTTP");
                };
        try {
            Piped piped = new Piped(List.of(stage), piece);
            if (kind < 2) {
                return piped.answer(input.substring(1)).ready + " " + piped.atProxy + piped.atSandbox;
            }
            String request = piped.send(input.substring(1)).atProxy.toString();
            if (!request.isEmpty() && !request.startsWith(" http://a.test:80/", request.indexOf(' '))) {
                throw new AssertionError("the proxy was asked for " + request);
            }
            return request;
        } catch (IOException e) {
            if (!String.valueOf(e.getMessage()).matches("[ -~]+")) {
                throw new AssertionError("the reason is unfit to print", e);
            }
            return "refused";
        }
    }
}
