package cage.archive.impl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class ArchiveLimitsTest extends CacheFixture {
    @Test
    void aFileIsRefusedByItsHeader() throws IOException {
        assertRefused(new Tar().file("a", "x").pax("size=" + (16L << 30)).file("b", ""), "more than 16G");
        assertRefused(new Tar().file("a", "x").pax("size=" + Long.MAX_VALUE).file("b", ""), "more than 16G");
    }

    @Test
    void anArchiveThatIsItselfTooLargeIsNotRead() throws IOException {
        Path archive = save(new Tar().file("a", "x").bytes());
        try (RandomAccessFile file = new RandomAccessFile(archive.toFile(), "rw")) {
            file.setLength(1L << 40);
        }

        assertRefused(archive, ArchiveLimits.SIZE_PROPERTY);
    }

    @Test
    void holesCountAndFilesAddUp() throws IOException {
        properties.put(ArchiveLimits.SIZE_PROPERTY, "1 MiB");

        assertThat(unpack(hole(hole(new Tar(), "a", 1 << 19), "b", 1 << 19)).resolve("b"))
                .hasSize(1 << 19);
        assertRefused(hole(hole(new Tar(), "a", 1 << 19), "b", (1 << 19) + 1), "more than 1M");
    }

    @Test
    void entriesAndTheFoldersThatTheyImplyCount() throws IOException {
        properties.put(ArchiveLimits.ENTRIES_PROPERTY, "3");

        assertThat(unpack(new Tar().file("a/b/c", "")).resolve("a/b/c")).exists();
        assertRefused(new Tar().file("a/b/c/d", ""), "more than 3 entries");
        assertRefused(new Tar().folder("a", 0).folder("a", 0).folder("a", 0).folder("a", 0), "more than 3 entries");
    }

    @Test
    void aLargeArchiveIsMeasuredBeforeItIsWritten() throws IOException {
        Tar tar = new Tar();
        for (int i = 0; i < 17; i++) {
            hole(tar, "file" + i, 1L << 30);
        }
        Path archive = save(tar.bytes());
        List<String> written = new ArrayList<>();

        assertThatIOException()
                .isThrownBy(() -> cache.unpack(
                        archive,
                        read -> written.addAll(
                                List.of(roots.resolve("work/root").toFile().list()))))
                .withMessageContaining("more than 16G");
        assertThat(written).containsOnly("file0");
    }

    @Test
    void headersCannotFillTheHeapOrTheStack() throws IOException {
        Tar chain = new Tar();
        for (int i = 0; i < 30_000; i++) {
            chain.pax();
        }
        assertThat(unpack(chain.file("a", "1")).resolve("a")).hasContent("1");

        String half = "comment=" + "x".repeat(9 << 20);
        assertRefused(new Tar().pax(half).pax(half).file("a", ""), "larger than 16 MiB");
        assertRefused(new Tar().header('L', "long", "", 0, 1L << 32).file("a", ""), "larger than 16 MiB");
        assertRefused(new Tar().pax("GNU.sparse.map=" + "0,".repeat(2_000_001)), "more than 1000000 pieces");
    }

    @Test
    void aSparseMapCannotReachPastItsFile() throws IOException {
        for (String map : new String[] {"0,4,2,4", "8,4", "0,4,9223372036854775807,4"}) {
            assertRefused(
                    new Tar()
                            .file("first", "")
                            .pax("GNU.sparse.size=10", "GNU.sparse.map=" + map)
                            .file("a", "12345678"),
                    "damaged");
        }
    }

    @Test
    void aBadLimitIsRefusedByName() throws IOException {
        properties.put(ArchiveLimits.ENTRIES_PROPERTY, "0");
        assertRefused(new Tar().file("a", ""), ArchiveLimits.ENTRIES_PROPERTY + ": expected a positive");
        properties.put(ArchiveLimits.SIZE_PROPERTY, "lots");
        assertRefused(new Tar().file("a", ""), ArchiveLimits.SIZE_PROPERTY + ": expected a size");
    }

    private static Tar hole(Tar tar, String name, long size) {
        return tar.pax("GNU.sparse.size=" + size, "GNU.sparse.map=" + size + ",0")
                .file(name, "");
    }
}
