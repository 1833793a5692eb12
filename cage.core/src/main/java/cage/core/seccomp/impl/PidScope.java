package cage.core.seccomp.impl;

/** Which processes a command can name by their pids. */
public enum PidScope {
    /** Those of its sandbox, with the init as 1. */
    SANDBOX,
    /** All of the caller's PID namespace. */
    HOST,
    /** The same, but the init checks each, since there are no namespaces. */
    SUPERVISED
}
