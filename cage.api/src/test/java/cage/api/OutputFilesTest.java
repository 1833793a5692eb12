package cage.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.AnnotatedElementContext;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.io.TempDirFactory;

@EnabledOnOs(OS.LINUX)
@Timeout(60)
class OutputFilesTest {
    @TempDir
    Path dir;

    @Test
    void readsRegularFilesAndPassesOverTheRest() throws Exception {
        Path out = leave(
                "printf a >a; mkdir -p d/e; printf bc >d/e/b; : >empty; mkfifo fifo; ln -s ../secret link; ln -s .. up");

        var files = OutputFiles.read(out, 3);

        assertThat(files.keySet()).containsExactly("a", "d/e/b", "empty");
        assertThat(files.get("d/e/b")).asString(UTF_8).isEqualTo("bc");
        assertThat(Files.readString(out.resolve("link"))).isEqualTo("secret");
    }

    @Test
    void oneFileMustBeRegularAndBehindNoLink() throws Exception {
        Path out = leave("mkdir d; printf a >d/a; mkfifo fifo; ln -s ../secret link; ln -s .. up");

        assertThat(OutputFiles.read(out, "d/a", 1)).asString(UTF_8).isEqualTo("a");
        for (String name : new String[] {"link", "up/secret"}) {
            assertThatThrownBy(() -> OutputFiles.read(out, name, 99))
                    .hasMessageEndingWith(name + " leads through a link");
        }
        for (String name : new String[] {"fifo", "fifo/x", "d"}) {
            assertThatThrownBy(() -> OutputFiles.read(out, name, 99))
                    .hasMessageEndingWith(name + " is not a regular file");
        }
        for (String name : new String[] {"../secret", "/etc/passwd", ""}) {
            assertThatThrownBy(() -> OutputFiles.read(out, name, 99)).isInstanceOf(IllegalArgumentException.class);
        }
        assertThatThrownBy(() -> OutputFiles.read(out, "d/b", 99))
                .isInstanceOf(NoSuchFileException.class)
                .hasMessageContaining(out + "/d/b");
    }

    @Test
    void theCapCoversAllFilesTogether() throws Exception {
        Path out = leave("printf 12 >a; ln a b");

        assertThat(OutputFiles.read(out, 4)).hasSize(2);
        assertThatThrownBy(() -> OutputFiles.read(out, 3)).hasMessageContaining("past the cap of 3");
    }

    @Test
    void aHugeSparseFileIsRefusedUnread() throws Exception {
        Path out = leave("truncate -s 1T huge; printf a >a");

        assertThatThrownBy(() -> OutputFiles.read(out, 1 << 20)).hasMessageContaining("huge has 1099511627776 bytes");
        assertThat(OutputFiles.read(out, "a", 1)).hasSize(1);
    }

    @Test
    void tooManyEntriesOrLevelsAreRefused() throws Exception {
        Path out = leave("mkdir wide; (cd wide; seq 10001 | xargs touch); mkdir -p deep/$(seq -s / 33)");

        assertThatThrownBy(() -> OutputFiles.read(out.resolve("wide"), 0)).hasMessageContaining("10000 entries");
        assertThatThrownBy(() -> OutputFiles.read(out.resolve("deep"), 0)).hasMessageContaining("32 levels");
        Files.delete(out.resolve("wide/1"));
        assertThat(OutputFiles.read(out.resolve("wide"), 0)).hasSize(10_000);
        assertThat(OutputFiles.read(out.resolve("deep/1"), 0)).isEmpty();
    }

    @Test
    void namesAreUtf8AndStayDistinct() throws Exception {
        Path out = leave("for n in '\\305\\274' '\\376' '\\377' 'a\\033b'; do printf x >\"$(printf \"$n\")\"; done");

        assertThat(OutputFiles.read(out, 4).keySet()).containsExactly("a\033b", "ż", "\udcfe", "\udcff");
        assertThat(OutputFiles.read(out, "ż", 1)).hasSize(1);
        assertThatThrownBy(() -> OutputFiles.read(out, "a\033b", 0)).hasMessageContaining("a\\x1bb");
    }

    @Test
    void aLinkSwappedInMeanwhileIsNeverFollowed() throws Exception {
        Path out = leave("printf plain >plain; ln -s ../secret link; cp plain f");
        Process swapper = new ProcessBuilder("sh", "-c", "for i in $(seq 200); do ln -Pf link f; ln -f plain f; done")
                .directory(out.toFile())
                .start();
        int read = 0;
        for (boolean last = false; !last; ) {
            last = !swapper.isAlive();
            try {
                assertThat(OutputFiles.read(out, "f", 99)).asString(UTF_8).isEqualTo("plain");
                read++;
            } catch (SandboxException link) {
                assertThat(link).hasMessageContaining("link");
            }
        }
        assertThat(read).isPositive();
    }

    /** A disk's cache would take 2 GiB to read the hole, and a tmpfs takes nothing. */
    static final class InMemory implements TempDirFactory {
        @Override
        public Path createTempDirectory(AnnotatedElementContext element, ExtensionContext test) throws IOException {
            return Files.createTempDirectory(Path.of("/dev/shm"), "cage-test");
        }
    }

    @Test
    void aStreamPassesWhatAnArrayHolds(@TempDir(factory = InMemory.class) Path inMemory) throws Exception {
        dir = inMemory;
        Path out = leave("truncate -s 2G big; printf '\\377' >>big");

        try (InputStream in = OutputFiles.open(out, "big", (2L << 30) + 1)) {
            byte[] buffer = new byte[4 << 20];
            for (int i = 0; i < 512; i++) {
                assertThat(in.readNBytes(buffer, 0, buffer.length)).isEqualTo(buffer.length);
            }
            assertThat(in.read()).isEqualTo(255);
            assertThat(in.read()).isEqualTo(-1);
        }
        assertThatThrownBy(() -> OutputFiles.open(out, "big", 2L << 30)).hasMessageContaining("past the cap of 2G");
    }

    @Test
    void aStreamKeepsToTheFileAndTheSizeThatItOpened() throws Exception {
        Path out = leave("mkdir d; printf abc >d/grows; printf abc >d/shrinks");

        try (InputStream grows = OutputFiles.open(out, "d/grows", 3);
                InputStream shrinks = OutputFiles.open(out, "d/shrinks", 3)) {
            Files.writeString(out.resolve("d/grows"), "more", StandardOpenOption.APPEND);
            Files.writeString(out.resolve("d/shrinks"), "a");
            Files.move(out.resolve("d"), out.resolve("e"));
            Files.createSymbolicLink(out.resolve("d"), dir);

            assertThat(grows).hasContent("abc");
            assertThatThrownBy(shrinks::readAllBytes).hasMessageEndingWith("d/shrinks was cut short while it was read");
        }
    }

    @Test
    void aCopyIsWholeOrAbsent() throws Exception {
        Path out = leave("printf abc >a; chmod 777 a; truncate -s 1T huge; mkfifo fifo; ln -s .. up");
        Path target = dir.resolve("copy");

        for (String name : new String[] {"huge", "fifo", "up", "up/secret", "missing"}) {
            assertThatThrownBy(() -> OutputFiles.copy(out, name, target, 99)).hasMessageContaining("out/" + name);
            assertThatThrownBy(() -> OutputFiles.copy(out, name, dir.resolve("secret"), 99, REPLACE_EXISTING))
                    .hasMessageContaining("out/" + name);
        }
        assertThatThrownBy(() -> OutputFiles.copy(out, "a", dir.resolve("secret"), 99))
                .isInstanceOf(FileAlreadyExistsException.class);
        for (String inside : new String[] {"b", "up/b"}) {
            assertThatThrownBy(() -> OutputFiles.copy(out, "a", out.resolve(inside), 99))
                    .hasMessageContaining("copy to a place outside it");
        }
        assertThat(dir.toFile().list()).containsExactlyInAnyOrder("out", "secret");
        assertThat(dir.resolve("secret")).hasContent("secret");

        assertThat(OutputFiles.copy(out, "a", target, 3)).isEqualTo(3);
        assertThat(target).hasContent("abc");
        assertThat(Files.getPosixFilePermissions(target))
                .isEqualTo(Files.getPosixFilePermissions(dir.resolve("secret")));
        OutputFiles.copy(out, "a", dir.resolve("secret"), 3, REPLACE_EXISTING);
        assertThat(dir.resolve("secret")).hasContent("abc");
    }

    @Test
    void aCopyOfTheFolderHasItsFilesAndFoldersAlone() throws Exception {
        Path out = leave("mkdir -p d/empty; printf ab >d/a; printf c >$(printf '\\377'); mkfifo fifo; ln -s .. up");
        Path target = dir.resolve("copy");

        assertThatThrownBy(() -> OutputFiles.copy(out, target, 2)).hasMessageContaining("past the cap of 2");
        assertThat(dir.toFile().list()).containsExactlyInAnyOrder("out", "secret");

        assertThat(OutputFiles.copy(out, target, 3)).isEqualTo(3);
        assertThat(OutputFiles.read(target, 3)).containsOnlyKeys("d/a", "\udcff");
        assertThat(target.resolve("d/a")).hasContent("ab");
        assertThat(target.resolve("d/empty")).isEmptyDirectory();
        assertThat(target.toFile().list()).hasSize(2);
        assertThatThrownBy(() -> OutputFiles.copy(out, target, 3)).isInstanceOf(FileAlreadyExistsException.class);
    }

    @Test
    void aCopyThatFailsHalfwayLeavesNothing() throws Exception {
        // The path is too long for the target, but not for a reader that goes from folder to folder.
        Path out = leave("n=$(printf '\\033%0254d' 0); mkdir t; printf a >t/a;"
                + " for i in $(seq 17); do mkdir u; mv t u/$n; mv u t; done");

        assertThatThrownBy(() -> OutputFiles.copy(out, dir.resolve("copy"), 1))
                .hasMessage(dir + "/copy cannot be written: File name too long");
        assertThat(dir.toFile().list()).containsExactlyInAnyOrder("out", "secret");
        OutputFiles.delete(out);
    }

    @Test
    void whatIsSwappedInDuringACopyIsNeverTaken() throws Exception {
        Path out = leave("mkdir d; printf plain >d/secret; ln d/secret plain; mkfifo fifo; ln -s .. up");
        Path target = dir.resolve("copy");
        // The FIFO is held open, so opening it does not block.
        String script = "exec 3<>fifo; for i in $(seq 60); do ln -f fifo d/secret; ln -f plain d/secret;"
                + " mv d e; mv up d; mv -T d up; mv e d; done";
        Process swapper =
                new ProcessBuilder("sh", "-ec", script).directory(out.toFile()).start();
        int copied = 0;
        for (boolean last = false; !last; ) {
            last = !swapper.isAlive();
            try {
                OutputFiles.copy(out, "d/secret", target, 99);
                assertThat(target).hasContent("plain");
                Files.delete(target);
                copied++;
            } catch (SandboxException | NoSuchFileException swapped) {
                assertThat(dir.toFile().list()).containsExactlyInAnyOrder("out", "secret");
            }
        }
        assertThat(swapper.exitValue()).isZero();
        assertThat(copied).isPositive();
    }

    @Test
    void anInterruptedCopyLeavesNothing() throws Exception {
        Path out = leave("printf a >a");
        Thread.currentThread().interrupt();
        assertThatThrownBy(() -> OutputFiles.copy(out, "a", dir.resolve("copy"), 1))
                .isInstanceOf(InterruptedIOException.class);
        assertThat(Thread.interrupted()).isTrue();
        assertThat(dir.toFile().list()).containsExactlyInAnyOrder("out", "secret");
    }

    @Test
    void anInterruptIsKept() throws Exception {
        Path out = leave("seq 5000 | xargs touch");
        Thread.currentThread().interrupt();
        assertThatThrownBy(() -> OutputFiles.read(out, 0)).isInstanceOf(InterruptedIOException.class);
        assertThat(Thread.interrupted()).isTrue();
    }

    @Test
    void deletesWhateverIsThereAndNothingOutside() throws Exception {
        Path out = leave("mkfifo fifo; ln -s .. up; n=$(printf %0255d 0); mkdir t;"
                + " for i in $(seq 40); do mkdir u; mv t u/$n; chmod 0 u/$n; mv u t; done; chmod 0 .");

        OutputFiles.delete(out);
        OutputFiles.delete(out);

        assertThat(dir.toFile().list()).containsExactly("secret");
    }

    private Path leave(String script) throws Exception {
        Files.writeString(dir.resolve("secret"), "secret");
        Path out = Files.createDirectory(dir.resolve("out"));
        assertThat(new ProcessBuilder("sh", "-ec", script)
                        .directory(out.toFile())
                        .start()
                        .waitFor())
                .isZero();
        return out;
    }
}
