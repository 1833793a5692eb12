package cage.core.launch.impl;

/** A bundle that starts sandboxes, from its start to its stop. */
public final class Caller {
    private final String bundle;
    private volatile boolean stopped;

    /** Creates one for a bundle's symbolic name. */
    public Caller(String bundle) {
        this.bundle = bundle;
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
