package cage.itest.network;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Command;
import cage.api.Redirect;
import java.io.BufferedWriter;
import java.io.IOException;
import java.util.List;
import java.util.StringJoiner;

/**
 * A Python that runs what a test tells it, and keeps its variables and sockets in between. An expression's value is
 * printed, and an {@code OSError} is printed by name, such as {@code ECONNRESET} or {@code EAI_NONAME}.
 */
public final class PythonClient {
    /** What {@link #hear} gives for a name that does not resolve. */
    public static final String NO_SUCH_NAME = "EAI_NONAME";

    private static final String END = "\u001e";

    private static final String PROGRAM = """
            import errno, os, struct, sys, time
            from socket import *

            def attempt(action, *arguments):
                try:
                    return action(*arguments)
                except gaierror as e:
                    return "EAI_NONAME" if e.errno == EAI_NONAME else "EAI " + e.strerror
                except OSError as e:
                    return errno.errorcode.get(e.errno, repr(e))

            def dial(host, port=443):
                return create_connection((host.encode(), port))

            def rest(connection):
                return connection.makefile("rb").read().decode()

            def hear(host, port=443):
                with dial(host, port) as connection:
                    return rest(connection)

            def echo(connection):
                connection.sendall(b"ping\\n")
                return connection.recv(5, MSG_WAITALL).decode().strip()

            def name_server():
                return next(line.split()[1] for line in open("/etc/resolv.conf") if line.startswith("nameserver")), 53

            def query(name, type=1):
                labels = b"".join(bytes([len(label)]) + label for label in name.split(b"."))
                return struct.pack("!6H", 7, 0x100, 1, 0, 0, 0) + labels + struct.pack("!BHH", 0, type, 1)

            def exchange(packet):
                with create_connection(name_server()) as connection, connection.makefile("rb") as answer:
                    connection.sendall(struct.pack("!H", len(packet)) + packet)
                    return answer.read(int.from_bytes(answer.read(2), "big"))

            for request in sys.stdin:
                request = request.replace("\\x1e", "\\n")
                try:
                    request = compile(request, "test", "eval")
                except SyntaxError:
                    request = compile(request, "test", "exec")
                result = attempt(eval, request, globals())
                print("\\x1e" if result is None else f"{result}\\n\\x1e", flush=True)
            """;

    /** The program, which needs pipes for stdin and stdout. */
    public static final List<String> WORDS = List.of("/usr/bin/python3", "-ISc", PROGRAM);

    private final Process process;

    public PythonClient(Process process) {
        this.process = process;
    }

    public static Command command() {
        return Command.builder(WORDS)
                .stdin(Redirect.pipe())
                .stderr(Redirect.inherit())
                .build();
    }

    /** Connects, and returns all that the server says. */
    public String hear(String host, int port) throws IOException {
        return run("hear('%s', %d)".formatted(host, port));
    }

    public String hear(String host) throws IOException {
        return hear(host, 443);
    }

    /** Returns what the code printed, without the last line's end. */
    public String run(String code) throws IOException {
        begin(code);
        return result();
    }

    /** The first half of {@link #run}, for code that waits for the test. */
    public void begin(String code) throws IOException {
        BufferedWriter requests = process.outputWriter();
        requests.write(code.replace("\n", END) + "\n");
        requests.flush();
    }

    public String result() throws IOException {
        StringJoiner lines = new StringJoiner("\n");
        for (String line; !END.equals(line = process.inputReader().readLine()); ) {
            assertThat(line)
                    .as("Python's answer after '%s'; the run's log has its stderr", lines)
                    .isNotNull();
            lines.add(line);
        }
        return lines.toString();
    }

    /** Lets it exit, and waits for its outcome. */
    public void end() throws IOException, InterruptedException {
        process.getOutputStream().close();
        assertThat(process.waitFor()).isZero();
    }
}
