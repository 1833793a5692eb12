package cage.core.history.impl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.Limit;
import cage.api.NoSuchSandboxException;
import cage.api.Outcome;
import cage.api.SandboxInfo;
import cage.core.host.Host;
import cage.core.names.impl.Lookup;
import cage.core.spi.FrameWriter;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The fixture is what an init wrote for {@code sleep 60} with a timeout of a second, with a boot id that no boot has. */
class RecordsTest {
    private static final String NAME = "report";

    @TempDir
    Path folder;

    private byte[] fixture;
    private int originSize;
    private long uid;

    @BeforeEach
    void readFixture() throws IOException {
        fixture = Files.readAllBytes(Path.of("src/test/resources/record-format-1", NAME));
        originSize = FrameWriter.HEADER
                + ByteBuffer.wrap(fixture).order(ByteOrder.LITTLE_ENDIAN).getInt(Integer.BYTES);
        uid = Host.current().uid();
    }

    @Test
    void theFirstFormatIsRead() throws IOException {
        put(NAME, fixture);

        SandboxInfo info = listed().get(0);

        assertThat(info.command()).containsExactly("sleep", "60");
        assertThat(info.labels()).containsEntry("team", "a");
        Outcome outcome = info.outcome().orElseThrow();
        assertThat(outcome.signal()).hasValue(15);
        assertThat(outcome.limit()).hasValue(Limit.TIMEOUT);
        assertThat(outcome.usage().wallTime()).isBetween(Duration.ofSeconds(1), Duration.ofSeconds(2));
        assertThat(past().outcomeOf(NAME)).hasValue(outcome);
    }

    @Test
    void whatAJvmWritesReadsAsWhatAnInitWrote() {
        Life life = Life.read(NAME, fixture).orElseThrow().life();

        assertThat(Life.read(NAME, life.toBytes()).orElseThrow().life()).isEqualTo(life);
    }

    @Test
    void oneThatWasRunningInAnEarlierBootHasNoOutcome() throws IOException {
        put(NAME, Arrays.copyOf(fixture, originSize));

        assertThat(listed())
                .singleElement()
                .satisfies(info -> assertThat(info.outcome()).isEmpty());
        assertThatThrownBy(() -> past().outcomeOf(NAME)).hasMessageContainingAll("unknown", "went down");
    }

    @Test
    void aFileThatIsCutAnywhereGivesTheTruthOrNothing() throws IOException {
        Optional<Outcome> truth = Life.read(NAME, fixture).orElseThrow().life().outcome();
        for (int size = 0; size < fixture.length; size++) {
            put(NAME, Arrays.copyOf(fixture, size));

            assertThat(listed())
                    .hasSize(size < originSize ? 0 : 1)
                    .allSatisfy(info -> assertThat(info.outcome()).isIn(truth, Optional.empty()));
        }
    }

    @Test
    void noDamagedByteFailsAListing() throws IOException {
        put(NAME + "~1", fixture);
        for (int at = 0; at < fixture.length; at++) {
            byte[] damaged = fixture.clone();
            damaged[at] ^= (byte) 0xff;
            put(NAME, damaged);

            assertThat(listed()).isNotEmpty();
        }
    }

    @Test
    void onlyTheUsersPrivatePlainFilesOfAKnownVersionCount() throws IOException {
        Path record = put(NAME, fixture);
        Files.createSymbolicLink(folder.resolve(NAME + "-link"), record);
        Files.createDirectory(folder.resolve(NAME + "-folder"));
        Files.setPosixFilePermissions(put(NAME + "-open", fixture), PosixFilePermissions.fromString("rw-rw-rw-"));
        byte[] later = fixture.clone();
        later[FrameWriter.HEADER + Integer.BYTES]++;
        put(NAME + "-later", later);

        assertThat(listed()).extracting(SandboxInfo::name).containsExactly(NAME);
        assertThatThrownBy(() -> past().outcomeOf(NAME + "-link")).isInstanceOf(NoSuchSandboxException.class);
        assertThat(new Records(Optional.of(folder), uid + 1).all()).isEmpty();
    }

    @Test
    void aTrimLeavesTheLatestAndWhatIsForeign() throws IOException {
        for (int i = 0; i < Records.KEPT + 200; i++) {
            Files.setLastModifiedTime(put(NAME + i, fixture), FileTime.fromMillis(1000L * i));
        }
        Path foreign = put(".foreign", fixture);

        new Records(Optional.of(folder), uid).removeOldest();

        assertThat(folder.toFile().list()).hasSize(Records.KEPT + 1);
        assertThat(folder.resolve(NAME + 199)).doesNotExist();
        assertThat(folder.resolve(NAME + 200)).exists();
        assertThat(foreign).exists();
    }

    /** No record here is of this boot, so no socket is asked. */
    private Past past() {
        return new Past(new Lookup(null), new Records(Optional.of(folder), uid));
    }

    /** Other tests of this JVM leave ends in its memory. */
    private List<SandboxInfo> listed() throws IOException {
        return past().list().stream()
                .filter(info -> info.name().startsWith(NAME))
                .toList();
    }

    private Path put(String name, byte[] bytes) throws IOException {
        Path file = Files.write(folder.resolve(name), bytes);
        return Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-------"));
    }
}
