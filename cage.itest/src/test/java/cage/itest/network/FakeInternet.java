package cage.itest.network;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.Assume.assumeTrue;

import cage.itest.harness.Run;
import cage.itest.network.FakeServer.Conversation;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import javax.net.ssl.SSLContext;

/**
 * All that a gateway can reach during one test: a resolver and the servers that the test starts.
 *
 * <p>{@code cage.itest/own-network} gives the run a network namespace with nothing but loopback, where any user can bind
 * any port of 203.0.113.0/24 and 2001:db8::/32, which are public to a gateway, and of the private ranges and
 * 169.254.7.0/24. Every process of the run asks {@link #resolver()} for names and trusts {@link StagedKeys#authority()}.
 * This JVM caches no answer.
 *
 * <p>A server's {@code host} is an address, or a name, which gets a public address of its own unless it has had one.
 */
public final class FakeInternet implements AutoCloseable {
    private final FakeResolver resolver;
    private final Map<String, String> addresses = new HashMap<>();
    private final Deque<AutoCloseable> servers = new ArrayDeque<>();

    /** Skips the test if the run has no network of its own, and fails it if a real one is in reach. */
    public FakeInternet() throws IOException {
        assumeTrue(
                "this host gives the run no network of its own: "
                        + Run.networkLack().orElse(""),
                Run.networkLack().isEmpty());
        for (NetworkInterface link : Collections.list(NetworkInterface.getNetworkInterfaces())) {
            assertThat(link.isLoopback() || !link.isUp())
                    .as("%s leads to no real network", link)
                    .isTrue();
        }
        assertThat(Files.readAllLines(Path.of("/etc/resolv.conf")))
                .filteredOn(line -> line.startsWith("nameserver"))
                .containsExactly("nameserver " + FakeResolver.ADDRESS);
        System.setProperty("sun.net.httpserver.nodelay", "true");
        resolver = new FakeResolver();
    }

    public FakeResolver resolver() {
        return resolver;
    }

    /** The address at which the servers of this host listen. */
    public String addressOf(String host) throws IOException {
        if (host.matches("[0-9.]+|.*:.*")) {
            return host;
        }
        if (!addresses.containsKey(host)) {
            addresses.put(host, "203.0.113." + (100 + addresses.size()));
            resolver.set(host, addresses.get(host));
        }
        return addresses.get(host);
    }

    /** Port 0 stands for any. */
    public FakeServer tcp(String host, int port, Conversation conversation) throws IOException {
        return kept(new FakeServer(new ServerSocket(), at(host, port), conversation));
    }

    /** A listener that the test accepts from itself. */
    public ServerSocket listen(String host, int port) throws IOException {
        ServerSocket listener = kept(new ServerSocket());
        listener.bind(at(host, port), 4096);
        return listener;
    }

    /** Makes a port that never answers: the kernel drops what a listener with a full queue is sent. */
    public void silent(String host, int port) throws IOException {
        kept(new ServerSocket()).bind(at(host, port), 1);
        for (int queued = 0; queued < 2; queued++) {
            kept(new Socket()).connect(at(host, port));
        }
    }

    /** The conversation gets an {@code SSLSocket}. */
    public FakeServer tls(String host, int port, SSLContext keys, Conversation conversation) throws IOException {
        ServerSocket unbound = keys.getServerSocketFactory().createServerSocket();
        return kept(new FakeServer(unbound, at(host, port), conversation));
    }

    public void http(String host, int port, HttpHandler handler) throws IOException {
        serve(HttpServer.create(at(host, port), 0), handler);
    }

    /** Serves port 443 with a certificate that the run trusts. */
    public void https(String host, HttpHandler handler) throws IOException, GeneralSecurityException {
        https(host, 443, StagedKeys.server(), handler);
    }

    public void https(String host, int port, SSLContext keys, HttpHandler handler) throws IOException {
        HttpsServer server = HttpsServer.create(at(host, port), 0);
        server.setHttpsConfigurator(new HttpsConfigurator(keys));
        serve(server, handler);
    }

    /** Answers every request with this text. */
    public static HttpHandler text(String body) {
        return exchange -> reply(exchange, 200, body.getBytes(UTF_8));
    }

    /** Serves a folder. A path that ends in a slash stands for its {@code index.html}. */
    public static HttpHandler files(Path folder) {
        return exchange -> {
            String path = exchange.getRequestURI().getPath();
            Path file = Path.of(folder + path + (path.endsWith("/") ? "index.html" : ""));
            if (file.toString().endsWith(".html")) {
                exchange.getResponseHeaders().set("Content-Type", "text/html");
            }
            boolean found = Files.isRegularFile(file);
            reply(exchange, found ? 200 : 404, found ? Files.readAllBytes(file) : new byte[0]);
        };
    }

    public static void reply(HttpExchange exchange, int status, byte[] body) throws IOException {
        try (exchange) {
            boolean empty = body.length == 0 || exchange.getRequestMethod().equals("HEAD");
            exchange.sendResponseHeaders(status, empty ? -1 : body.length);
            if (!empty) {
                exchange.getResponseBody().write(body);
            }
        }
    }

    private void serve(HttpServer server, HttpHandler handler) {
        ExecutorService threads = Executors.newCachedThreadPool();
        server.setExecutor(threads);
        server.createContext("/", handler);
        server.start();
        kept(() -> {
            server.stop(0);
            threads.shutdownNow();
        });
    }

    private InetSocketAddress at(String host, int port) throws IOException {
        return new InetSocketAddress(addressOf(host), port);
    }

    private <T extends AutoCloseable> T kept(T server) {
        servers.push(server);
        return server;
    }

    @Override
    public void close() throws Exception {
        try (resolver) {
            while (!servers.isEmpty()) {
                servers.pop().close();
            }
        }
    }
}
