package cage.core.plan.impl;

import cage.api.HostPath;
import cage.api.Mount;
import cage.api.Network;
import cage.api.PolicyOption;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.api.SyscallGroup;
import cage.core.filter.impl.FilterSpec;
import cage.core.filter.impl.Metering;
import cage.core.filter.impl.SyscallFilter;
import cage.core.spi.FrameWriter;
import cage.core.wire.impl.Description;
import cage.core.wire.impl.Protocol;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** A policy, checked against this host and compiled for the init. It serves one sandbox. */
public final class Plan {
    private final SandboxPolicy policy;
    private final Host host;
    private final @Nullable HostPath root;
    private final @Nullable HostPrograms programs;
    private final Identity identity;
    private final Limits limits;
    private final List<MountEntry> mounts;
    private final List<byte[]> environment;
    private final byte[] extraFilter;
    private final byte[] tracedFilter;
    private final byte[] observedCalls;
    private final Metering metering;
    private final String cgroupName;

    /**
     * Compiles a policy.
     *
     * @param root the folder to use as the root, or null for the default one
     */
    public Plan(SandboxPolicy policy, Host host, @Nullable HostPath root) throws IOException {
        this(policy, host, root, new byte[0]);
    }

    /** Compiles a policy for a launch in which the init reports calls, as {@code protocol.h} describes them. */
    public Plan(SandboxPolicy policy, Host host, @Nullable HostPath root, byte[] observedCalls) throws IOException {
        this.observedCalls = observedCalls.clone();
        this.policy = policy;
        this.host = host;
        this.root = root;
        identity = Identity.of(policy, host);
        limits = Limits.of(policy, host);
        programs = root == null ? HostPrograms.current() : null;
        mounts = MountTable.of(policy, root, programs);
        environment = Environment.of(policy);
        metering = observedCalls.length == 0
                ? limits.metering()
                : new Metering(
                        true, limits.metering().memory(), policy.processes().isPresent());
        extraFilter = SyscallFilter.ofCommand(host.architecture(), policy.denySyscalls(), metering, false);
        tracedFilter = metering.traced()
                ? SyscallFilter.ofCommand(host.architecture(), policy.denySyscalls(), metering, true)
                : new byte[0];
        cgroupName = limits.cgroup() == null
                ? ""
                : "cage-sandbox-" + Long.toHexString(ThreadLocalRandom.current().nextLong());
        if (!policy.pidNamespace() && !copyOnWrite().isEmpty()) {
            throw new SandboxException("a copy-on-write folder needs a PID namespace, or a process could go on changing"
                    + " the layer while it is read");
        }
    }

    public SandboxPolicy policy() {
        return policy;
    }

    /** Returns the folder that is the root, or null for the default one. */
    public @Nullable HostPath root() {
        return root;
    }

    /** Returns false once a new plan would have another default root, as after a package was installed. */
    public boolean isCurrent() {
        return programs == null || programs.isCurrent();
    }

    public Identity identity() {
        return identity;
    }

    public List<MountEntry> mounts() {
        return mounts;
    }

    /** Returns the delegated cgroup. */
    public Optional<HostPath> cgroupParent() {
        return Optional.ofNullable(limits.cgroup());
    }

    /** Returns the sandbox's own cgroup. */
    public Optional<Path> cgroup() {
        return cgroupParent().map(parent -> parent.toPath().resolve(cgroupName));
    }

    /** Returns the mounts that need a layer. */
    public List<Mount> copyOnWrite() {
        return policy.mounts().stream()
                .filter(mount -> mount.kind().equals(Mount.Kind.COPY_ON_WRITE))
                .toList();
    }

    /** Returns where a command starts unless it says otherwise. */
    public String directory() {
        boolean hasHome = false;
        for (MountEntry entry : mounts) {
            hasHome |= entry.target().equals(MountTable.HOME);
        }
        return policy.directory().orElse(hasHome ? MountTable.HOME : "/");
    }

    /** Returns what the sandbox will say of itself. */
    public Description describe(String backend, String bundle, List<String> command) {
        List<String> layers = new ArrayList<>(
                List.of("user-namespace", "mount-namespace", "ipc-namespace", "uts-namespace", "cgroup-namespace"));
        if (policy.pidNamespace()) {
            layers.add("pid-namespace");
        }
        if (hasOwnNetwork()) {
            layers.add("network-namespace");
        }
        layers.addAll(List.of("no-new-privileges", "seccomp"));
        if (limitsPorts()) {
            layers.add("landlock-ports");
        }
        if (limits.cgroup() != null) {
            layers.add("cgroup");
        }
        boolean wantsIdMapping = false;
        for (MountEntry entry : mounts) {
            wantsIdMapping |= host.isRoot() && (entry.flags() & Protocol.ENTRY_CALLERS) != 0;
        }
        return new Description(
                backend, host.pid(), bundle, command, PolicyOption.describe(policy), true, layers, wantsIdMapping);
    }

    /**
     * Writes the frame that {@code decode_plan} reads.
     *
     * @param layers the folder of the copy-on-write layers, if there are any
     * @param announce whether the init reports that it is set up, before it has a command
     */
    public FrameWriter toFrame(@Nullable Path layers, boolean announce) throws SandboxException {
        Network network = policy.network();
        int flags = (policy.pidNamespace() ? Protocol.PLAN_PID_NAMESPACE : 0)
                | (hasOwnNetwork() ? Protocol.PLAN_OWN_NETWORK : 0)
                | (policy.newSession() ? Protocol.PLAN_NEW_SESSION : 0)
                | (mayShareProcessGroup() ? Protocol.PLAN_MAY_SHARE_GROUP : 0)
                | (needsDeputy() ? Protocol.PLAN_DEPUTY : 0)
                | (host.isRoot() ? Protocol.PLAN_ROOT_CALLER : 0)
                | (announce ? Protocol.PLAN_ANNOUNCE_READY : 0)
                | (network.connectPorts().isPresent() ? Protocol.PLAN_LIMIT_CONNECT : 0)
                | (network.bindPorts().isPresent() ? Protocol.PLAN_LIMIT_BIND : 0);
        FrameWriter out = new FrameWriter().begin(Protocol.FRAME_PLAN);
        out.putInt(Protocol.PROTOCOL_MAGIC).putInt(Protocol.PROTOCOL_VERSION);
        out.putInt(flags).putInt(policy.user().uid()).putInt(policy.user().gid());
        out.putText(identity.uidMap())
                .putText(identity.gidMap())
                .putText(identity.bindUidMap())
                .putText(identity.bindGidMap());
        out.putText(policy.hostname()).putText(directory());
        Environment.write(out, environment);
        out.putBytes(filter(true)).putBytes(filter(false)).putBytes(extraFilter).putBytes(tracedFilter);
        out.putBytes(observedCalls);
        writePorts(out, network.connectPorts().orElse(List.of()));
        writePorts(out, network.bindPorts().orElse(List.of()));
        limits.write(out);
        HostPath cgroup = limits.cgroup();
        out.putBytes(cgroup == null ? new byte[0] : cgroup.toBytes()).putText(cgroupName);
        out.putBytes(layers == null ? new byte[0] : HostPath.of(layers).toBytes());
        out.putInt(mounts.size());
        for (MountEntry entry : mounts) {
            entry.write(out);
        }
        if (out.size() > Protocol.LARGEST_FRAME) {
            throw new SandboxException(
                    "the policy's variables and paths are too long: together they pass 16 MiB (E2BIG)");
        }
        return out.end();
    }

    /** A process tree can have one listener, which a nested sandbox may want. Under a memory limit the init needs it. */
    private boolean needsDeputy() {
        return policy.memory().isPresent() || !policy.allowSyscalls().contains(SyscallGroup.NAMESPACES);
    }

    private boolean hasOwnNetwork() {
        return !policy.network().mode().equals("host");
    }

    /** Job control works only within the terminal's session. Nothing else needs the command in the caller's group. */
    private boolean mayShareProcessGroup() {
        return host.hasTerminal() && !policy.newSession();
    }

    private boolean writesToHost() {
        boolean writes = false;
        for (Mount mount : policy.mounts()) {
            writes |= mount.kind().equals(Mount.Kind.WRITABLE) || mount.kind().equals(Mount.Kind.COPY_ON_WRITE);
        }
        return writes;
    }

    private boolean limitsPorts() {
        return policy.network().connectPorts().isPresent()
                || policy.network().bindPorts().isPresent();
    }

    /** Only the init can ask the kernel whether it has Landlock's scopes, so it gets a filter for each answer. */
    private byte[] filter(boolean scoped) {
        return SyscallFilter.compile(filterSpec(scoped));
    }

    /** Returns what the command's own filter is made for. */
    public Metering metering() {
        return metering;
    }

    /** Returns what the default filter is made for. */
    public FilterSpec filterSpec(boolean scoped) {
        return new FilterSpec(
                host.architecture(),
                policy.allowSyscalls(),
                policy.pidNamespace(),
                mayShareProcessGroup(),
                scoped,
                host.isRoot(),
                writesToHost(),
                limitsPorts(),
                metering.traced(),
                policy.memory().isPresent(),
                policy.user());
    }

    private static void writePorts(FrameWriter out, List<Integer> ports) {
        out.putInt(ports.size());
        for (int port : ports) {
            out.putInt(port);
        }
    }
}
