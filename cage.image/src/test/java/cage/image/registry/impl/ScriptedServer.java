package cage.image.registry.impl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/** A server on loopback that answers with whatever bytes a test likes. It answers {@code /v2/} by itself. */
public final class ScriptedServer implements AutoCloseable {
    public interface Script {
        void answer(Call call) throws Exception;
    }

    /** A request, with the number of those before it. */
    public record Call(
            int number, String method, String target, Map<String, String> headers, String body, Socket socket) {
        public String header(String name) {
            return headers.getOrDefault(name, "");
        }

        void write(String text) throws IOException {
            socket.getOutputStream().write(text.getBytes(ISO_8859_1));
        }

        public void head(int status, int length, String... lines) throws IOException {
            StringBuilder head = new StringBuilder("HTTP/1.1 " + status + " X\r\nContent-Length: " + length + "\r\n");
            Stream.of(lines).forEach(line -> head.append(line).append("\r\n"));
            write(head + "\r\n");
        }

        void reply(int status, String text, String... lines) throws IOException {
            head(status, text.length(), lines);
            write(text);
        }

        void reset() throws IOException {
            socket.setSoLinger(true, 0);
            socket.close();
        }

        /** Returns when the client has closed the connection. */
        void stall() throws IOException {
            socket.getInputStream().transferTo(OutputStream.nullOutputStream());
        }

        void drip(String text) throws Exception {
            while (true) {
                write(text);
                Thread.sleep(5);
            }
        }
    }

    final List<Call> calls = new CopyOnWriteArrayList<>();
    final AtomicInteger accepted = new AtomicInteger();
    final Set<Socket> open = ConcurrentHashMap.newKeySet();

    private final AtomicInteger numbers = new AtomicInteger();
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final ServerSocket listener;
    private final Script script;

    public ScriptedServer(ServerSocket unbound, Script script) throws IOException {
        this.script = script;
        listener = unbound;
        listener.bind(new InetSocketAddress("127.0.0.1", 0));
        threads.submit(() -> {
            while (true) {
                Socket socket = listener.accept();
                open.add(socket);
                accepted.incrementAndGet();
                threads.submit(() -> serve(socket));
            }
        });
    }

    int port() {
        return listener.getLocalPort();
    }

    public String authority() {
        return "127.0.0.1:" + port();
    }

    List<String> headers(String name) {
        return calls.stream().map(call -> call.header(name)).toList();
    }

    /** Joins a client to this server, as a proxy does. */
    void takeOver(Socket client) throws Exception {
        try (Socket server = new Socket("127.0.0.1", port())) {
            server.setTcpNoDelay(true);
            threads.submit(() -> server.getInputStream().transferTo(client.getOutputStream()));
            client.getInputStream().transferTo(server.getOutputStream());
        }
    }

    private Void serve(Socket socket) throws Exception {
        try (socket) {
            socket.setTcpNoDelay(true);
            InputStream in = socket.getInputStream();
            while (true) {
                String[] first = line(in).split(" ");
                Map<String, String> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
                for (String line; !(line = line(in)).isEmpty(); ) {
                    headers.put(line.split(":", 2)[0], line.split(":", 2)[1].strip());
                }
                String body =
                        new String(in.readNBytes(Integer.parseInt(headers.getOrDefault("Content-Length", "0"))), UTF_8);
                if (first[1].equals("/v2/")) {
                    new Call(-1, first[0], first[1], headers, body, socket).reply(200, "{}");
                } else {
                    Call call = new Call(numbers.getAndIncrement(), first[0], first[1], headers, body, socket);
                    calls.add(call);
                    script.answer(call);
                }
            }
        } finally {
            open.remove(socket);
        }
    }

    private static String line(InputStream in) throws IOException {
        StringBuilder line = new StringBuilder();
        for (int c = in.read(); c != '\n'; c = in.read()) {
            if (c < 0) {
                throw new EOFException();
            }
            line.append((char) c);
        }
        return line.toString().stripTrailing();
    }

    @Override
    public void close() throws IOException {
        listener.close();
        threads.shutdownNow();
        for (Socket socket : open) {
            socket.close();
        }
    }
}
