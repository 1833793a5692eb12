package cage.image.impl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import cage.api.Image;
import cage.api.ImageStore;
import cage.image.cache.impl.ImageCache;
import cage.image.impl.LayoutMaker.Ref;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.ServiceLoader;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.function.Predicate;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class PullingJvmsTest extends StoreFixture {
    private final List<Process> children = new ArrayList<>();

    /** Prints the root of an image. */
    static final class PrintRoot {
        public static void main(String[] arguments) throws IOException {
            ImageStore store = ServiceLoader.load(ImageStore.class).findFirst().orElseThrow();
            System.out.println(store.pull(arguments[0]).folder());
        }
    }

    /** Holds a shared lock as an init does, until its stdin ends. */
    static final class HoldRoot {
        public static void main(String[] arguments) throws IOException {
            try (FileChannel use = FileChannel.open(Path.of(arguments[0] + ".use"))) {
                use.lock(0, Long.MAX_VALUE, true);
                System.out.println("held");
                System.in.readAllBytes();
            }
        }
    }

    @AfterEach
    void endChildren() throws InterruptedException {
        for (Process child : children) {
            child.destroyForcibly().waitFor();
        }
    }

    /** The threads and class loaders of this JVM that find the lock taken must not free it for the other. */
    @Test
    void anotherJvmWaitsForThePullAndUsesItsRoot() throws Exception {
        store = new ImagePuller(properties::get, Clock.systemUTC(), System.getProperty("os.arch"));
        Ref layer = layout.layer("id", "x");
        Ref configuration = layout.configuration("linux/", "", layer);
        Ref image = layout.manifest(configuration, layer);
        String reference = registry.tag("1", image);
        CountDownLatch stall = registry.stall(layer);
        Future<Image> first = threads.submit(() -> store.pull(reference));
        awaitHalf(image, layer);
        store.prune(any -> true);
        pruneInAnotherClassLoader();
        Object inode = Files.getAttribute(images.resolve("work/" + image.hex() + "-v1.lock"), "unix:ino");
        assertThat(Files.readString(Path.of("/proc/locks"))).contains(":" + inode + " ");

        Process second = start(PrintRoot.class, reference);
        await(() -> registry.offsetsAskedOf(configuration).size() == 2);
        stall.countDown();

        assertThat(second.inputReader().readLine())
                .isEqualTo(first.get().folder().toString());
        assertThat(registry.offsetsAskedOf(layer)).hasSize(1);
    }

    @Test
    void aKilledPullIsNeverServedAndIsResumed() throws Exception {
        Ref base = layout.layer("base", "1");
        Ref top = layout.layer("id", "x");
        Ref image = layout.manifest(layout.configuration("linux/", "", base, top), base, top);
        String reference = registry.tag("1", image);
        registry.stall(top);
        Process killed = start(PrintRoot.class, reference);
        awaitHalf(image, top);
        await(() -> Files.exists(images.resolve("work/" + image.hex() + "-v1/root/base")));
        store.prune(any -> true);

        killed.destroyForcibly().waitFor();

        assertThat(store.list()).isEmpty();
        assertThat(store.pull(reference).folder().toFile().list()).containsExactlyInAnyOrder("base", "id");
        assertThat(registry.offsetsAskedOf(base)).containsExactly(0L);
        assertThat(registry.offsetsAskedOf(top)).containsExactly(0L, top.size() / 2);
        assertThat(images.resolve("work")).isEmptyDirectory();
    }

    @Test
    void aRootThatIsHeldIsSparedEvenWhenItsEntryIsMadeAgain() throws Exception {
        String reference = layout.publish(layout.marked("x"));
        Image image = store.pull(reference);
        Process holder = start(HoldRoot.class, image.folder().toString());
        assertThat(holder.inputReader().readLine()).isEqualTo("held");
        assertThat(store.prune(any -> true)).isEmpty();

        Files.delete(image.folder().resolveSibling("whole"));
        assertThat(idOf(reference)).isEqualTo("x");
        assertThat(store.prune(any -> true)).containsExactly(image);
        assertThat(store.list().get(0).folder().resolve("id")).hasContent("x");

        holder.destroyForcibly().waitFor();
        assertThat(store.prune(any -> true)).hasSize(1);
        assertThat(cacheFiles()).isEmpty();
    }

    @Test
    void aCachedImageLoadsNoClassForPulling() throws Exception {
        String reference = registry.tag("1", layout.marked("x", "linux/"));
        String[] forPulling = {"com.google.gson", "cage.image.registry", "cage.archive.impl", "MessageDigest"};
        assertThat(classesLoadedFor(reference)).contains(forPulling);

        assertThat(classesLoadedFor(reference))
                .contains(images.toString())
                .doesNotContain(forPulling)
                .doesNotContain("org.apache.commons", "javax.net", "java.net.Socket", "runtime.ObjectMethods");
    }

    private String classesLoadedFor(String reference) throws IOException {
        return String.join(
                "\n",
                start(PrintRoot.class, reference, "-Xlog:class+load::none")
                        .inputReader()
                        .lines()
                        .map(line -> line.replaceFirst(" .*", ""))
                        .toList());
    }

    private void pruneInAnotherClassLoader() throws Exception {
        List<URL> classPath = new ArrayList<>();
        for (String entry : System.getProperty("java.class.path").split(":", -1)) {
            classPath.add(Path.of(entry).toUri().toURL());
        }
        try (URLClassLoader loader =
                new URLClassLoader(classPath.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
            Class<?> type = loader.loadClass(ImageCache.class.getName());
            Object cache = type.getConstructor(Path.class, String.class, Clock.class)
                    .newInstance(images, "", Clock.systemUTC());
            type.getMethod("prune", Predicate.class).invoke(cache, (Predicate<Object>) any -> true);
        }
    }

    /** The child has the C locale, and finds the cache through the environment. */
    private Process start(Class<?> main, String argument, String... options) throws IOException {
        List<String> command = new ArrayList<>(List.of(System.getProperty("java.home") + "/bin/java"));
        command.addAll(List.of(options));
        command.addAll(List.of("-XX:TieredStopAtLevel=1", "-cp", System.getProperty("java.class.path")));
        command.addAll(List.of(main.getName(), argument));
        ProcessBuilder java = new ProcessBuilder(command).redirectErrorStream(true);
        java.environment().clear();
        java.environment().put("XDG_CACHE_HOME", scratch.toString());
        children.add(java.start());
        return children.get(children.size() - 1);
    }
}
