package cage.api;

import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.TreeMap;

/**
 * Finds launchers outside OSGi, through {@link ServiceLoader}. In OSGi, refer to the {@link SandboxLauncher} service.
 *
 * <p>These methods return on any operating system. A backend starts nothing and loads no native code until it is used.
 */
public final class Cage {
    private static final List<String> PREFERRED = List.of("helper", "jnr");
    private static final Map<String, SandboxLauncher> LAUNCHERS = new TreeMap<>();

    private Cage() {}

    /**
     * Returns the shared launcher of the default backend: the one that the system property {@code cage.backend} names,
     * else {@code helper} if it is installed, else {@code jnr}, else the first by name.
     *
     * @throws IllegalArgumentException if the property names a backend that is not installed
     * @throws IllegalStateException if no backend is installed
     */
    public static SandboxLauncher launcher() {
        String named = System.getProperty(SandboxBackend.NAME_PROPERTY, "");
        if (!named.isEmpty()) {
            return launcher(named);
        }
        Map<String, SandboxLauncher> installed = installed();
        for (String name : PREFERRED) {
            if (installed.containsKey(name)) {
                return launcher(name);
            }
        }
        if (installed.isEmpty()) {
            throw new IllegalStateException(
                    "no cage backend is installed: put cage.backend.helper or cage.backend.jnr on the class path");
        }
        return launchers().get(0);
    }

    /**
     * Returns the shared launcher of a backend.
     *
     * @throws IllegalArgumentException if no such backend is installed
     */
    public static SandboxLauncher launcher(String backend) {
        SandboxLauncher launcher = installed().get(backend);
        if (launcher == null) {
            throw new IllegalArgumentException("unknown backend " + Text.quoted(backend) + "; installed: "
                    + installed().keySet());
        }
        return launcher;
    }

    /** Returns the shared launcher of each installed backend, sorted by name, whether or not it works on this host. */
    public static List<SandboxLauncher> launchers() {
        return List.copyOf(installed().values());
    }

    /**
     * Returns this user's kept changes.
     *
     * @throws IllegalStateException if no backend is installed
     */
    public static ChangeStore changeStore() {
        return ServiceLoader.load(ChangeStore.class, Cage.class.getClassLoader())
                .findFirst()
                .orElseThrow(() -> new IllegalStateException("kept changes need cage.core on the class path"));
    }

    /**
     * Returns this user's container images.
     *
     * @throws IllegalStateException if the module {@code cage.image} is not installed
     */
    public static ImageStore imageStore() {
        return ServiceLoader.load(ImageStore.class, Cage.class.getClassLoader())
                .findFirst()
                .orElseThrow(() -> new IllegalStateException("images need cage.image on the class path"));
    }

    private static synchronized Map<String, SandboxLauncher> installed() {
        if (LAUNCHERS.isEmpty()) {
            for (SandboxLauncher launcher : ServiceLoader.load(SandboxLauncher.class, Cage.class.getClassLoader())) {
                LAUNCHERS.putIfAbsent(launcher.backend().name(), launcher);
            }
        }
        return new TreeMap<>(LAUNCHERS);
    }
}
