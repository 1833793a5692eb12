package cage.archive.impl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import cage.api.RootCache;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** An empty cache in a scratch folder. */
@Timeout(120)
abstract class CacheFixture {
    final Map<String, String> properties = new HashMap<>();
    final RootCache cache = new ArchiveRoots(properties::get, Clock.systemUTC());

    @TempDir
    Path scratch;

    Path roots;

    @BeforeEach
    void placeCache() {
        properties.put(CacheFolder.LOCATION.property(), scratch + "/cage");
        roots = scratch.resolve("cage/roots");
    }

    Path save(byte[] archive) throws IOException {
        return Files.write(Files.createTempFile(scratch, "root", ".tar"), archive);
    }

    Path unpack(Path archive) throws IOException {
        return cache.unpack(archive, read -> {});
    }

    Path unpack(Tar tar) throws IOException {
        return unpack(save(tar.bytes()));
    }

    void assertRefused(Tar tar, String cause) throws IOException {
        assertRefused(save(tar.bytes()), cause);
    }

    /** The message names the archive and the cause, and nothing of the archive stays. */
    void assertRefused(Path archive, String cause) throws IOException {
        List<RootCache.Entry> before = cache.list();
        assertThatIOException()
                .isThrownBy(() -> unpack(archive))
                .withMessageStartingWith("cannot unpack " + archive + ": ")
                .withMessageContaining(cause);
        assertThat(cache.list()).isEqualTo(before);
        assertThat(roots.resolve("work")).doesNotExist();
    }

    /** Runs a script in the scratch folder and returns its output. */
    String shell(String script, Object... arguments) throws IOException, InterruptedException {
        Process shell = new ProcessBuilder(Stream.concat(Stream.of("sh", "-ec", script, "sh"), Stream.of(arguments))
                        .map(Object::toString)
                        .toList())
                .directory(scratch.toFile())
                .redirectErrorStream(true)
                .start();
        String output = new String(shell.getInputStream().readAllBytes());
        assertThat(shell.waitFor()).as(output).isZero();
        return output;
    }

    void assumeProgram(String name) throws IOException, InterruptedException {
        assumeTrue(!shell("command -v $1 || true", name).isEmpty(), name + " is not installed");
    }

    static int mode(Path path) throws IOException {
        return (int) Files.getAttribute(path, "unix:mode") & 07777;
    }
}
