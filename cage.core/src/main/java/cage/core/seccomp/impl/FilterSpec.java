package cage.core.seccomp.impl;

import cage.api.SyscallGroup;
import cage.api.User;
import cage.core.host.Architecture;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * All that the default filter depends on.
 *
 * @param architecture the processor
 * @param allowed the groups that the policy allows back
 * @param pids the processes that the command can name
 * @param sharedProcessGroup whether the command may start in the caller's process group
 * @param signalsScoped whether Landlock's signal scope is in force
 * @param rootCaller whether files that the command creates can belong to the host's root
 * @param writesToHost whether the command can create files on the host
 * @param tcpGuarded whether TCP connections are judged: by Landlock's ports, or without namespaces by the init
 * @param initTraces whether the init needs a tracer's calls, which the command's own filter then denies
 * @param showsMemory whether the init answers {@code sysinfo} with the memory limit
 * @param pinned whether the command must stay on the processors that it starts with
 * @param fakeRoot whether changes of owner and identity seem to succeed
 * @param user the only ids that the command can have or give
 */
public record FilterSpec(
        Architecture architecture,
        Set<SyscallGroup> allowed,
        PidScope pids,
        boolean sharedProcessGroup,
        boolean signalsScoped,
        boolean rootCaller,
        boolean writesToHost,
        boolean tcpGuarded,
        boolean initTraces,
        boolean showsMemory,
        boolean pinned,
        boolean fakeRoot,
        User user) {
    /** Copies the groups. */
    public FilterSpec {
        allowed = Set.copyOf(allowed);
    }

    /** Returns this with one more group allowed. */
    FilterSpec allowing(SyscallGroup group) {
        Set<SyscallGroup> more = new HashSet<>(allowed);
        more.add(group);
        return new FilterSpec(
                architecture,
                more,
                pids,
                sharedProcessGroup,
                signalsScoped,
                rootCaller,
                writesToHost,
                tcpGuarded,
                initTraces,
                showsMemory,
                pinned,
                fakeRoot,
                user);
    }

    /** Returns what is equal for equal specs. A record's own {@code equals} takes long to link. */
    List<Object> key() {
        return List.of(
                architecture,
                allowed,
                pids,
                sharedProcessGroup,
                signalsScoped,
                rootCaller,
                writesToHost,
                tcpGuarded,
                initTraces,
                showsMemory,
                pinned,
                fakeRoot,
                user);
    }
}
