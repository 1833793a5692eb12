package cage.core.seccomp.impl;

import static cage.core.seccomp.impl.Condition.arg;

import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.api.SyscallGroup;
import cage.core.spi.Errno;
import java.util.List;

/** Whether the init traces the command to give it what programs expect of uid 0: {@code fakeroot/calls.h}. */
public enum RootHelp {
    OFF,
    ON;

    private static final int O_PATH = 0x20_0000;
    private static final int R_OR_W_OK = 6;

    /**
     * Decides for a policy.
     *
     * @throws SandboxException if it asks for a fake root and for something that rules one out
     */
    public static RootHelp of(SandboxPolicy policy) throws SandboxException {
        if (!policy.fakeRoot()) {
            return OFF;
        }
        if (policy.allowSyscalls().contains(SyscallGroup.DEBUG)) {
            throw refusal("allow-syscalls debug", "the init traces the command, and a process has only one tracer");
        }
        if (policy.allowSyscalls().contains(SyscallGroup.NAMESPACES)) {
            throw refusal("allow-syscalls namespaces", "without a capability, uid 0 cannot map itself in a namespace");
        }
        for (String call : List.of("chmod", "fchmod", "fchmodat", "fchmodat2")) {
            if (policy.denySyscalls().contains(call)) {
                throw refusal("deny-syscalls " + call, "the init changes modes for the command");
            }
        }
        return ON;
    }

    private static SandboxException refusal(String setting, String cause) {
        return new SandboxException("fake-root cannot go with " + setting + ": " + cause + "; leave one of them out");
    }

    /** Returns its part of the command's own filter. The default one stops the calls with a setuid or setgid bit. */
    List<Rule> rules() {
        if (this == OFF) {
            return List.of();
        }
        return List.of(
                Rule.deny(MeterRules.TRACERS_CALLS, Errno.EPERM),
                Rule.deny("clone", Errno.EPERM, arg(0).hasAnyOf(MeterRules.CLONE_UNTRACED)),
                Rule.deny("setuid setgid setreuid setregid setresuid setresgid setgroups capset", 0),
                Rule.trace("chmod fchmod fchmodat fchmodat2"),
                Rule.trace("chown fchown lchown fchownat setxattr lsetxattr fsetxattr setxattrat"),
                Rule.trace("open", arg(1).hasNoneOf(O_PATH)),
                Rule.trace("openat", arg(2).hasNoneOf(O_PATH)),
                Rule.trace("access", arg(1).hasAnyOf(R_OR_W_OK)),
                Rule.trace("faccessat faccessat2", arg(2).hasAnyOf(R_OR_W_OK)),
                Rule.trace("creat truncate mkdir mkdirat mknod mknodat symlink symlinkat link linkat"),
                Rule.trace("unlink unlinkat rmdir rename renameat renameat2"));
    }
}
