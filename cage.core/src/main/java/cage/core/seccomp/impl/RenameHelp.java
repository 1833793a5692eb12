package cage.core.seccomp.impl;

import static cage.core.seccomp.impl.Condition.arg;

import cage.api.SandboxPolicy;
import cage.api.SyscallGroup;
import cage.core.spi.Errno;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;

/** Whether the init traces the command to help it rename a copy-on-write folder's subfolders: {@code rename/calls.h}. */
public enum RenameHelp {
    OFF,
    ON;

    /** What the help does to files, by all the names under which a policy can deny it. */
    private static final Set<String> MEANS = Set.of(
            "mkdir", "mkdirat", "rmdir", "unlink", "unlinkat", "link", "linkat", "rename", "renameat", "renameat2");

    /** Decides for a policy with a copy-on-write folder. A process can have one tracer, and a debugger comes first. */
    public static RenameHelp of(SandboxPolicy policy) {
        boolean traceable = !policy.allowSyscalls().contains(SyscallGroup.DEBUG);
        return traceable && Collections.disjoint(policy.denySyscalls(), MEANS) ? ON : OFF;
    }

    /** Returns its part of the command's own filter. */
    List<Rule> rules(boolean withStops) {
        List<Rule> rules = new ArrayList<>();
        if (this == ON) {
            rules.add(Rule.deny(MeterRules.TRACERS_CALLS, Errno.EPERM));
            rules.add(Rule.deny("clone", Errno.EPERM, arg(0).hasAnyOf(MeterRules.CLONE_UNTRACED)));
            if (withStops) {
                rules.add(Rule.trace("rename renameat renameat2"));
            }
        }
        return rules;
    }
}
