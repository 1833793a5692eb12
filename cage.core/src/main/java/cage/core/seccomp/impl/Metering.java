package cage.core.seccomp.impl;

/**
 * What the init measures itself, for want of a cgroup.
 *
 * @param traced whether it tries to trace the command
 * @param memory whether it samples memory
 * @param processes whether there is a limit on them, so that it must see the forks of a command that it traces
 */
public record Metering(boolean traced, boolean memory, boolean processes) {
    /** For a sandbox that has no limit to measure. */
    public static final Metering NONE = new Metering(false, false, false);
}
