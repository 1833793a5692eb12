package cage.core.seccomp.impl;

/**
 * What the init measures itself, for want of a cgroup.
 *
 * @param traced whether it tries to trace the command
 * @param memory whether it samples memory
 * @param processes whether it counts the forks that the limit refuses
 */
public record Metering(boolean traced, boolean memory, boolean processes) {
    /** For a sandbox that has a cgroup, or no limit that would need one. */
    public static final Metering NONE = new Metering(false, false, false);
}
