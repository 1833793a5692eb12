package cage.image.impl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import cage.api.Image;
import cage.api.ImageReference;
import cage.api.ImageStore;
import cage.api.PullPolicy;
import cage.api.Text;
import cage.image.impl.LayoutMaker.Ref;
import cage.image.manifest.impl.Digest;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** An empty cache on an amd64 machine, an empty layout, and a registry that serves it. */
@Timeout(60)
abstract class StoreFixture {
    final Map<String, String> properties = new ConcurrentHashMap<>();
    final ExecutorService threads = Executors.newCachedThreadPool();
    ImageStore store = storeIn(Duration.ZERO);

    @TempDir
    Path scratch;

    Path images;
    LayoutMaker layout;
    LayoutServer registry;

    @BeforeEach
    void place() throws IOException {
        properties.put("cage.image.dir", scratch + "/cage");
        images = scratch.resolve("cage/images");
        layout = new LayoutMaker(scratch.resolve("layout"));
        registry = new LayoutServer(layout);
    }

    @AfterEach
    void stop() throws IOException {
        registry.close();
        threads.shutdownNow();
    }

    /** Returns a store whose clock is ahead, so that to it no file is new. */
    final ImageStore storeIn(Duration future) {
        return new ImagePuller(properties::get, Clock.offset(Clock.systemUTC(), future), "amd64");
    }

    Image pull(String reference, PullPolicy when) throws IOException {
        return store.pull(ImageReference.parse(reference), when, progress -> {});
    }

    /** Returns the text with which the image was {@link LayoutMaker#marked}. */
    String idOf(String reference) throws IOException {
        return Files.readString(store.pull(reference).folder().resolve("id"));
    }

    /** The message names the reference and the cause, and the cache is as it was. */
    void assertRefused(String reference, String... causes) throws IOException {
        List<Path> before = cacheFiles();
        assertThatIOException()
                .isThrownBy(() -> store.pull(reference))
                .withMessageStartingWith("cannot pull " + ImageReference.parse(reference) + ": ")
                .withMessageContainingAll(causes)
                .satisfies(e -> assertThat(e).hasMessage(Text.printable(e.getMessage())));
        assertThat(cacheFiles()).isEqualTo(before);
    }

    /** Tries the image from the layout and from the registry. */
    void assertRefused(Ref image, String... causes) throws IOException {
        assertRefused(layout.publish(image), causes);
        assertRefused(registry.tag("refused", image), causes);
    }

    /** Returns all that is in the cache, less what an empty one has too. */
    List<Path> cacheFiles() throws IOException {
        if (Files.notExists(images)) {
            return List.of();
        }
        try (Stream<Path> all = Files.walk(images)) {
            return all.filter(path -> !images.relativize(path).toString().matches("|lock|threads|work|names"))
                    .sorted()
                    .toList();
        }
    }

    Path partOf(Ref image, Ref layer) {
        return images.resolve("work/" + image.hex() + "-v1/" + blobName(registry.host(), layer) + ".part");
    }

    static String blobName(String host, Ref layer) {
        return "blobs/" + Digest.of(host.getBytes(StandardCharsets.UTF_8)).hex() + "-sha256-" + layer.hex();
    }

    void awaitHalf(Ref image, Ref layer) throws Exception {
        await(() -> partOf(image, layer).toFile().length() == layer.size() / 2);
    }

    /** Makes true what a store that is ahead assumes: the next change to a file gets a new time. */
    void awaitNextTick() throws Exception {
        Path probe = scratch.resolve("tick");
        Object before = Files.getLastModifiedTime(Files.writeString(probe, "x"));
        await(() -> !Files.getLastModifiedTime(Files.writeString(probe, "x")).equals(before));
    }

    /** The test's time limit ends the wait. */
    static void await(Callable<Boolean> condition) throws Exception {
        while (!condition.call()) {
            Thread.sleep(5);
        }
    }

    /** Runs a script in the scratch folder. */
    void shell(String script) throws IOException, InterruptedException {
        Process shell = new ProcessBuilder("sh", "-ec", script)
                .directory(scratch.toFile())
                .redirectErrorStream(true)
                .start();
        String output = new String(shell.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        assertThat(shell.waitFor()).as(output).isZero();
    }
}
