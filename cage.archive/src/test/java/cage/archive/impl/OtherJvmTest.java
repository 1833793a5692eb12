package cage.archive.impl;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.RootCache;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.ServiceLoader;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class OtherJvmTest extends CacheFixture {
    private static final Tar SAMPLE = new Tar().file("a", "1").file("b", "2");

    private final List<Process> children = new ArrayList<>();

    /** Prints a line when it is in the middle of unpacking, waits for the end of stdin, and prints the root. */
    static final class Unpack {
        private static boolean paused;

        public static void main(String[] arguments) throws IOException {
            RootCache cache = ServiceLoader.load(RootCache.class).findFirst().orElseThrow();
            System.out.println(cache.unpack(Path.of(arguments[0]), read -> pause()));
        }

        private static void pause() {
            try {
                if (!paused) {
                    paused = true;
                    System.out.println("unpacking");
                    System.in.readAllBytes();
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    @AfterEach
    void endChildren() throws InterruptedException {
        for (Process child : children) {
            child.destroyForcibly().waitFor();
        }
    }

    @Test
    void aSecondJvmWaitsForTheFirstAndUsesItsRoot() throws Exception {
        Path cached = unpack(new Tar().file("other", ""));
        Path archive = save(SAMPLE.bytes());
        Process first = start(archive);
        assertThat(first.inputReader().readLine()).isEqualTo("unpacking");
        Process second = start(archive);
        while (second.isAlive()
                && Files.readAllLines(Path.of("/proc/locks")).stream()
                        .noneMatch(lock -> lock.contains("->") && lock.contains(" " + second.pid() + " "))) {
            Thread.sleep(20);
        }

        assertThat(unpack(new Tar().file("other", ""))).as("needs no lock").isEqualTo(cached);
        assertThat(cache.list()).hasSize(1);

        first.getOutputStream().close();
        String root = first.inputReader().readLine();
        assertThat(second.inputReader().readLine()).isEqualTo(root);
        assertThat(Path.of(root, "b")).hasContent("2");
    }

    @Test
    void whatAKilledJvmLeftIsNeverUsedAndIsRemoved() throws Exception {
        Path archive = save(SAMPLE.bytes());
        Process killed = start(archive);
        assertThat(killed.inputReader().readLine()).isEqualTo("unpacking");
        killed.destroyForcibly().waitFor();
        assertThat(roots.resolve("work/root/a")).exists();
        assertThat(cache.list()).isEmpty();

        assertThat(unpack(archive).toFile().list()).containsExactlyInAnyOrder("a", "b");
        assertThat(roots.resolve("work")).doesNotExist();
    }

    @Test
    void namesKeepTheirBytesInTheCLocale() throws Exception {
        Process child = start(save(new Tar()
                .file("caf\303\251", "")
                .file("latin\351", "")
                .entry('L', "long", 0, new byte[] {'l', (byte) 0xff})
                .file("cut", "")
                .pax("path=é/猫", "mtime=1")
                .file("?", "")
                .pax("linkpath=../é//猫")
                .symlink("soft\303\251", "?")
                .pax("linkpath=é/猫")
                .hardLink("hard", "?")
                .bytes()));
        child.getOutputStream().close();
        String root = child.inputReader().lines().toList().get(1);

        assertThat(shell("cd $1; LC_ALL=C ls -b . */; readlink soft* | od -An -to1", root)
                        .split("\\s+"))
                .containsExactly(
                        (".: caf\\303\\251 hard latin\\351 l\\377 soft\\303\\251 \\303\\251 \\303\\251/: \\347\\214\\253"
                                        + " 056 056 057 303 251 057 057 347 214 253 012")
                                .split(" "));
    }

    /** The child has the C locale, and finds the cache through the environment. */
    private Process start(Path archive) throws IOException {
        ProcessBuilder java = new ProcessBuilder(
                        System.getProperty("java.home") + "/bin/java",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Unpack.class.getName(),
                        archive.toString())
                .redirectErrorStream(true);
        java.environment().clear();
        java.environment().put("LC_ALL", "C");
        java.environment().put("XDG_CACHE_HOME", scratch.toString());
        Process child = java.start();
        children.add(child);
        return child;
    }
}
