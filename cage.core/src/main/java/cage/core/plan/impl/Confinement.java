package cage.core.plan.impl;

import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.core.seccomp.impl.PidScope;
import java.io.IOException;
import java.util.List;

/** How a sandbox is kept apart from its host. It is chosen once, and the rest asks it only for the consequences. */
public sealed interface Confinement permits AllNamespaces, HostPids {
    /** What not every isolation can give. */
    enum Ability {
        COPY_ON_WRITE,
        LIMITS_WITHOUT_CGROUP,
        POOL,
        NO_MAIN_COMMAND
    }

    /** Returns the one that a policy asks for. */
    static Confinement of(SandboxPolicy policy) {
        return policy.pidNamespace() ? new AllNamespaces() : new HostPids();
    }

    /** Refuses what it cannot give, and says why. */
    void require(Ability ability) throws SandboxException;

    /** Returns whether the init takes further commands. */
    boolean hasDoor();

    /**
     * Returns whether every process dies with the init. Then the init stands for the sandbox: a handle shows its pid,
     * and signals go to it. Otherwise the main command does.
     */
    boolean endsWithInit();

    /** Returns the {@code PLAN_} flags that have the init set it up. */
    int flags();

    /** Returns the names of the protections that it always has, for {@code inspect}. */
    List<String> protections();

    /** Returns the processes that a command can name. */
    PidScope pids();

    /** Lays out {@code /proc}. */
    List<MountEntry> proc(SandboxPolicy policy) throws IOException;
}
