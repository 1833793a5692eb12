package cage.itest.harness;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The facts of this run. Its files are in two folders that every user can read: the stage, and one of its own. */
public final class Run {
    /** The uid and gid that a root caller's command has on the host, unless its policy names others. */
    public static final int HOST_USER = 65530;

    private Run() {}

    /** The backend under test. In the platform suite it is the one that child JVMs use. */
    public static String backend() {
        return property("cage.itest.backend");
    }

    /** The isolation of a policy that names none: {@code namespaces} or {@code landlock}. */
    public static String isolation() {
        return property("cage.itest.isolation");
    }

    public static boolean isLandlock() {
        return isolation().equals("landlock");
    }

    /** The options that give another JVM this run's backend, isolation and temporary folder. */
    public static List<String> jvmOptions() {
        List<String> options =
                new ArrayList<>(List.of("-Dcage.backend=" + backend(), "-Djava.io.tmpdir=" + own("tmp")));
        // Namespaces are the default, which the other runs test by not naming it.
        if (isLandlock()) {
            options.add("-Dcage.isolation=landlock");
        }
        return options;
    }

    /** The user id of this JVM. */
    public static int uid() {
        try {
            return (Integer) Files.getAttribute(Path.of("/proc/self"), "unix:uid");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static boolean isRoot() {
        return uid() == 0;
    }

    /** Stretches a deadline by the factor of {@code --slow}, for an emulated machine. */
    public static Duration scaled(Duration deadline) {
        return deadline.multipliedBy(Long.parseLong(property("cage.itest.slow")));
    }

    /** The unpacked distribution. */
    public static Path distribution() {
        return staged("cage");
    }

    /** The distribution's {@code bin/cage}. */
    public static Path cageCommand() {
        return staged("cage/bin/cage");
    }

    /** The jar of one of cage's modules or of a test dependency, by its artifact id. */
    public static Path jar(String artifactId) {
        return staged((artifactId.startsWith("cage.") ? "bundles/" : "lib/") + artifactId + ".jar");
    }

    /** The copy of the build, which other runs may be using too. */
    public static Path stage() {
        return Path.of(property("cage.itest.stage"));
    }

    /** Why this run has no network namespace of its own, or empty if it has one. */
    public static Optional<String> networkLack() {
        return Optional.of(property("cage.itest.networkLack")).filter(reason -> !reason.isEmpty());
    }

    /** Whether this run is in a PID namespace that holds nothing else. */
    static boolean hasOwnPids() {
        return Boolean.parseBoolean(property("cage.itest.ownPids"));
    }

    /** One of the folders that this run alone writes to. */
    static Path own(String name) {
        return Path.of(property("cage.itest.work"), name);
    }

    static Path staged(String name) {
        Path path = stage().resolve(name);
        if (!Files.exists(path)) {
            throw new IllegalStateException(name + " was not built: run mvn package -DskipTests");
        }
        return path;
    }

    private static String property(String key) {
        String value = System.getProperty(key);
        if (value == null) {
            throw new IllegalStateException(key + " is not set: start this test with cage.itest/run");
        }
        return value;
    }
}
