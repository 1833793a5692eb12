package cage.core.plan.impl;

import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.core.seccomp.impl.PidScope;
import java.io.IOException;
import java.util.List;

/** Namespaces of each kind but the PID namespace. The init is only the command's parent, and others can outlive it. */
final class HostPids implements Confinement {
    static final List<String> NAMESPACES =
            List.of("user-namespace", "mount-namespace", "ipc-namespace", "uts-namespace", "cgroup-namespace");

    @Override
    public void require(Ability ability) throws SandboxException {
        throw new SandboxException(
                switch (ability) {
                    case COPY_ON_WRITE ->
                        "a copy-on-write folder or a writable root needs a PID namespace, or a process could go on changing"
                                + " the layer while it is read";
                    case COVERS ->
                        "hide and protect need a PID namespace, or a process could outlive the init that guards the paths";
                    case LIMITS_WITHOUT_CGROUP ->
                        "without a PID namespace, the limits cpu-time, memory and processes need a cgroup"
                                + Limits.NAME_A_CGROUP;
                    case POOL -> "a pool needs a PID namespace, whose init waits for the command";
                    case NO_MAIN_COMMAND -> "a sandbox without a main command needs a PID namespace, since exec does";
                });
    }

    @Override
    public boolean hasDoor() {
        return false;
    }

    @Override
    public boolean endsWithInit() {
        return false;
    }

    @Override
    public int flags() {
        return 0;
    }

    @Override
    public List<String> protections() {
        return NAMESPACES;
    }

    @Override
    public PidScope pids() {
        return PidScope.HOST;
    }

    @Override
    public List<MountEntry> proc(SandboxPolicy policy) throws IOException {
        return ProcEntries.ofHost(policy);
    }
}
