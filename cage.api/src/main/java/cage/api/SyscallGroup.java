package cage.api;

import java.util.List;

/** System calls that the default filter denies and that a policy can allow back. Each widens the kernel's exposure. */
public final class SyscallGroup extends Named {
    /** Tracing the sandbox's own processes, for debuggers, {@code strace} and leak checkers. */
    public static final SyscallGroup DEBUG = new SyscallGroup("debug");

    /** Nested namespaces and mounts within them, for programs that make a sandbox of their own. */
    public static final SyscallGroup NAMESPACES = new SyscallGroup("namespaces");

    /** Performance counters. */
    public static final SyscallGroup PERF = new SyscallGroup("perf");

    /**
     * Signal-driven I/O ({@code O_ASYNC}), for nginx and a few older servers. With the caller's terminal as a stream,
     * it can let the command signal that terminal's foreground processes.
     */
    public static final SyscallGroup SIGIO = new SyscallGroup("sigio");

    private SyscallGroup(String name) {
        super(name);
    }

    /** Returns all groups. */
    public static List<SyscallGroup> all() {
        return List.of(DEBUG, NAMESPACES, PERF, SIGIO);
    }

    /**
     * Returns the group of this name.
     *
     * @throws IllegalArgumentException if there is none
     */
    public static SyscallGroup named(String name) {
        return all().stream()
                .filter(group -> group.name().equals(name))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException(
                        "unknown system call group " + Text.quoted(name) + "; the groups are " + all()));
    }
}
