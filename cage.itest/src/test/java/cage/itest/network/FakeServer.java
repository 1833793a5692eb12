package cage.itest.network;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;

/** A TCP or TLS server with a thread for each connection. */
public final class FakeServer implements AutoCloseable {
    /** What a server does with a connection, which is closed afterwards. */
    @FunctionalInterface
    public interface Conversation {
        void have(Socket socket) throws Exception;
    }

    /** Sends back all that it gets. */
    public static final Conversation ECHO = socket -> socket.getInputStream().transferTo(socket.getOutputStream());

    /** Says one word and closes. */
    public static Conversation saying(String word) {
        return socket -> socket.getOutputStream().write(word.getBytes(UTF_8));
    }

    private final ServerSocket listener;
    private final Thread acceptor;
    private final AtomicInteger accepted = new AtomicInteger();
    private final List<Socket> open = new CopyOnWriteArrayList<>();
    private final List<Exception> failures = new CopyOnWriteArrayList<>();

    FakeServer(ServerSocket unbound, InetSocketAddress address, Conversation conversation) throws IOException {
        listener = unbound;
        listener.bind(address, 4096);
        acceptor = started(() -> acceptAll(conversation));
    }

    public int port() {
        return listener.getLocalPort();
    }

    /** How many connections have arrived. */
    public int accepted() {
        return accepted.get();
    }

    /** What the conversations have thrown. */
    public List<Exception> failures() {
        return List.copyOf(failures);
    }

    private void acceptAll(Conversation conversation) {
        try {
            while (true) {
                Socket socket = listener.accept();
                open.add(socket);
                accepted.incrementAndGet();
                started(() -> converse(conversation, socket));
            }
        } catch (IOException e) {
            if (!listener.isClosed()) {
                failures.add(e);
            }
        }
    }

    private void converse(Conversation conversation, Socket socket) {
        try (socket) {
            conversation.have(socket);
        } catch (Exception e) {
            failures.add(e);
        } finally {
            open.remove(socket);
        }
    }

    private static Thread started(Runnable work) {
        Thread thread = new Thread(work, "fake-server");
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    @Override
    public void close() throws IOException, InterruptedException {
        listener.close();
        acceptor.join();
        for (Socket socket : open) {
            socket.close();
        }
    }
}
