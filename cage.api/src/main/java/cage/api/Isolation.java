package cage.api;

import java.util.List;

/**
 * The means by which a sandbox is kept apart from the host. Compare with {@code equals}; later releases may add
 * isolations.
 */
public final class Isolation extends Named {
    private static final Isolation NAMESPACES = new Isolation("namespaces");
    private static final Isolation LANDLOCK = new Isolation("landlock");
    private static final Isolation AUTO = new Isolation("auto");

    private Isolation(String name) {
        super(name);
    }

    /** Namespaces of the sandbox's own. This is the stronger isolation, and the default. A default container forbids it. */
    public static Isolation namespaces() {
        return NAMESPACES;
    }

    /**
     * Landlock, a system call filter and a supervisor, which need no namespace and work in a default container. Paths
     * keep their names and there is no loopback, and no network but a filtered one. A setting that it cannot enforce fails
     * the launch.
     */
    public static Isolation landlock() {
        return LANDLOCK;
    }

    /**
     * {@link #namespaces()} where the host allows them, and otherwise {@link #landlock()}. A sandbox has one of those two,
     * and {@link Outcome#isolation()} says which.
     */
    public static Isolation auto() {
        return AUTO;
    }

    /** Returns all that a policy can ask for. */
    public static List<Isolation> all() {
        return List.of(NAMESPACES, LANDLOCK, AUTO);
    }

    /**
     * Returns the isolation of this name, in any case and with any space around it.
     *
     * @throws IllegalArgumentException if there is none
     */
    public static Isolation named(String name) {
        for (Isolation isolation : all()) {
            if (isolation.name().equalsIgnoreCase(name.strip())) {
                return isolation;
            }
        }
        throw new IllegalArgumentException("expected namespaces, landlock or auto, not " + Text.quoted(name));
    }

    /** Returns this, if it is one that a sandbox can have. */
    Isolation settled() {
        if (equals(AUTO)) {
            throw new IllegalArgumentException("the isolation of a sandbox is the one that was picked, never auto");
        }
        return this;
    }
}
