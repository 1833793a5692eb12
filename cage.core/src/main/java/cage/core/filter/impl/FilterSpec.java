package cage.core.filter.impl;

import cage.api.SyscallGroup;
import cage.api.User;
import java.util.Set;

/**
 * All that the default filter depends on.
 *
 * @param architecture the processor
 * @param allowed the groups that the policy allows back
 * @param pidNamespace whether the sandbox has its own pids, with the init as 1
 * @param sharedProcessGroup whether the command may start in the caller's process group
 * @param signalsScoped whether Landlock's signal scope is in force
 * @param rootCaller whether files that the command creates can belong to the host's root
 * @param writesToHost whether the command can create files on the host
 * @param portsLimited whether Landlock limits TCP ports
 * @param initTraces whether the init needs a tracer's calls, which the command's own filter then denies
 * @param showsMemory whether the init answers {@code sysinfo} with the memory limit
 * @param user the only ids that the command can have or give
 */
public record FilterSpec(
        Architecture architecture,
        Set<SyscallGroup> allowed,
        boolean pidNamespace,
        boolean sharedProcessGroup,
        boolean signalsScoped,
        boolean rootCaller,
        boolean writesToHost,
        boolean portsLimited,
        boolean initTraces,
        boolean showsMemory,
        User user) {
    /** Copies the groups. */
    public FilterSpec {
        allowed = Set.copyOf(allowed);
    }
}
