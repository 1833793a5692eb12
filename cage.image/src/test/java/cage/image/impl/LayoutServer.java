package cage.image.impl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import cage.image.impl.LayoutMaker.Ref;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Serves a layout as a registry on loopback, and can stop in the middle of a blob. */
final class LayoutServer implements AutoCloseable {
    private final LayoutMaker layout;
    private final ServerSocket server;
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final Map<String, String> tags = new ConcurrentHashMap<>();
    private final Map<String, CountDownLatch> stalls = new ConcurrentHashMap<>();
    private final Set<String> breaking = ConcurrentHashMap.newKeySet();

    /** The digest of each request, a space, and the offset that it asked for. */
    private final Map<String, CountDownLatch> limited = new ConcurrentHashMap<>();

    final List<String> requests = new CopyOnWriteArrayList<>();

    LayoutServer(LayoutMaker layout) throws IOException {
        this.layout = layout;
        server = new ServerSocket(0, 0, InetAddress.getByName("127.0.0.1"));
        threads.execute(this::accept);
    }

    String host() {
        return "127.0.0.1:" + server.getLocalPort();
    }

    String repository() {
        return host() + "/tools";
    }

    /** Points a tag at a manifest or an index, and returns the reference. */
    String tag(String tag, Ref target) {
        tags.put(tag, target.digest());
        return repository() + ":" + tag;
    }

    /** The next request for the blob gets half of it, and the rest when the latch opens. */
    CountDownLatch stall(Ref blob) {
        CountDownLatch latch = new CountDownLatch(1);
        stalls.put(blob.digest(), latch);
        return latch;
    }

    /** The next request for the blob gets half of it, and the one after that is refused. */
    void breakOff(Ref blob) {
        breaking.add(blob.digest());
    }

    /** The next request for the blob is told to come back in an hour, when the latch opens. */
    CountDownLatch rateLimit(Ref blob) {
        CountDownLatch latch = new CountDownLatch(1);
        limited.put(blob.digest(), latch);
        return latch;
    }

    List<Long> offsetsAskedOf(Ref blob) {
        return requests.stream()
                .filter(request -> request.startsWith(blob.digest()))
                .map(request -> Long.valueOf(request.substring(request.indexOf(' ') + 1)))
                .toList();
    }

    @Override
    public void close() throws IOException {
        server.close();
        threads.shutdownNow();
    }

    private void accept() {
        try {
            while (true) {
                Socket client = server.accept();
                threads.execute(() -> answer(client));
            }
        } catch (IOException e) {
            // The test is over.
        }
    }

    private void answer(Socket client) {
        try (client) {
            BufferedReader in = new BufferedReader(new InputStreamReader(client.getInputStream(), ISO_8859_1));
            OutputStream out = client.getOutputStream();
            String name = in.readLine().replaceFirst(" HTTP/.*", "").replaceFirst(".*/", "");
            int from = 0;
            for (String line; !(line = in.readLine()).isEmpty(); ) {
                from = line.startsWith("Range:") ? Integer.parseInt(line.replaceAll("\\D", "")) : from;
            }
            if (name.isEmpty()) {
                head(out, "200 OK", 0);
            } else {
                send(out, tags.getOrDefault(name, name), from);
            }
        } catch (IOException | InterruptedException e) {
            // The client has gone, or the test is over.
        }
    }

    private void send(OutputStream out, String digest, int from) throws IOException, InterruptedException {
        requests.add(digest + " " + from);
        Path file = layout.file(new Ref("", digest, 0, ""));
        if (!Files.exists(file) || (from > 0 && breaking.remove(digest))) {
            head(out, "404 Not Found", 0);
            return;
        }
        CountDownLatch limit = limited.remove(digest);
        if (limit != null) {
            limit.await();
            head(out, "429 Too Many Requests\r\nRetry-After: 3600", 0);
            return;
        }
        byte[] bytes = Files.readAllBytes(file);
        String range = "\r\nContent-Range: bytes " + from + "-" + (bytes.length - 1) + "/" + bytes.length;
        head(out, from > 0 ? "206 Partial Content" + range : "200 OK", bytes.length - from);
        CountDownLatch stall = stalls.remove(digest);
        int half = Math.max(from, bytes.length / 2);
        out.write(bytes, from, half - from);
        if (stall != null) {
            stall.await();
        }
        if (!breaking.contains(digest)) {
            out.write(bytes, half, bytes.length - half);
        }
    }

    private static void head(OutputStream out, String status, int length) throws IOException {
        out.write(("HTTP/1.1 " + status + "\r\nConnection: close\r\nContent-Length: " + length + "\r\n\r\n")
                .getBytes(ISO_8859_1));
    }
}
