package cage.core.explain.impl;

import cage.api.Command;
import cage.api.CommandNotExecutableException;
import cage.api.CommandNotFoundException;
import cage.api.HostPath;
import cage.api.Redirect;
import cage.api.SandboxException;
import cage.api.SandboxUnavailableException;
import cage.api.Text;
import cage.core.plan.impl.GivenRoot;
import cage.core.plan.impl.Limits;
import cage.core.plan.impl.MountEntry;
import cage.core.plan.impl.SandboxPlan;
import cage.core.spi.Errno;
import cage.core.spi.StreamSource;
import cage.core.wire.impl.Failure;
import cage.core.wire.impl.Protocol;
import cage.core.wire.impl.Step;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A failed step in words.
 *
 * @param problem the step, its subject and the cause
 * @param remedy empty where the problem says it all
 * @param hostAtFault whether no policy would have worked
 */
public record Explanation(String problem, String remedy, boolean hostAtFault) {
    /**
     * Returns the exception for a failed launch.
     *
     * @param plan null for a further command
     */
    public static SandboxException toException(Failure failure, @Nullable SandboxPlan plan, @Nullable Command command) {
        Explanation explanation = command == null ? null : ofCommand(failure, plan, command);
        if (explanation == null) {
            explanation = ofSetUp(failure, plan);
        }
        String message = explanation.message();
        return switch (failure.step()) {
            case LOOKUP ->
                failure.errno() == Errno.EACCES
                        ? new CommandNotExecutableException(message)
                        : new CommandNotFoundException(message);
            case INTERPRETER, LOADER, FOREIGN_PROGRAM -> new CommandNotExecutableException(message);
            case EXEC ->
                failure.errno() == Errno.E2BIG
                                || Remedies.forResources(failure.errno()).isPresent()
                        ? new SandboxException(message)
                        : new CommandNotExecutableException(message);
            default -> explanation.toException();
        };
    }

    /** Returns the exception for a failed set-up. */
    public SandboxException toException() {
        return hostAtFault ? new SandboxUnavailableException(message()) : new SandboxException(message());
    }

    /** Returns the problem and the remedy as one printable line. */
    public String message() {
        return Text.printable(joined(problem, remedy));
    }

    /**
     * For a host that forbids namespaces: puts first the remedy that changes nothing on the host.
     *
     * @param obstacle what keeps Landlock isolation from working here, if anything does
     */
    public Explanation offeringLandlock(@Nullable Explanation obstacle) {
        String advice = obstacle == null
                ? Remedies.AUTO + (remedy.isEmpty() ? "" : "; or, to keep the stronger namespaces: " + remedy)
                : joined(remedy, "landlock isolation does not work here either: " + obstacle.message());
        return new Explanation(problem, advice, hostAtFault);
    }

    /** For Landlock isolation that auto has picked: adds why it did. */
    public Explanation afterFallingBack(Explanation whyNotNamespaces) {
        String reason = "auto picked landlock because namespaces do not work here: " + whyNotNamespaces.message();
        return new Explanation(problem, joined(remedy, reason), hostAtFault && whyNotNamespaces.hostAtFault);
    }

    private static String joined(String first, String second) {
        return first.isEmpty() || second.isEmpty() ? first + second : first + "; " + second;
    }

    public static Explanation ofSetUp(Failure failure, @Nullable SandboxPlan plan) {
        Explanation own =
                plan == null || plan.confinement().hasNamespaces() ? null : LandlockSteps.explain(failure, plan);
        if (own != null) {
            return own;
        }
        String cgroup = plan == null
                ? ""
                : plan.cgroupParent().map(path -> " under " + path).orElse("");
        return switch (failure.step()) {
            case USER_NAMESPACE -> ofNamespaces("create a user namespace", failure);
            case ID_MAP -> ofNamespaces("map the ids of the user namespace", failure);
            case NAMESPACES -> ofNamespaces("create the mount, IPC, UTS and cgroup namespaces", failure);
            case NETWORK -> ofNamespaces("create a network namespace with loopback", failure);
            case HATCH -> ofNamespaces("make a socket for the gateway", failure);
            case HOSTNAME -> ofNamespaces("set the host name", failure);
            case ROOT -> ofNamespaces("mount the root", failure);
            case PIVOT -> ofNamespaces("move into the new root", failure);
            case PRIVILEGES -> ofNamespaces("drop privileges", failure);
            case HOST_PROC -> of("find this process in /proc", failure, "mount a /proc of the JVM's own PID namespace");
            case SECCOMP ->
                of(
                                "load the seccomp filter",
                                failure,
                                failure.errno() == Errno.EBUSY ? Remedies.LISTENER : Remedies.SECCOMP)
                        .blamingHost(failure.errno() != Errno.ENOMEM);
            case LANDLOCK -> of("enforce the Landlock rules", failure, Remedies.LANDLOCK);
            case TRACE -> LandlockSteps.ofTracing(failure);
            case CGROUP -> of("create a cgroup" + cgroup, failure, Remedies.CGROUP);
            case CGROUP_LIMIT ->
                of(
                        "use the " + (failure.index() == 0 ? "memory" : "pids") + " controller of the cgroup" + cgroup,
                        failure,
                        Remedies.CGROUP);
            case CGROUP_JOIN -> of("move the command into its cgroup" + cgroup, failure, Remedies.CGROUP);
            case LAYER -> of("open the copy-on-write layers", failure, Remedies.OVERLAY);
            case MOUNT_SOURCE, MOUNT_POINT, MOUNT_POINT_MISSING, MOUNT, MOUNT_UNWRITABLE, MOUNT_SEARCH ->
                ofMount(failure, Objects.requireNonNull(plan));
            case COVER, COVER_WATCH, PLACEHOLDER -> ofCover(failure, Objects.requireNonNull(plan));
            case RESOURCE_LIMIT -> ofLimit(Limits.optionOf(failure.index()), failure);
            case CPUS -> Pinning.explain(failure, plan);
            case ENTER -> ofEntering(failure);
            case PROTOCOL ->
                of(
                        "talk to the init",
                        failure,
                        "a sandbox that an incompatible version of cage started takes no commands");
            case SPAWN -> of("start the init", failure, "");
            case NAME -> of("take the name", failure, "");
            case TERMINAL -> of("create a terminal", failure, "");
            case FORK -> of("fork the command", failure, "");
            case PROCESS_LIMIT ->
                new Explanation(
                        "start a further command: the sandbox is at its limit on processes",
                        "end some, or raise the limit",
                        false);
            case COMMAND_LIMITS ->
                of(
                        "apply the command's own limits",
                        failure,
                        failure.errno() == Errno.EBUSY
                                ? "start the sandbox with a higher hard limit on file locks (ulimit -x), by which cage"
                                        + " tells commands apart"
                                : "");
            case SESSION -> of("set up the command's session", failure, "");
            default -> of("set up the sandbox", failure, "");
        };
    }

    private static @Nullable Explanation ofCommand(Failure failure, @Nullable SandboxPlan plan, Command command) {
        String program = command.arguments().get(0);
        String exists = "execute " + failure.path() + ": the file exists, but ";
        return switch (failure.step()) {
            case STREAM ->
                ofStream(
                        failure,
                        List.of(command.stdin(), command.stdout(), command.stderr())
                                .get(failure.index()));
            case DIRECTORY ->
                of(
                        "change to the working directory "
                                + command.directory().orElse(plan == null ? "of the policy" : plan.directory()),
                        failure,
                        "it must be a folder inside the sandbox");
            case LOOKUP -> ofLookup(program, failure, plan);
            case INTERPRETER ->
                new Explanation(
                        exists + "its #! interpreter " + failure.missing() + " is missing in the sandbox",
                        failure.missing().endsWith("\r") ? "the file has CRLF line endings, so save it with LF" : "",
                        false);
            case LOADER ->
                new Explanation(exists + "its loader " + failure.missing() + " is missing in the sandbox", "", false);
            case FOREIGN_PROGRAM ->
                new Explanation(
                        exists + "it is a 32-bit program, and those are not supported", "build it for 64 bits", false);
            case EXEC ->
                switch (failure.errno()) {
                    case Errno.EACCES ->
                        of(
                                exists + "it is not executable",
                                failure,
                                "it must be a regular file with execute permission, on a mount without noexec"
                                        + (plan != null
                                                        && plan.confinement()
                                                                .privateFolder()
                                                                .isPresent()
                                                ? "; the system property cage.system.dir says where the home and /tmp lie"
                                                : ""));
                    case Errno.ENOEXEC ->
                        of(
                                exists + "its format is unknown",
                                failure,
                                "a script needs a #! line at its very start, with no byte order mark");
                    case Errno.E2BIG ->
                        of(
                                "execute " + failure.path(),
                                failure,
                                "the arguments and variables together pass the kernel's limit, so use stdin or a file");
                    default -> of("execute " + failure.path(), failure, "");
                };
            default -> null;
        };
    }

    private static Explanation ofStream(Failure failure, Redirect redirect) {
        String subject = redirect.file().map(HostPath::toString).orElse("the caller's stream");
        return of(
                "use " + subject + " as " + StreamSource.name(failure.index()),
                failure,
                failure.errno() == Errno.EISDIR ? "a folder cannot be a stream" : "");
    }

    private static Explanation ofLimit(String option, Failure failure) {
        return of(
                "set the limit " + option,
                failure,
                "it must stay within the caller's own hard limit (ulimit -H)"
                        + (option.equals("processes") ? ", with one to spare for the init" : ""));
    }

    private static Explanation ofEntering(Failure failure) {
        return of(
                "enter the sandbox",
                failure,
                switch (failure.errno()) {
                    case Errno.ESRCH -> "it has ended";
                    case Errno.EBUSY ->
                        "it already runs 256 further commands, or background jobs hold the output of 4,096";
                    case Errno.EAGAIN -> "its supervisor does not answer";
                    case Errno.EACCES ->
                        "the holder of its name is no init, or this caller is another user or is in a sandbox itself";
                    case Errno.EPERM, Errno.ENOSYS ->
                        "this needs pidfd_getfd, which a container's seccomp profile or kernel.yama.ptrace_scope may forbid";
                    default -> "";
                });
    }

    /** Returns whether a set-up failed because a cache was cleared of its root after the plan was made. */
    public static boolean isClearedRoot(Failure failure, SandboxPlan plan) {
        return failure.step() == Step.MOUNT_SOURCE
                && (plan.mounts().get(failure.index()).flags() & Protocol.ENTRY_CACHED) != 0
                && (failure.errno() == Errno.EBUSY || failure.errno() == Errno.ENOENT);
    }

    private static Explanation ofMount(Failure failure, SandboxPlan plan) {
        MountEntry entry = plan.mounts().get(failure.index());
        boolean refused = failure.errno() == Errno.EPERM || failure.errno() == Errno.ENOSYS;
        if (isClearedRoot(failure, plan)) {
            return new Explanation(
                    entry + ": it is being cleared from the cache", "launch again, which unpacks it anew", false);
        }
        if (failure.step() == Step.MOUNT_SOURCE
                && (entry.flags() & Protocol.ENTRY_NO_LINKS) != 0
                && failure.errno() == Errno.ELOOP) {
            return new Explanation(
                    entry + ": a link is on its way that the ceiling has not judged",
                    "launch again once nothing changes the links there, and none leads in a circle",
                    false);
        }
        return switch (failure.step()) {
            case MOUNT_SOURCE ->
                refused || failure.errno() == Errno.ENOSPC
                        ? ofNamespaces(entry.toString(), failure)
                        : of(
                                entry.toString(),
                                failure,
                                "the source must exist on the host, where the caller can reach it");
            case MOUNT_POINT ->
                of(
                        entry + ": open the mount point",
                        failure,
                        "a folder can be mounted only on a folder and a file only on a file, and a link on the way must lead somewhere inside the sandbox"
                                + plan.policy()
                                        .keepChanges()
                                        .filter(name -> plan.policy().writableRoot())
                                        .map(
                                                name -> "; if a step in the workspace " + name
                                                        + " left something there, remove it in a sandbox without this mount, or roll back")
                                        .orElse(""));
            case MOUNT_POINT_MISSING ->
                of(
                        entry + ": the mount point is missing",
                        failure,
                        "it lies in a writable folder of the host, where cage creates nothing, so create it there first");
            case MOUNT_UNWRITABLE ->
                of(
                        entry + ": the command, which is uid " + plan.identity().hostUid()
                                + " on the host, cannot write there",
                        failure,
                        "make it writable for that uid (chown), name its owner as host-user, or have root own it and "
                                + Remedies.ID_MAPPING);
            case MOUNT_SEARCH ->
                of(
                        entry + ": search it for sockets and FIFOs",
                        failure,
                        failure.errno() == Errno.ENOSPC
                                ? "it holds more of them than the sysctl fs.mount-max lets cage cover, so bind only the"
                                        + " parts that the command needs"
                                : "the command must be able to list the folder; else bind only the parts that it needs");
            default -> of(entry.toString(), failure, remedyForMount(entry, failure.errno(), refused, plan));
        };
    }

    private static Explanation ofCover(Failure failure, SandboxPlan plan) {
        MountEntry entry = plan.mounts().get(failure.index());
        int errno = failure.errno();
        if (failure.step() == Step.PLACEHOLDER) {
            return of(
                    entry + ": make a placeholder for it on the host",
                    failure,
                    "create the path first, or use a copy-on-write folder");
        }
        if (failure.step() == Step.COVER_WATCH) {
            return new Explanation(
                    entry + ": watch it for renames: " + Errno.describe(errno),
                    errno == Errno.EACCES
                            ? "the command must be able to list its folder, so name that folder"
                            : "raise the sysctls fs.inotify.max_user_instances and max_user_watches, or use a"
                                    + " copy-on-write folder",
                    false);
        }
        if (errno != Errno.ENOENT && errno != Errno.ENOTDIR && errno != Errno.ELOOP) {
            return of(entry.toString(), failure, errno == Errno.ENOSPC ? Remedies.forUsedUpNamespaces() : "");
        }
        if (errno == Errno.ENOENT
                && entry.kind() == Protocol.MOUNT_PINNED
                && entry.text().isEmpty()) {
            return of(entry.toString(), failure, "it is a mount point in a writable folder, so create it there first");
        }
        return of(
                entry + ": it, or a folder on its way, was removed or replaced",
                failure,
                plan.policy()
                        .keepChanges()
                        .map(name -> "if the workspace " + name + " has such a change, apply or discard that first")
                        .orElse("launch again once the host leaves it alone"));
    }

    private static Explanation ofLookup(String program, Failure failure, @Nullable SandboxPlan plan) {
        String root = plan != null && plan.root() instanceof GivenRoot named ? named.whyProgramsLack() : "";
        return program.contains("/")
                ? of(
                        "command not found: " + program,
                        failure,
                        "it must be a path inside the sandbox" + (root.isEmpty() ? "" : "; " + root))
                : new Explanation(
                        "command not found: " + program + " is not on the sandbox's PATH (" + failure.path() + ")",
                        root,
                        false);
    }

    private static String remedyForMount(MountEntry entry, int errno, boolean refused, SandboxPlan plan) {
        if (entry.kind() == Protocol.MOUNT_OVERLAY) {
            return Remedies.forOverlay(errno, !plan.identity().bindUidMap().isEmpty());
        }
        if (errno == Errno.ENOSPC) {
            return Remedies.forUsedUpNamespaces();
        }
        return entry.kind() == Protocol.MOUNT_PROC && refused ? Remedies.PROC : "";
    }

    private static Explanation ofNamespaces(String action, Failure failure) {
        Optional<String> remedy = Remedies.forNamespaces(failure.errno());
        return of(action, failure, remedy.orElse("")).blamingHost(remedy.isPresent());
    }

    static Explanation of(String action, Failure failure, String remedy) {
        Optional<String> shortage =
                failure.step() == Step.ENTER ? Optional.empty() : Remedies.forResources(failure.errno());
        return new Explanation(action + ": " + Errno.describe(failure.errno()), shortage.orElse(remedy), false);
    }

    Explanation blamingHost(boolean blame) {
        return new Explanation(problem, remedy, blame);
    }
}
