package cage.core.cow.impl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import cage.api.Change;
import cage.api.ChangeStore;
import cage.api.Changes;
import cage.api.SandboxPolicy;
import cage.core.cow.store.impl.RootBase;
import cage.core.host.SystemProperties;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** Runs shell scripts on a host folder, and on a real overlay of it in a namespace of the test's own. */
abstract class OverlayFixture {
    static final String NAME = "job";

    private static final String MOUNT =
            "mount -t overlay -o userxattr,lowerdir=\"$1\",upperdir=\"$2/upper\",workdir=\"$2/work\""
                    + " overlay \"$1\"; cd \"$1\"; ";

    private final List<Layers> made = new ArrayList<>();
    final ChangeStore store = new KeptChanges();
    Path dir;
    Path host;
    Path home;

    @BeforeEach
    void makeFolders() throws Exception {
        dir = Files.createTempDirectory(Path.of("/var/tmp"), "cage-test").toRealPath();
        host = Files.createDirectory(dir.resolve("host"));
        home = dir.resolve("layers");
        System.setProperty(SystemProperties.LAYER_DIR, home.toString());
        assumeTrue(new ProcessBuilder("sh", "-c", "unshare -Urm true").start().waitFor() == 0, "needs unshare");
    }

    @AfterEach
    void removeFolders() throws Exception {
        System.clearProperty(SystemProperties.LAYER_DIR);
        for (Layers layers : made) {
            layers.close();
        }
        sh(dir, "chmod -R u+rwx .; rm -rf \"$PWD\"");
    }

    Layers create() throws IOException {
        Layers layers = Layers.create(
                SandboxPolicy.builder().copyOnWrite(host, "/w").build().mounts(), RootBase.NONE);
        made.add(layers);
        return layers;
    }

    /** Starts a layer on the host's folder as it is now, and runs the script in the overlay. */
    ChangeSet inOverlay(String script) throws Exception {
        Layers layers = create();
        layers.markStart(NAME, List.of(), Long.MAX_VALUE);
        inOverlay(layers, script);
        return (ChangeSet) layers.changes();
    }

    void inOverlay(Layers layers, String script) throws Exception {
        run(dir, "unshare", "-Urm", "sh", "-ec", MOUNT + script, "sh", host.toString(), layers.folder() + "/0");
    }

    /** Returns the words that run a class in another JVM with the same store. */
    List<String> java(Class<?> main, String... arguments) {
        String classPath = System.getProperty("java.class.path") + ":" + System.getProperty("jdk.module.path", "");
        return java(List.of("-cp", classPath), main, arguments);
    }

    List<String> java(List<String> options, Class<?> main, String... arguments) {
        List<String> words = new ArrayList<>(List.of(
                System.getProperty("java.home") + "/bin/java",
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-D" + SystemProperties.LAYER_DIR + "=" + home));
        words.addAll(options);
        words.add(main.getName());
        words.addAll(List.of(arguments));
        return words;
    }

    String onHost(String script) throws Exception {
        return sh(host, script);
    }

    static List<String> list(Changes changes) throws IOException {
        return changes.list().stream().map(Change::toString).toList();
    }

    /** Every path with its type, permissions, link target and content. Root of a namespace can read all of it. */
    static String describe(Path folder) throws Exception {
        String script = "(find . -printf '%p %y %m %l\\n'; find . -type f -exec cksum {} +) | LC_ALL=C sort";
        return run(Path.of("/"), "unshare", "-Ur", "sh", "-ec", "cd \"$0\"; " + script, folder.toString());
    }

    /** What the host's folder would be if the script ran in it. */
    String describeCopyAfter(String script) throws Exception {
        Path copy = dir.resolve("copy");
        run(dir, "cp", "-a", host.toString(), copy.toString());
        sh(copy, script);
        return describe(copy);
    }

    static String sh(Path folder, String script) throws Exception {
        return run(folder, "sh", "-ec", script);
    }

    static String run(Path folder, String... command) throws Exception {
        ProcessBuilder builder =
                new ProcessBuilder(command).directory(folder.toFile()).redirectErrorStream(true);
        builder.environment().put("LC_ALL", "C"); // Thousands of small programs would each load a locale.
        Process process = builder.start();
        String output = new String(process.getInputStream().readAllBytes(), ISO_8859_1);
        assertThat(process.waitFor()).as(output).isZero();
        return output;
    }
}
