package cage.itest.cli;

import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Stands before a server on loopback, and holds back each connection's replies after their first bytes. */
public final class StallingRelay implements Closeable {
    private final ServerSocket listener = new ServerSocket(0, 0, InetAddress.getLoopbackAddress());
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final List<Socket> sockets = new CopyOnWriteArrayList<>();
    private final CountDownLatch stalled = new CountDownLatch(1);
    private final CountDownLatch released = new CountDownLatch(1);

    public StallingRelay(int port, int bytes) throws IOException {
        start(() -> {
            while (true) {
                Socket client = listener.accept();
                Socket server = new Socket(listener.getInetAddress(), port);
                sockets.addAll(List.of(client, server));
                start(() -> client.getInputStream().transferTo(server.getOutputStream()));
                start(() -> reply(server, client, bytes));
            }
        });
    }

    /** Returns {@code 127.0.0.1:PORT}. */
    public String host() {
        return "127.0.0.1:" + listener.getLocalPort();
    }

    public void awaitStall() throws InterruptedException {
        stalled.await();
    }

    /** Lets everything through from now on. */
    public void release() {
        released.countDown();
    }

    @Override
    public void close() throws IOException {
        listener.close();
        threads.shutdownNow();
        for (Socket socket : sockets) {
            socket.close();
        }
    }

    private long reply(Socket server, Socket client, int bytes) throws IOException, InterruptedException {
        try (client) {
            byte[] buffer = new byte[bytes];
            for (int left = bytes; left > 0; ) {
                int count = server.getInputStream().read(buffer, 0, left);
                if (count < 0) {
                    return 0;
                }
                client.getOutputStream().write(buffer, 0, count);
                left -= count;
            }
            stalled.countDown();
            released.await();
            return server.getInputStream().transferTo(client.getOutputStream());
        }
    }

    /** A failure here is a connection that has ended, which its client reports. */
    @SuppressWarnings("FutureReturnValueIgnored")
    private void start(Callable<Long> work) {
        threads.submit(work);
    }
}
