package cage.core.ceiling.impl;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import cage.api.Ceiling;
import cage.api.CeilingException;
import cage.api.ProfileFormat;
import cage.api.SandboxPolicy;
import java.io.IOException;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(60)
class CeilingsTest {
    private final WholeText format = new WholeText();
    private final Ceilings ceilings = new Ceilings(() -> Optional.of(format));

    @TempDir
    Path folder;

    @AfterEach
    void clearTheProperty() {
        System.clearProperty(Ceiling.PROPERTY);
    }

    @Test
    void withoutACeilingTheFormatIsNotLookedFor() throws IOException {
        Ceilings none = new Ceilings(() -> {
            throw new AssertionError("looked for");
        });

        assertThat(none.current()).isEmpty();
    }

    @Test
    void anUnchangedFileGivesTheSameListAndIsSoonNotReadAgain() throws Exception {
        Path file = name(write("a", "1G"));
        List<Ceiling> first = ceilings.current();

        awaitTrust();
        Files.writeString(file, "1G");

        assertThat(ceilings.current()).hasSize(1).isSameAs(first);
    }

    @Test
    void eachOfManyQuickEditsOfOneSizeIsSeenAtOnce() throws IOException {
        Path file = name(write("a", "none"));
        for (int i = 1000; i < 2000; i++) {
            Files.writeString(file, "" + i);
            assertThat(values()).containsExactly("" + i);
        }
    }

    @Test
    void anEditThatKeepsTheSizeAndTheTimeIsSeen() throws Exception {
        Path file = name(write("a", "1G"));
        FileTime time = Files.getLastModifiedTime(file);
        awaitTrust();

        Files.setLastModifiedTime(Files.writeString(file, "2G"), time);

        assertThat(values()).containsExactly("2G");
    }

    @Test
    void aRenameOverTheFileIsSeen() throws Exception {
        Path file = name(write("a", "1G"));
        Path next = write("b", "2G");
        awaitTrust();

        Files.move(next, file, ATOMIC_MOVE);

        assertThat(values()).containsExactly("2G");
    }

    @Test
    void theLinkSwapOfAConfigMapIsSeen() throws Exception {
        write("old/ceiling", "1G");
        write("new/ceiling", "2G");
        Path data = Files.createSymbolicLink(folder.resolve("..data"), Path.of("old"));
        name(Files.createSymbolicLink(folder.resolve("ceiling"), Path.of("..data/ceiling")));
        awaitTrust();

        Files.move(Files.createSymbolicLink(folder.resolve("..next"), Path.of("new")), data, ATOMIC_MOVE);

        assertThat(values()).containsExactly("2G");
    }

    @Test
    void aFileThatGoesOrBreaksRefusesUntilItIsMended() throws Exception {
        Path file = name(write("a", "1G"));
        awaitTrust();

        Files.delete(file);
        assertRefused(ceilings, file + ": no such file; create it, or correct the system property cage.ceiling");
        Files.writeString(file, "");
        assertRefused(ceilings, "it is empty");
        Files.writeString(file, "2G");

        assertThat(values()).containsExactly("2G");
    }

    @Test
    void anEmptyPropertyAndAMissingModuleRefuse() throws IOException {
        System.setProperty(Ceiling.PROPERTY, "");
        assertRefused(ceilings, "the system property cage.ceiling is empty");

        Path file = name(write("a", "1G"));
        assertRefused(new Ceilings(Optional::empty), file + ": it needs the module cage.profile");
    }

    @Test
    void allSourcesBindAndAFileThatIsNamedTwiceComesOnce() throws IOException {
        name(write("a", "1G"));
        ceilings.configure(List.of(
                CeilingSource.file(folder + "/./a", "a key"),
                CeilingSource.file(write("b", "2G").toString(), "a key"),
                CeilingSource.configuration("cage.ceiling", Map.of("memory", "3G"))));

        assertThat(values()).containsExactly("1G", "2G", "3G");
        assertThat(ceilings.current()).isSameAs(ceilings.current());
    }

    private static void assertRefused(Ceilings ceilings, String message) {
        assertThatExceptionOfType(CeilingException.class)
                .isThrownBy(ceilings::current)
                .withMessageContaining(message);
    }

    /** Returns once a call has not read the file. */
    private void awaitTrust() throws Exception {
        for (int before = -1; before != format.loads; Thread.sleep(10)) {
            before = format.loads;
            ceilings.current();
        }
    }

    private List<String> values() throws IOException {
        return ceilings.current().stream()
                .map(ceiling -> ceiling.entries().get(0).value())
                .toList();
    }

    private Path write(String name, String text) throws IOException {
        Path file = folder.resolve(name);
        Files.createDirectories(file.getParent());
        return Files.writeString(file, text);
    }

    private static Path name(Path file) {
        System.setProperty(Ceiling.PROPERTY, file.toString());
        return file;
    }

    /** A file's whole text is its memory limit. */
    private static final class WholeText implements ProfileFormat {
        int loads;

        @Override
        public Ceiling loadCeiling(Path file) throws IOException {
            loads++;
            return readCeiling(Map.of("memory", Files.readString(file)));
        }

        @Override
        public Ceiling readCeiling(Map<String, ?> properties) throws IOException {
            String text = String.valueOf(properties.get("memory"));
            if (text.isEmpty()) {
                throw new IOException("it is empty");
            }
            return Ceiling.of("test", Path.of("/"), List.of(Ceiling.Entry.of("memory", text, OptionalInt.of(1))));
        }

        @Override
        public SandboxPolicy load(String nameOrFile, Path base) {
            throw new UnsupportedOperationException();
        }

        @Override
        public SandboxPolicy read(Reader profile, Path base) {
            throw new UnsupportedOperationException();
        }

        @Override
        public String write(Map<String, List<String>> options) {
            throw new UnsupportedOperationException();
        }
    }
}
