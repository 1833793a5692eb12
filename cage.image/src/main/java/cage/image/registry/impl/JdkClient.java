package cage.image.registry.impl;

import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.ProxySelector;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;

/**
 * An {@link HttpClient} that is cheap to start, and can be closed on JDK 17 too. It has no {@code Authenticator}, with
 * which it would drop a request's own Authorization.
 */
final class JdkClient implements Closeable {
    /** For a client that speaks only plain HTTP. Without a context it would load TLS and the JVM's authorities. */
    static final SSLContext NO_TLS = new SSLContext(null, null, "none") {};

    private final HttpClient client;
    private final List<Thread> selector;

    JdkClient(SSLContext context, Proxy proxy, Duration connect) {
        client = HttpClient.newBuilder()
                .version(HttpClient.Version.HTTP_1_1) // each layer gets a connection and a TCP window of its own
                .executor(Runnable::run) // a pool would cost a switch of threads for every few buffers
                .followRedirects(HttpClient.Redirect.NEVER)
                .proxy(ProxySelector.of((InetSocketAddress) proxy.address()))
                .connectTimeout(connect)
                .sslContext(context)
                .sslParameters(new SSLParameters())
                .build();
        selector = selectorOf(client);
        selector.forEach(thread -> thread.setName("cage-registry-selector"));
    }

    /** A client's text ends in its number, which is also in the name of the one thread that it has started. */
    private static List<Thread> selectorOf(HttpClient client) {
        String name = client.toString().replaceFirst(".*\\((\\d+)\\)", "HttpClient-$1-SelectorManager");
        Thread[] threads = new Thread[2 * Thread.activeCount() + 64];
        return Arrays.stream(threads, 0, Thread.enumerate(threads))
                .filter(thread -> thread.getName().equals(name))
                .toList();
    }

    /** Returns with the head. A failure or an interrupt closes the connection. */
    HttpResponse<Void> send(HttpRequest request, ReplyBody body) throws IOException, InterruptedException {
        CompletableFuture<HttpResponse<Void>> reply = client.sendAsync(request, head -> body);
        try {
            return reply.get();
        } catch (ExecutionException e) {
            // The JDK leaves the socket of a malformed head open. Only a future that is not done cancels an exchange.
            reply.newIncompleteFuture().cancel(true);
            throw e.getCause() instanceof IOException failure ? failure : new IOException(e.getCause());
        } finally {
            reply.cancel(true);
        }
    }

    /** An interrupted selector closes the idle connections and ends. JDK 17 leaves the busy ones to their calls. */
    @Override
    public void close() throws IOException {
        try {
            for (Thread thread : selector) {
                thread.interrupt();
                thread.join();
            }
            if (client instanceof AutoCloseable modern) {
                modern.close();
            }
        } catch (InterruptedException e) {
            throw Waits.interrupted();
        } catch (Exception e) {
            throw new IOException(e);
        }
    }
}
