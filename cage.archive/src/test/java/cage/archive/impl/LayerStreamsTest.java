package cage.archive.impl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import cage.archive.layers.LayerStack;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.SequenceInputStream;
import java.nio.file.Files;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Layers as programs write them, and as they arrive. */
class LayerStreamsTest extends StackFixture {
    private static final String TREE = """
            mkdir -p tree/usr/lib/empty tree/etc tree/tmp; cd tree; chmod 1777 tmp
            seq 100000 > usr/lib/large; ln usr/lib/large etc/same; ln -s usr/lib lib; echo 1 > etc/old
            echo long > etc/$(printf %0200d 0); echo bytes > etc/$(printf 'caf\\303\\251'); truncate -s 1M etc/holes
            find . -exec touch -h -d @1600000000.25 {} +; cd ..
            """;

    /** Longer than all that is read ahead. */
    private static final byte[] LARGE =
            new Tar().file("file", "x".repeat(3 << 20)).bytes();

    @AfterEach
    void noThreadStays() {
        assertThat(Thread.getAllStackTraces().keySet())
                .noneMatch(thread -> thread.getName().equals("cage-decompress"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"gnu", "posix"})
    void layersOfGnuTar(String format) throws Exception {
        shell(TREE + """
                tar --format=$1 -C tree -cf 1.tar .
                mkdir -p upper/etc upper/usr/lib; touch upper/etc/.wh.old upper/usr/lib/.wh..wh..opq upper/usr/lib/new
                tar --format=$1 -C upper -cf 2.tar .
                """, format);
        assertThat(names(likeUmoci(List.of(read("1.tar"), read("2.tar")), true)))
                .contains("usr/lib/new", "etc/same")
                .doesNotContain("usr/lib/large", "etc/old");
    }

    @Test
    void layersOfUmoci() throws Exception {
        String blobs = shell(TREE + """
                umoci init --layout image; umoci new --image image:t; umoci insert --rootless --image image:t tree /
                umoci unpack --rootless --image image:t work
                (cd work/rootfs; rm -r etc/old usr/lib/empty lib; mkdir lib; echo 2 > usr/lib/empty; chmod 750 etc)
                umoci repack --image image:t work
                umoci insert --rootless --image image:t --opaque tree/etc /usr/lib
                umoci insert --rootless --image image:t --whiteout /etc/same
                umoci unpack --rootless --image image:t expected
                umoci stat --image image:t | grep -o '^sha256:[0-9a-f]*' | tr : /
                """);
        List<byte[]> layers = new ArrayList<>();
        for (String blob : blobs.lines().toList()) {
            layers.add(read("image/blobs/" + blob));
        }
        assertThat(layers).hasSize(4);
        assertSameTree(flatten(layers), scratch.resolve("expected/rootfs"), true);
    }

    @ParameterizedTest
    @ValueSource(strings = {"cat $1", "gzip < $1; head -c 200000 /dev/zero", "zstd < $1"})
    void everyByteIsReadAndDigested(String compress) throws Exception {
        byte[] tar = Arrays.copyOf(LARGE, LARGE.length + 10_001);
        shell("{ " + compress + "; } > layer", save(tar));
        assertDigested(read("layer"), tar);
    }

    @Test
    void gzipMayHaveManyMembersAndEmptyOnes() throws IOException {
        ByteArrayOutputStream layer = new ByteArrayOutputStream();
        layer.write(gzip(Arrays.copyOf(LARGE, 700)));
        byte[] empty = gzip(new byte[0]);
        for (int i = 0; i < 50_000; i++) {
            layer.write(empty);
        }
        layer.write(gzip(Arrays.copyOfRange(LARGE, 700, LARGE.length)));
        assertDigested(layer.toByteArray(), LARGE);
    }

    @Test
    void layerMayBeEmpty() throws Exception {
        List<byte[]> layers = List.of(new byte[0], new byte[512], new byte[1024], new byte[10_240]);
        assertThat(names(likeUmoci(layers, true))).isEmpty();
        assertDigested(gzip(new byte[0]), new byte[0]);
    }

    @ParameterizedTest
    @ValueSource(ints = {516, 600, 1024, 1536})
    void endMarkAndLastPaddingMayBeMissing(int length) throws Exception {
        byte[] layer = Arrays.copyOf(new Tar().file("file", "data").bytes(), length);
        assertThat(likeUmoci(List.of(layer), true).resolve("file")).hasContent("data");
    }

    @Test
    void cutLayerIsRefused() throws IOException {
        byte[] zipped = gzip(LARGE);
        for (byte[] cut : List.of(
                Arrays.copyOf(LARGE, 5_000),
                Arrays.copyOf(new Tar().file("a", "").file("b", "").bytes(), 700),
                Arrays.copyOf(new Tar().pax("path=a").file("b", "").bytes(), 1_024),
                Arrays.copyOf(zipped, zipped.length / 2),
                Arrays.copyOf(zipped, zipped.length - 1))) {
            assertThatIOException().isThrownBy(() -> flatten(List.of(cut))).withMessageContaining("ends early");
        }
    }

    @Test
    void failureOfTheStreamIsPassedOn() throws IOException {
        IOException failure = new IOException("wrong digest");
        InputStream failing = new InputStream() {
            @Override
            public int read() throws IOException {
                throw failure;
            }
        };
        for (byte[] start : List.of(new byte[0], Arrays.copyOf(LARGE, 1 << 20), gzip(LARGE))) {
            InputStream layer = new SequenceInputStream(new ByteArrayInputStream(start), failing);
            assertThatIOException().isThrownBy(() -> apply(layer, sha256())).isSameAs(failure);
        }
    }

    @Test
    void uncheckedFailureOfTheStreamIsNotTakenForDamage() {
        InputStream failing = new InputStream() {
            @Override
            public int read() {
                throw new IllegalStateException();
            }
        };
        assertThatIllegalStateException().isThrownBy(() -> apply(failing, sha256()));
    }

    @Test
    void interruptEndsTheWaitForAStalledStream() {
        Thread caller = Thread.currentThread();
        InputStream stalled = new InputStream() {
            @Override
            public int read() throws IOException {
                caller.interrupt();
                try {
                    new CountDownLatch(1).await();
                    return -1;
                } catch (InterruptedException e) {
                    throw new InterruptedIOException();
                }
            }
        };
        InputStream layer = new SequenceInputStream(new ByteArrayInputStream(LARGE, 0, 1 << 20), stalled);
        assertThatIOException().isThrownBy(() -> apply(layer, sha256())).isInstanceOf(InterruptedIOException.class);
        assertThat(Thread.interrupted()).isTrue();
    }

    @Test
    void refusalDoesNotReadTheRest() {
        ByteArrayInputStream layer = new ByteArrayInputStream(
                new Tar().file("../a", "x".repeat(4 << 20)).bytes());
        assertThatIOException().isThrownBy(() -> apply(layer, sha256())).withMessageContaining("\"..\"");
        assertThat(layer.available()).isPositive();
    }

    private void assertDigested(byte[] layer, byte[] tar) throws IOException {
        ByteArrayInputStream in = new ByteArrayInputStream(layer);
        MessageDigest diff = sha256();
        apply(in, diff);
        assertThat(diff.digest()).isEqualTo(sha256().digest(tar));
        assertThat(in.available()).isZero();
    }

    private void apply(InputStream layer, MessageDigest diff) throws IOException {
        new LayerStack(newRoot(), properties::get).apply(layer, diff);
    }

    private byte[] read(String name) throws IOException {
        return Files.readAllBytes(scratch.resolve(name));
    }
}
