package cage.archive.impl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import org.apache.commons.compress.archivers.tar.TarUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class FormatsTest extends CacheFixture {
    private static final byte[] NOISE = noise(200_000);
    private static final byte[] SAMPLE = new Tar()
            .file("first", "1")
            .entry('0', "noise", 0644, NOISE)
            .file("last", "2")
            .bytes();

    @ParameterizedTest
    @ValueSource(strings = {"cat", "gzip", "bzip2", "xz", "zstd", "pzstd -q", "lz4", "lzip"})
    void readsEachCompressionWholeOrInPartsWhateverTheFileIsCalled(String method) throws Exception {
        byte[] parts = join(
                compress(method, Arrays.copyOf(SAMPLE, 70_000)),
                compress(method, Arrays.copyOfRange(SAMPLE, 70_000, SAMPLE.length)));

        for (byte[] archive : List.of(compress(method, SAMPLE), parts)) {
            Path root = unpack(save(archive));
            assertThat(root.resolve("noise")).hasBinaryContent(NOISE);
            assertThat(root.resolve("last")).hasContent("2");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"cat", "gzip", "bzip2", "xz", "zstd", "lz4", "lzip", "lzma", "compress -f"})
    void aCutDownloadIsRefused(String method) throws Exception {
        byte[] whole = compress(method, SAMPLE);

        assertRefused(save(Arrays.copyOf(whole, 150_000)), "damaged or incomplete");
        assertRefused(save(compress(method, Arrays.copyOf(SAMPLE, 1024))), "ends early");
    }

    @ParameterizedTest
    @ValueSource(strings = {"gzip", "bzip2 -1", "xz", "zstd", "lz4", "lzip"})
    void aFlippedBitInCompressedDataIsRefused(String method) throws Exception {
        byte[] archive = compress(method, SAMPLE);
        archive[150_000] ^= 1;

        assertRefused(save(archive), "damaged");
    }

    @ParameterizedTest
    @CsvSource({"gzip, 8", "bzip2, 2", "xz, 12", "zstd, 1", "lz4, 1", "lzip, 20", "lzip, 16"})
    void theChecksumAtTheVeryEndCounts(String method, int fromEnd) throws Exception {
        byte[] archive = compress(method, SAMPLE);
        assertRefused(save(Arrays.copyOf(archive, archive.length - 1)), "damaged or incomplete");

        archive[archive.length - fromEnd] ^= 1;
        assertRefused(save(archive), "damaged");
    }

    @ParameterizedTest
    @ValueSource(strings = {"cat", "gzip"})
    void anArchiveThatWasSavedAsTextIsRefused(String method) throws Exception {
        String text = new String(compress(method, SAMPLE), ISO_8859_1);

        assertRefused(save(text.replace("\n", "\r\n").getBytes(ISO_8859_1)), "damaged");
        assertRefused(save(("\357\273\277" + text).getBytes(ISO_8859_1)), "not a tar file");
        assertRefused(save(text.getBytes(UTF_16)), "not a tar file");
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

    @Test
    void nothingIsLostBehindZeros() throws IOException {
        for (int blanked : new int[] {512, 4096}) {
            byte[] archive = SAMPLE.clone();
            Arrays.fill(archive, 1024, 1024 + blanked, (byte) 0);
            assertRefused(save(archive), "damaged");
        }
        byte[] lastBlank = SAMPLE.clone();
        Arrays.fill(lastBlank, SAMPLE.length - 2048, SAMPLE.length - 1536, (byte) 0);
        assertRefused(save(lastBlank), "a header is blank");
        assertRefused(save(join(SAMPLE, new Tar().file("more", "").bytes())), "tar --ignore-zeros");
    }

    @Test
    void theEndMayBeOneBlockOrHaveRubbishAfterIt() throws IOException {
        byte[] oneBlock = Arrays.copyOf(SAMPLE, SAMPLE.length - 512);

        for (byte[] archive : List.of(oneBlock, join(oneBlock, Arrays.copyOf(NOISE, 512)), join(SAMPLE, NOISE))) {
            assertThat(unpack(save(archive)).resolve("last")).hasContent("2");
        }
    }

    @Test
    void theLastRecordMayBePaddedWithTheOneBefore() throws IOException {
        Tar tar = new Tar();
        for (int i = 0; i < 21; i++) {
            tar.file("file" + i, "");
        }
        byte[] archive = join(tar.bytes(), Arrays.copyOfRange(tar.bytes(), 3 * 512, 20 * 512));

        assertThat(unpack(save(archive)).toFile().list()).hasSize(21);
    }

    @Test
    void rubbishInTheUnusedFieldsOfAGnuHeaderIsPassedOver() throws IOException {
        byte[] archive = new Tar().file("a", "1").bytes();
        System.arraycopy("ustar  \0".getBytes(US_ASCII), 0, archive, 257, 8);
        Arrays.fill(archive, 345, 500, (byte) 'x');
        Arrays.fill(archive, 148, 156, (byte) ' ');
        TarUtils.formatCheckSumOctalBytes(TarUtils.computeCheckSum(Arrays.copyOf(archive, 512)), archive, 148, 8);

        assertThat(unpack(save(archive)).resolve("a")).hasContent("1");
    }

    @Test
    void theRemedyForAMissingEndWorks() throws Exception {
        assumeProgram("bsdtar");
        Path archive = save(Arrays.copyOf(SAMPLE, SAMPLE.length - 1024));
        assertRefused(archive, "bsdtar -cf root.tar @FILE");

        shell("bsdtar -cf root.tar @$1", archive);

        assertThat(unpack(scratch.resolve("root.tar")).resolve("last")).hasContent("2");
    }

    @Test
    void theHabitsOfOtherProgramsAreUnderstood() throws IOException {
        Path root = unpack(new Tar()
                .header('\0', "old/", "", 0755, 4096)
                .entry('A', "new/", 0755, "user::rwx".getBytes(US_ASCII))
                .header('5', "new", "", 0755, 4096)
                .entry('7', "contiguous", 0644, new byte[] {'c'})
                .header('1', "hard", "contiguous", 0644, 1)
                .entry('g', "global", 0, "11 mtime=5\n".getBytes(US_ASCII))
                .pax("path=overruled")
                .pax("size=" + "0".repeat(30) + "1")
                .file("padded", "12"));

        assertThat(root.resolve("old")).isEmptyDirectory();
        assertThat(root.resolve("new")).isEmptyDirectory();
        assertThat(root.resolve("hard")).hasContent("c");
        assertThat(root.resolve("padded")).hasContent("1");
        assertThat(Files.getLastModifiedTime(root.resolve("padded")).toMillis()).isEqualTo(5000);
    }

    @ParameterizedTest
    @ValueSource(strings = {"gnu", "posix"})
    void aVolumeOfSeveralIsRefused(String format) throws Exception {
        Files.write(scratch.resolve("noise"), NOISE);
        shell("tar --format=$1 -cM -L 150 -f 1.tar -f 2.tar noise", format);

        assertRefused(scratch.resolve("1.tar"), "ends early");
        assertRefused(scratch.resolve("2.tar"), "one volume of several");
    }

    @Test
    void anImageIsRefusedWithTheCommandsThatMakeARootOfIt() throws Exception {
        String manifest = "[{\"Config\":\"c.json\",\"Layers\":[\"1/layer.tar\"]}]";
        for (String top : List.of("", "./", "image/")) {
            assertRefused(
                    new Tar().file(top + "1/layer.tar", "").file(top + "manifest.json", manifest),
                    "--image docker-archive:FILE");
            assertRefused(
                    new Tar().file(top + "1/layer.tar", "").file(top + "repositories", "{}"),
                    "--image docker-archive:FILE");
            assertRefused(
                    new Tar().file(top + "oci-layout", "{}").file(top + "manifest.json", manifest),
                    "--image docker-archive:FILE");
            assertRefused(
                    new Tar().file(top + "oci-layout", "{}").file(top + "index.json", "{}"),
                    "--image oci-archive:FILE");
        }

        assertThat(unpack(new Tar().file("manifest.json", "{\"name\":\"app\"}")))
                .isNotEmptyDirectory();
        assertThat(unpack(new Tar().file("manifest.json", manifest).symlink("bin", "usr/bin")))
                .isNotEmptyDirectory();
    }

    @Test
    void aCompressionThatIsNotReadIsNamed() throws IOException {
        assertRefused(save(HexFormat.of().parseHex("894c5a4f000d0a1a0a1040")), "lzop -d");
    }

    @Test
    void aWindowCannotFillTheMemory() throws Exception {
        assertRefused(save(compress("zstd --long=28", SAMPLE)), "window above 128 MiB");
        assertRefused(save(HexFormat.of().parseHex("4c5a4950011c0000000000")), "window above 128 MiB");
        assertRefused(save(HexFormat.of().parseHex("5d00000010ffffffffffffffff0000000000")), "window above 128 MiB");
    }

    private byte[] compress(String command, byte[] data) throws Exception {
        assumeProgram(command.split(" ", 2)[0]);
        shell("cat $2 | $1 > packed", command, save(data));
        return Files.readAllBytes(scratch.resolve("packed"));
    }

    private static byte[] join(byte[] first, byte[] second) {
        return ByteBuffer.allocate(first.length + second.length)
                .put(first)
                .put(second)
                .array();
    }

    private static byte[] noise(int length) {
        byte[] noise = new byte[length];
        new Random(1).nextBytes(noise);
        return noise;
    }
}
