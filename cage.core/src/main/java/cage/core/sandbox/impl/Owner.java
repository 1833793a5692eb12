package cage.core.sandbox.impl;

import cage.api.Command;
import cage.api.SandboxException;
import cage.api.SandboxUnavailableException;

/** On whose behalf commands are started: a bundle from its start to its stop, or a JVM outside OSGi. */
public final class Owner {
    /** Judges a further command, starts it, and tells of it. */
    public interface Doorkeeper {
        Execution enter(Owner owner, String name, Door.Finder door, Command command, boolean captured)
                throws SandboxException;
    }

    private final Doorkeeper doorkeeper;
    private final Roster roster;
    private final String bundle;
    private volatile boolean stopped;

    /**
     * Creates one.
     *
     * @param bundle its symbolic name, or "" for no bundle
     */
    public Owner(Roster roster, Doorkeeper doorkeeper, String bundle) {
        this.doorkeeper = doorkeeper;
        this.roster = roster;
        this.bundle = bundle;
    }

    Roster roster() {
        return roster;
    }

    /** Returns once a further command is executing in the sandbox behind a door. */
    public Execution enter(String name, Door.Finder door, Command command, boolean captured) throws SandboxException {
        return doorkeeper.enter(this, name, door, command, captured);
    }

    /** Throws once it or its backend has stopped. */
    public void requireRunning() throws SandboxException {
        if (stopped) {
            throw new SandboxUnavailableException("the bundle " + bundle + ", whose launcher this is, has stopped");
        }
        roster.requireRunning();
    }

    public String bundle() {
        return bundle;
    }

    void stop() {
        stopped = true;
    }
}
