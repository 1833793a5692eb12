package cage.core.host;

import cage.api.Ceiling;
import cage.api.SandboxException;
import cage.api.Text;
import cage.api.Units;
import cage.core.spi.AddressRange;
import java.nio.file.Path;
import java.util.Optional;

/** The system properties that the core obeys. They are read at each use, since a program may set them late. */
public final class SystemProperties {
    /** The folder for copy-on-write layers. */
    public static final String LAYER_DIR = "cage.layer.dir";

    /** The limit on the store of kept changes. */
    public static final String STORE_SIZE = "cage.store.size";

    /** The isolation of policies that name none. The OSGi configuration has a key of the same name. */
    public static final String ISOLATION = "cage.isolation";

    static final String NATIVE_DIR = "cage.native.dir";
    static final String TMPDIR = "cage.tmpdir";

    private static final String USUAL_OPEN_FILES = "1024";

    private SystemProperties() {}

    /** Returns the folder for temporary files. */
    public static Path temporaryFolder() {
        return Path.of(System.getProperty(TMPDIR, System.getProperty("java.io.tmpdir", "/tmp")));
    }

    /** Returns the folder for copy-on-write layers, if one is named. */
    public static Optional<String> layerFolder() {
        return named(LAYER_DIR);
    }

    /** Returns the limit on the store of kept changes, in bytes. */
    public static long storeSize() throws SandboxException {
        try {
            return Units.parseSize(named(STORE_SIZE).orElse("20G"));
        } catch (IllegalArgumentException e) {
            throw new SandboxException("the system property " + STORE_SIZE + " is wrong: " + e.getMessage(), e);
        }
    }

    /** Returns the folder for the default root's prepared trees, if one is named. */
    public static Optional<String> systemFolder() {
        return named("cage.system.dir");
    }

    /** Returns the isolation of policies that have none, as it is written, if one is named. */
    public static Optional<String> isolation() {
        return named(ISOLATION);
    }

    /** Returns the name of the ceiling's file. An empty one is kept, since it is likely a variable that was not set. */
    public static Optional<String> ceiling() {
        return Optional.ofNullable(System.getProperty(Ceiling.PROPERTY));
    }

    /** Returns the delegated cgroup for policies that have none, if one is named. */
    public static Optional<String> cgroup() {
        return named("cage.cgroup");
    }

    /** Returns the addresses that stand for names in a filtered network. */
    public static AddressRange networkRange() throws SandboxException {
        String given = named("cage.network.range").orElse(null);
        return given == null
                ? AddressRange.USUAL
                : AddressRange.parse(given.strip())
                        .orElseThrow(() -> new SandboxException("the system property cage.network.range is "
                                + Text.quoted(given)
                                + "; give the first address of an IPv4 range and a length from 8 to"
                                + " 20, outside loopback and multicast, such as 100.64.0.0/16"));
    }

    /** A JVM raises its soft limit on open files as it starts, and keeps no record of the one that it was given. */
    public static long softOpenFiles() throws SandboxException {
        String given = System.getProperty("cage.nofile", USUAL_OPEN_FILES).strip();
        try {
            return Long.parseUnsignedLong(given);
        } catch (NumberFormatException e) {
            throw new SandboxException(
                    "the system property cage.nofile is not a number; set it to what `ulimit -Sn` prints", e);
        }
    }

    /** Returns the caller's home as its shell would see it, which need not be an absolute path. */
    public static String home() {
        return System.getenv().getOrDefault("HOME", System.getProperty("user.home", "?"));
    }

    /** Returns the kernel's release. It is for messages: features are found by probing. */
    public static String kernel() {
        return System.getProperty("os.version", "");
    }

    private static Optional<String> named(String property) {
        String value = System.getProperty(property, "");
        return value.isEmpty() ? Optional.empty() : Optional.of(value);
    }
}
