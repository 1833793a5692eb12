package cage.image.impl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.Image;
import cage.api.ImageReference;
import cage.api.PullPolicy;
import cage.api.PullProgress;
import cage.image.impl.LayoutMaker.Ref;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ConcurrentPullsTest extends StoreFixture {
    @Test
    void layersArriveSideBySideAndAreUnpackedWhileALaterOneStalls() throws Exception {
        Ref[] layers = {layout.layer("id", "1"), layout.layer("id", "2"), layout.layer("id", "3")};
        Ref image = layout.image(layers);
        CountDownLatch first = registry.stall(layers[0]);
        CountDownLatch last = registry.stall(layers[2]);
        List<PullProgress> reports = new CopyOnWriteArrayList<>();
        Future<Image> pulled = threads.submit(
                () -> store.pull(ImageReference.parse(registry.tag("1", image)), PullPolicy.MISSING, reports::add));

        awaitHalf(image, layers[0]);
        awaitHalf(image, layers[2]);
        first.countDown();
        await(() -> reports.stream().anyMatch(r -> r.layer() == 1 && r.phase().equals(PullProgress.Phase.DONE)));
        last.countDown();

        assertThat(pulled.get().folder().resolve("id")).hasContent("3");
        for (Ref layer : layers) {
            assertThat(reports.stream()
                            .filter(report -> report.digest().equals(layer.digest()))
                            .map(report -> report.phase().name())
                            .distinct())
                    .containsExactly("waiting", "fetching", "unpacking", "done");
        }
        assertThat(Thread.getAllStackTraces().keySet())
                .map(Thread::getName)
                .doesNotContain("cage-pull", "cage-decompress", "cage-sync");
    }

    @Test
    void aFailedLayerEndsThePullThoughAnEarlierOneStalls() throws IOException {
        Ref stalled = layout.layer("a", "1");
        Ref missing = layout.layer("b", "2");
        Files.delete(layout.file(missing));
        registry.stall(stalled);

        assertRefused(registry.tag("1", layout.image(stalled, missing)), missing.digest());
    }

    @Test
    void aStalledPullHoldsUpOnlyThoseWhoWantItsImageAndTheyCanBeInterrupted() throws Exception {
        Ref base = layout.layer("base", "1");
        Ref image = layout.image(base);
        String reference = registry.tag("1", image);
        CountDownLatch stall = registry.stall(base);
        Future<Image> first = threads.submit(() -> store.pull(reference));
        awaitHalf(image, base);
        Future<Image> second = threads.submit(() -> storeIn(Duration.ZERO).pull(reference));
        FutureTask<Boolean> third = interruptedPull(reference);
        Thread waiter = new Thread(third);
        waiter.start();
        await(() -> Arrays.toString(waiter.getStackTrace()).contains("CacheLocks.claim"));

        waiter.interrupt();
        assertThat(third.get()).as("still interrupted").isTrue();
        assertThat(idOf(registry.tag("2", layout.image(base, layout.layer("id", "2")))))
                .isEqualTo("2");
        assertThat(store.prune(any -> true)).hasSize(1);

        stall.countDown();
        assertThat(first.get()).isEqualTo(second.get());
        assertThat(first.get().folder().resolve("base")).hasContent("1");
        assertThat(registry.offsetsAskedOf(base)).as("one for each image").hasSize(2);
    }

    @Test
    void anInterruptedPullIsResumed() throws Exception {
        Ref layer = layout.layer("id", "x");
        Ref image = layout.image(layer);
        String reference = registry.tag("1", image);
        registry.stall(layer);
        FutureTask<Boolean> pull = interruptedPull(reference);
        Thread thread = new Thread(pull);
        thread.start();
        awaitHalf(image, layer);

        thread.interrupt();

        assertThat(pull.get()).as("still interrupted").isTrue();
        assertThat(store.list()).isEmpty();
        assertThat(idOf(reference)).isEqualTo("x");
        assertThat(registry.offsetsAskedOf(layer)).containsExactly(0L, layer.size() / 2);
    }

    @Test
    void aDownloadThatBrokeOffIsResumed() throws Exception {
        Ref layer = layout.layer("id", "x");
        String reference = registry.tag("1", layout.image(layer));
        registry.breakOff(layer);
        assertThatIOException().isThrownBy(() -> store.pull(reference));

        assertThat(idOf(reference)).isEqualTo("x");
        assertThat(registry.offsetsAskedOf(layer)).containsExactly(0L, layer.size() / 2, layer.size() / 2);
    }

    @Test
    void aRateLimitCostsNoLayerThatHasArrived() throws Exception {
        Ref base = layout.layer("base", "1");
        Ref top = layout.layer("id", "x");
        String reference = registry.tag("1", layout.manifest(layout.configuration("linux/", "", base, top), base, top));
        CountDownLatch answer = registry.rateLimit(top);
        assertThatIOException()
                .isThrownBy(() -> store.pull(ImageReference.parse(reference), PullPolicy.MISSING, progress -> {
                    if (progress.phase().equals(PullProgress.Phase.DONE)) {
                        answer.countDown();
                    }
                }))
                .withMessageContaining("try again in");

        assertThat(idOf(reference)).isEqualTo("x");
        assertThat(registry.offsetsAskedOf(base)).containsExactly(0L);
    }

    @ParameterizedTest
    @ValueSource(ints = {-100, 0, 100})
    void aCorruptPartHeals(int extra) throws Exception {
        Ref layer = layout.layer("id", "x");
        Ref image = layout.image(layer);
        leave(partOf(image, layer), (int) layer.size() + extra);

        assertThat(idOf(registry.tag("1", image))).isEqualTo("x");
        assertThat(images.resolve("work")).isEmptyDirectory();
    }

    @Test
    void whatDeadPullsLeftGoesWithTheNextPullOrAfterADay() throws Exception {
        Ref layer = layout.layer("id", "x");
        Path part = leave(partOf(layout.image(layer), layer), 10);
        Path root = leave(part.resolveSibling("../root/file").normalize(), 10);
        Path pruned = leave(images.resolve("work/trash/blobs/layer"), 10);
        Path lock = leave(images.resolve("work/other.lock"), 0);

        store.pull(layout.publish(layout.marked("first")));
        assertThat(part).exists();
        assertThat(List.of(root, pruned, lock)).noneMatch(Files::exists);

        storeIn(Duration.ofHours(25)).pull(layout.publish(layout.marked("second")));
        assertThat(images.resolve("work")).isEmptyDirectory();

        leave(part, 10);
        store.prune(image -> false);
        assertThat(images.resolve("work")).isEmptyDirectory();
    }

    @ParameterizedTest
    @ValueSource(strings = {"waiting", "fetching", "unpacking", "done"})
    void aListenerThatThrowsEndsThePullAndLeavesNothing(String phase) throws IOException {
        ImageReference reference = ImageReference.parse(registry.tag("1", layout.marked("x")));
        IllegalStateException thrown = new IllegalStateException();

        assertThatThrownBy(() -> store.pull(reference, PullPolicy.MISSING, report -> {
                    if (report.phase().name().equals(phase)) {
                        throw thrown;
                    }
                }))
                .isSameAs(thrown);

        assertThat(cacheFiles()).isEmpty();
    }

    @Test
    void pullsAndPrunesRace() throws Exception {
        Ref base = layout.layer("base", "1");
        List<Future<?>> racers = new ArrayList<>();
        for (int i = 0; i < 2; i++) {
            Ref image = layout.image(base, layout.layer("id", "" + i));
            String reference = registry.tag("" + i, image);
            for (int twice = 0; twice < 2; twice++) {
                racers.add(threads.submit(() -> {
                    for (int round = 0; round < 8; round++) {
                        assertThat(store.pull(reference).digest()).isEqualTo(image.digest());
                        store.prune(any -> true);
                    }
                    return true;
                }));
            }
        }

        for (Future<?> racer : racers) {
            racer.get();
        }
        store.prune(any -> true);
        assertThat(cacheFiles()).isEmpty();
    }

    private FutureTask<Boolean> interruptedPull(String reference) {
        return new FutureTask<>(() -> {
            assertThatThrownBy(() -> store.pull(reference))
                    .isInstanceOf(InterruptedIOException.class)
                    .hasMessage("cannot pull " + reference + ": interrupted");
            return Thread.interrupted();
        });
    }

    private Path leave(Path file, int bytes) throws IOException {
        Files.createDirectories(file.getParent());
        Files.setPosixFilePermissions(images, PosixFilePermissions.fromString("rwx------"));
        return Files.write(file, new byte[bytes]);
    }
}
