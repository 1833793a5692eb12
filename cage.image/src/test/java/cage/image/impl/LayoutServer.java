package cage.image.impl;

import cage.image.impl.LayoutMaker.Ref;
import cage.image.registry.impl.ScriptedServer;
import cage.image.registry.impl.ScriptedServer.Call;
import java.io.IOException;
import java.io.OutputStream;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;

/** Serves a layout as a registry on loopback, and can stop in the middle of a blob. */
final class LayoutServer implements AutoCloseable {
    private static final String CLOSE = "Connection: close";

    private final LayoutMaker layout;
    private final ScriptedServer server;
    private final Map<String, String> tags = new ConcurrentHashMap<>();
    private final Map<String, CountDownLatch> stalls = new ConcurrentHashMap<>();
    private final Set<String> breaking = ConcurrentHashMap.newKeySet();
    private final Map<String, CountDownLatch> limited = new ConcurrentHashMap<>();

    /** The digest of each request, a space, and the offset that it asked for. */
    final List<String> requests = new CopyOnWriteArrayList<>();

    LayoutServer(LayoutMaker layout) throws IOException {
        this.layout = layout;
        server = new ScriptedServer(new ServerSocket(), this::answer);
    }

    String host() {
        return server.authority();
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
    }

    private void answer(Call call) throws IOException, InterruptedException {
        String name = call.target().replaceFirst(".*/", "");
        int from = Integer.parseInt("0" + call.header("Range").replaceAll("\\D", ""));
        try (OutputStream out = call.socket().getOutputStream()) {
            send(call, out, tags.getOrDefault(name, name), from);
        }
    }

    private void send(Call call, OutputStream out, String digest, int from) throws IOException, InterruptedException {
        requests.add(digest + " " + from);
        Path file = layout.file(new Ref("", digest, 0, ""));
        if (!Files.exists(file) || (from > 0 && breaking.remove(digest))) {
            call.head(404, 0, CLOSE);
            return;
        }
        CountDownLatch limit = limited.remove(digest);
        if (limit != null) {
            limit.await();
            call.head(429, 0, CLOSE, "Retry-After: 3600");
            return;
        }
        byte[] bytes = Files.readAllBytes(file);
        String range = "Content-Range: bytes " + from + "-" + (bytes.length - 1) + "/" + bytes.length;
        if (from > 0) {
            call.head(206, bytes.length - from, CLOSE, range);
        } else {
            call.head(200, bytes.length, CLOSE);
        }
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
}
