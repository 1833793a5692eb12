package cage.archive.impl;

import static org.assertj.core.api.Assertions.assertThat;

import com.github.luben.zstd.ZstdOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Random;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.tukaani.xz.LZMA2Options;
import org.tukaani.xz.XZOutputStream;

class FormatsTest extends CacheFixture {
    private static final byte[] NOISE = noise(200_000);
    private static final byte[] SAMPLE = new Tar()
            .file("first", "1")
            .entry('0', "noise", 0644, NOISE)
            .file("last", "2")
            .bytes();

    @ParameterizedTest
    @ValueSource(strings = {"plain", "gzip", "xz", "zstd"})
    void readsEachCompressionWholeOrInPartsWhateverTheFileIsCalled(String method) throws IOException {
        ByteArrayOutputStream parts = new ByteArrayOutputStream();
        parts.write(compress(method, Arrays.copyOf(SAMPLE, 70_000)));
        parts.write(compress(method, Arrays.copyOfRange(SAMPLE, 70_000, SAMPLE.length)));

        for (byte[] archive : new byte[][] {compress(method, SAMPLE), parts.toByteArray()}) {
            Path root = unpack(save(archive));
            assertThat(root.resolve("noise")).hasBinaryContent(NOISE);
            assertThat(root.resolve("last")).hasContent("2");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"plain", "gzip", "xz", "zstd"})
    void aCutDownloadIsRefused(String method) throws IOException {
        byte[] whole = compress(method, SAMPLE);

        assertRefused(save(Arrays.copyOf(whole, 150_000)), "damaged or incomplete");
        assertRefused(save(compress(method, Arrays.copyOf(SAMPLE, 1024))), "ends early");
    }

    @ParameterizedTest
    @ValueSource(strings = {"gzip", "xz", "zstd"})
    void aFlippedBitInCompressedDataIsRefused(String method) throws IOException {
        byte[] archive = compress(method, SAMPLE);
        archive[150_000] ^= 1;

        assertRefused(save(archive), "damaged");
    }

    @Test
    void aFlippedBitInAHeaderIsRefused() throws IOException {
        byte[] archive = SAMPLE.clone();
        archive[1024] ^= 1;

        assertRefused(save(archive), "wrong checksum");
    }

    @Test
    void whatIsNoRootSaysWhatItIs() throws Exception {
        assertRefused(save(new byte[0]), "not a tar file");
        assertRefused(save(NOISE), "not a tar file");
        assertRefused(save(compress("gzip", "<html>404</html>".getBytes())), "not a tar file");
        assertRefused(new Tar(), "holds no files");
        assertRefused(scratch.resolve("missing.tar"), "does not exist");
        shell("mkfifo pipe");
        assertRefused(scratch.resolve("pipe"), "not a regular file");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "--format=gnu",
                "--format=gnu --sparse --gzip",
                "--format=pax",
                "--format=pax --sparse --sparse-version=0.0",
                "--format=pax --sparse --sparse-version=0.1",
                "--format=pax --sparse --gzip"
            })
    void givesBackTheTreeThatGnuTarPacked(String options) throws Exception {
        assumeProgram("tar");
        Files.write(scratch.resolve("noise"), NOISE);
        shell("""
                umask 022; mkdir tree; cd tree
                long=$(printf 'long%0150d' 0)
                mkdir -p "usr/$long" empty
                echo far > "usr/$long/$long"
                ln "usr/$long/$long" hard; ln -s "usr/$long/$long" soft; ln -s /etc/absent dangling
                for name in 'caf\\303\\251' '\\347\\214\\253' 'a\\\\b c%%41+'; do
                    name=$(printf "$name"); echo text > "$name"; echo text > "usr/$name$long"; ln -s "../$name" "to $name"
                done
                truncate -s 3M all-hole ends-in-hole
                for at in 0 5 9 14 20 26; do dd if=../noise of=ends-in-hole bs=100K seek=$at conv=notrunc 2>&1; done
                dd if=../noise of=starts-with-hole bs=1M seek=2 2>&1
                tar $1 -cf ../root.tar .
                """, options);

        Path root = unpack(scratch.resolve("root.tar"));

        String listing = "cd $1; find . -mindepth 1 -type l -printf '%p %l\\n' -o -printf '%p %y %m %n %Ts\\n' | sort";
        assertThat(shell(listing, root)).isEqualTo(shell(listing, "tree"));
        shell("diff -r --no-dereference tree $1", root);
        assertThat(shell("du -k $1/all-hole", root)).matches("\\d{1,2}\\s+\\S+\\s");
    }

    private static byte[] compress(String method, byte[] data) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (OutputStream out =
                switch (method) {
                    case "gzip" -> new GZIPOutputStream(bytes);
                    case "xz" -> new XZOutputStream(bytes, new LZMA2Options(0));
                    case "zstd" -> new ZstdOutputStream(bytes).setChecksum(true);
                    default -> bytes;
                }) {
            out.write(data);
        }
        return bytes.toByteArray();
    }

    private static byte[] noise(int length) {
        byte[] noise = new byte[length];
        new Random(1).nextBytes(noise);
        return noise;
    }
}
