package cage.core.sandbox.impl;

/** On whose behalf commands are started: a bundle from its start to its stop, or a JVM outside OSGi. */
public final class Owner {
    private final Roster roster;
    private final String bundle;
    private volatile boolean stopped;

    /**
     * Creates one.
     *
     * @param bundle its symbolic name, or "" for no bundle
     */
    public Owner(Roster roster, String bundle) {
        this.roster = roster;
        this.bundle = bundle;
    }

    Roster roster() {
        return roster;
    }

    String bundle() {
        return bundle;
    }

    boolean hasStopped() {
        return stopped;
    }

    void stop() {
        stopped = true;
    }
}
