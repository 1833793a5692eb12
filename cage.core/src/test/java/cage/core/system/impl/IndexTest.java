package cage.core.system.impl;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class IndexTest {
    @TempDir
    Path folder;

    private byte[] stored;

    @BeforeEach
    void readTheFixture() throws Exception {
        try (InputStream in = IndexTest.class.getResourceAsStream("format-1.index")) {
            stored = in.readAllBytes();
        }
    }

    @Test
    void format1IsReadAndWrittenAsItWasStored() throws Exception {
        Index index = read(stored);

        assertThat(index.tree()).isEqualTo("v1-a-b");
        assertThat(index.made()).isEqualTo(1_700_000_000_000L);
        assertThat(index.bound()).containsExactly("var/lib/texmf");
        assertThat(index.urgent().hold()).as("a stamp of a file that is gone").isFalse();
        assertThat(index.toBytes()).isEqualTo(stored);
    }

    @Test
    void aDamagedOneCountsAsMissing() throws Exception {
        for (int at = 0; at < stored.length; at++) {
            byte[] flipped = stored.clone();
            flipped[at] ^= 1;

            assertThat(read(flipped)).isNull();
            assertThat(read(Arrays.copyOf(stored, at))).isNull();
        }
    }

    private Index read(byte[] bytes) throws Exception {
        return Index.read(Files.write(folder.resolve("index"), bytes));
    }
}
