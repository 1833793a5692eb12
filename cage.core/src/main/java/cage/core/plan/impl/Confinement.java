package cage.core.plan.impl;

import cage.api.Isolation;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.api.User;
import cage.core.seccomp.impl.PidScope;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** How a sandbox is kept apart from its host. It is chosen once, and the rest asks it only for the consequences. */
public sealed interface Confinement permits AllNamespaces, HostPids, Supervised {
    /** What not every isolation can give. */
    enum Ability {
        COPY_ON_WRITE,
        COVERS,
        LIMITS_WITHOUT_CGROUP,
        POOL,
        NO_MAIN_COMMAND
    }

    /** Returns the one that a policy asks for, and refuses the settings that it cannot enforce. */
    static Confinement of(SandboxPolicy policy) throws SandboxException {
        if (policy.isolation().equals(Optional.of(Isolation.landlock()))) {
            if (!policy.pidNamespace()) {
                throw Refusals.ofHostPids();
            }
            return Supervised.of(policy);
        }
        return policy.pidNamespace() ? new AllNamespaces() : new HostPids();
    }

    /** Returns its public name. */
    default Isolation isolation() {
        return hasNamespaces() ? Isolation.namespaces() : Isolation.landlock();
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

    /** Returns whether the sandbox has a user and a network namespace, or can have. */
    default boolean hasNamespaces() {
        return true;
    }

    /** Returns the ids that the command sees as its own. */
    default User user(SandboxPolicy policy, Identity identity) {
        return policy.user();
    }

    /** Returns the entries that give the sandbox a mount table's view. */
    default List<MountEntry> realize(List<MountEntry> table, SandboxPolicy policy, Root root, User user)
            throws IOException {
        return table;
    }

    /** Returns the folder that holds the sandbox's own folders, where they are no tmpfs. */
    default Optional<Path> privateFolder() {
        return Optional.empty();
    }

    /** Lays out {@code /proc}. */
    List<MountEntry> proc(SandboxPolicy policy) throws IOException;
}
