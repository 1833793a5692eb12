package cage.core.plan.impl;

import cage.api.HostPath;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.api.SyscallGroup;
import cage.core.host.Delegation;
import cage.core.host.Host;
import cage.core.host.SystemProperties;
import cage.core.seccomp.impl.Metering;
import cage.core.spi.FrameWriter;
import cage.core.wire.impl.Protocol;
import java.nio.file.Path;
import java.time.Duration;
import java.util.BitSet;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * How a policy's limits are enforced on this host.
 *
 * @param cgroup the delegated folder, or null if the init samples
 * @param defaultProcesses the RLIMIT_NPROC of a policy that has no limit on processes, or 0
 */
public record Limits(
        SandboxPolicy policy, @Nullable HostPath cgroup, Map<Integer, Long> resources, long defaultProcesses) {
    static final String NAME_A_CGROUP = "; name a delegated cgroup v2 folder as the cgroup";

    private static final int DEFAULT_PROCESSES = 4096;

    private static final int RLIMIT_FSIZE = 1;
    private static final int RLIMIT_STACK = 3;
    private static final int RLIMIT_CORE = 4;
    private static final int RLIMIT_NPROC = 6;
    private static final int RLIMIT_NOFILE = 7;

    /** Refuses what cannot be enforced. */
    static Limits of(SandboxPolicy policy, Host host, Confinement confinement) throws SandboxException {
        HostPath cgroup = cgroupOf(policy, host);
        Map<Integer, Long> resources = new TreeMap<>();
        resources.put(RLIMIT_CORE, 0L);
        policy.fileSize().ifPresent(bytes -> resources.put(RLIMIT_FSIZE, bytes));
        policy.stack().ifPresent(bytes -> resources.put(RLIMIT_STACK, bytes));
        if (policy.openFiles().isPresent()) {
            resources.put(RLIMIT_NOFILE, (long) policy.openFiles().getAsInt());
        } else {
            resources.put(RLIMIT_NOFILE + Protocol.RESOURCE_SOFT_AT_MOST, SystemProperties.softOpenFiles());
        }
        // The kernel counts by uid, and an ordinary user's init has the command's.
        // Without a user namespace it would count the caller's threads too, so there the init does the counting.
        long init = host.isRoot() || !confinement.hasNamespaces() ? 0 : 1;
        if (cgroup == null) {
            checkWithoutCgroup(policy, host, confinement);
        }
        if (cgroup == null && confinement.hasNamespaces()) {
            policy.processes().ifPresent(count -> resources.put(RLIMIT_NPROC, count + init));
        }
        return new Limits(policy, cgroup, resources, policy.processes().isPresent() ? 0 : DEFAULT_PROCESSES + init);
    }

    /** Joining a cgroup costs a launch time, so one that nobody named is used only where it has a limit to enforce. */
    private static @Nullable HostPath cgroupOf(SandboxPolicy policy, Host host) {
        Optional<String> property = SystemProperties.cgroup();
        HostPath named = policy.cgroup().orElse(property.isEmpty() ? null : HostPath.of(property.get()));
        if (named != null || !(limitsTheTree(policy) || policy.requireCgroup())) {
            return named;
        }
        Optional<Path> found = Delegation.find(host);
        return found.isPresent() ? HostPath.of(found.get()) : null;
    }

    private static boolean limitsTheTree(SandboxPolicy policy) {
        return policy.cpuTime().isPresent()
                || policy.memory().isPresent()
                || policy.processes().isPresent();
    }

    /** A process can have one tracer, so a policy that allows debuggers leaves the place to them. */
    Metering metering() {
        if (!limitsTheTree(policy)) {
            return Metering.NONE;
        }
        boolean byInit = cgroup == null;
        return new Metering(
                byInit && !policy.allowSyscalls().contains(SyscallGroup.DEBUG),
                byInit && policy.memory().isPresent(),
                policy.processes().isPresent());
    }

    /** Returns the name of the option behind a resource limit. */
    public static String optionOf(int resource) {
        return switch (resource) {
            case RLIMIT_FSIZE -> "file-size";
            case RLIMIT_STACK -> "stack";
            case RLIMIT_NPROC -> "processes";
            case RLIMIT_NOFILE -> "open-files";
            default -> "core dump";
        };
    }

    static long nanos(Optional<Duration> limit) {
        return limit.isPresent() ? TimeUnit.NANOSECONDS.convert(limit.get()) : 0;
    }

    void write(FrameWriter out) {
        out.putLong(nanos(policy.timeout()))
                .putLong(nanos(Optional.of(policy.grace())))
                .putLong(nanos(policy.cpuTime()));
        out.putLong(policy.memory().orElse(0)).putLong(policy.processes().orElse(0));
        out.putLong(policy.maxOutput().orElse(0)).putLong(policy.cowSize()).putLong(defaultProcesses);
        out.putInt(resources.size());
        for (Map.Entry<Integer, Long> resource : resources.entrySet()) {
            out.putInt(resource.getKey()).putLong(resource.getValue());
        }
        BitSet cpus = new BitSet();
        for (int cpu : policy.cpus()) {
            cpus.set(cpu);
        }
        out.putBytes(cpus.toByteArray());
    }

    private static void checkWithoutCgroup(SandboxPolicy policy, Host host, Confinement confinement)
            throws SandboxException {
        if (policy.requireCgroup()) {
            throw new SandboxException("the policy requires a cgroup and has none" + NAME_A_CGROUP
                    + ", or in the system property cage.cgroup");
        }
        if (limitsTheTree(policy)) {
            confinement.require(Confinement.Ability.LIMITS_WITHOUT_CGROUP);
        }
        if (policy.processes().isPresent()
                && confinement.hasNamespaces()
                && !host.isRoot()
                && host.uids().isRootOutside(host.uid())) {
            throw new SandboxException(
                    "the limit on processes needs a cgroup here, because this user is root outside its"
                            + " user namespace and the kernel exempts root" + NAME_A_CGROUP);
        }
    }
}
