package cage.core.plan.impl;

import cage.api.CeilingException;
import cage.api.HostPath;
import cage.api.Mount;
import cage.api.Network;
import cage.api.PolicyOption;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.api.SyscallGroup;
import cage.api.User;
import cage.core.ceiling.impl.RealPaths;
import cage.core.cow.store.impl.Layer;
import cage.core.cow.store.impl.RootBase;
import cage.core.host.Host;
import cage.core.seccomp.impl.FilterSpec;
import cage.core.seccomp.impl.Metering;
import cage.core.seccomp.impl.RenameHelp;
import cage.core.seccomp.impl.RootHelp;
import cage.core.seccomp.impl.SupervisedCalls;
import cage.core.seccomp.impl.SyscallFilter;
import cage.core.spi.AddressRange;
import cage.core.spi.FrameWriter;
import cage.core.spi.Uplink;
import cage.core.system.impl.Homes;
import cage.core.wire.impl.Description;
import cage.core.wire.impl.Protocol;
import java.io.IOException;
import java.nio.file.Path;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** A policy, checked against this host and compiled for the init. It serves one sandbox. */
public final class SandboxPlan {
    private final SandboxPolicy policy;
    private final Host host;
    private final Confinement confinement;
    private final Root root;
    private final Optional<FilteredNetwork> filtered;
    private final Identity identity;
    private final User user;
    private final Limits limits;
    private final List<Mount> copyOnWrite;
    private final List<MountEntry> mounts;
    private final @Nullable Covers covers;
    private final List<byte[]> environment;
    private final byte[] extraFilter;
    private final byte[] tracedFilter;
    private final byte[] observedCalls;
    private final Metering metering;
    private final RenameHelp renames;
    private final String cgroupName;
    private final boolean judged;
    private final boolean direct;

    /**
     * Compiles a policy, and refuses what cannot be enforced.
     *
     * @param judged whether a ceiling has allowed its host paths, in which no link may then be followed
     * @param calls the table of calls that the init is to report, as {@code protocol.h} describes it, or no bytes. A
     *     process has one tracer, so nothing is reported under a policy that allows another.
     */
    public SandboxPlan(
            SandboxPolicy asked,
            Host host,
            Confinement confinement,
            Root.Source source,
            Optional<FilteredNetwork> filtered,
            boolean judged,
            byte[] calls)
            throws IOException {
        this.host = host;
        this.confinement = confinement;
        this.filtered = filtered;
        this.judged = judged;
        direct = judged || !RealPaths.haveLinks(asked);
        observedCalls = asked.allowSyscalls().contains(SyscallGroup.DEBUG) ? new byte[0] : calls.clone();
        Identity unsettled = Identity.of(asked, host);
        limits = Limits.of(asked, host, confinement);
        copyOnWrite = asked.mounts().stream()
                .filter(mount -> mount.kind().equals(Mount.Kind.COPY_ON_WRITE))
                .toList();
        if (asked.writableRoot() || !copyOnWrite.isEmpty()) {
            confinement.require(Confinement.Ability.COPY_ON_WRITE);
        } else if (asked.keepChanges().isPresent()) {
            throw new SandboxException(
                    "keep-changes needs a copy-on-write folder or a writable root; add cow or writable-root");
        }
        root = source.get();
        policy = root.complete(asked);
        identity = policy.user().equals(asked.user()) ? unsettled : Identity.of(policy, host);
        user = confinement.user(policy, identity);
        mounts = new ArrayList<>(
                confinement.realize(MountTable.of(policy, root, confinement, filtered), policy, root, user));
        if (judged) {
            JudgedSources.mark(mounts, policy);
        }
        List<String> exposed = ExposedFolders.takeFrom(mounts, policy, confinement);
        covers = policy.hide().isEmpty() && policy.protect().isEmpty() && exposed.isEmpty() ? null : addCovers(exposed);
        Map<String, String> variables = new LinkedHashMap<>();
        // A call that names them by these paths needs no redirecting.
        ownFolder(MountTable.HOME).ifPresent(path -> variables.put("HOME", path));
        ownFolder("/tmp").ifPresent(path -> variables.put("TMPDIR", path));
        filtered.ifPresent(network -> variables.putAll(network.uplink().placeholders()));
        variables.putAll(FakeRoot.variables(policy));
        environment = Environment.of(policy, variables, addTrust());
        metering = observedCalls.length == 0
                ? limits.metering()
                : new Metering(
                        true, limits.metering().memory(), policy.processes().isPresent());
        renames = hasLayers() ? RenameHelp.of(policy) : RenameHelp.OFF;
        RootHelp asRoot = RootHelp.of(policy);
        extraFilter =
                SyscallFilter.ofCommand(host.architecture(), policy.denySyscalls(), metering, renames, asRoot, false);
        tracedFilter = isTraced()
                ? SyscallFilter.ofCommand(host.architecture(), policy.denySyscalls(), metering, renames, asRoot, true)
                : new byte[0];
        cgroupName = limits.cgroup() == null
                ? ""
                : "cage-sandbox-" + Long.toHexString(ThreadLocalRandom.current().nextLong());
    }

    private Covers addCovers(List<String> exposed) throws IOException {
        confinement.require(Confinement.Ability.COVERS);
        Covers found = new Covers(policy, exposed, List.copyOf(mounts), directory());
        mounts.clear();
        mounts.addAll(found.table());
        return found;
    }

    /** Returns the paths of the host on which the hidden and protected paths rest, with the links on their way. */
    public List<Path> coveredOnHost() {
        return covers == null ? List.of() : covers.onHost();
    }

    /** Returns the entry that hides or protects a path inside, if one does. */
    public Optional<MountEntry> coverOver(Path inside) {
        return covers == null ? Optional.empty() : covers.over(inside);
    }

    /** Adds the files through which programs trust the secrets' authority, and returns the variables that name them. */
    private Map<String, String> addTrust() throws SandboxException {
        Optional<X509Certificate> authority = uplink().flatMap(Uplink::authority);
        if (authority.isEmpty()) {
            return Map.of();
        }
        Trust trust = new Trust(authority.get(), policy, root, mounts, confinement.privateFolder(), directory());
        mounts.addAll(trust.entries());
        return trust.variables();
    }

    /** Returns the policy as it was admitted, which is the one that counts. */
    public SandboxPolicy policy() {
        return policy;
    }

    public Confinement confinement() {
        return confinement;
    }

    public Root root() {
        return root;
    }

    /** Returns the way out of a filtered network. */
    public Optional<Uplink> uplink() {
        return filtered.map(FilteredNetwork::uplink);
    }

    /** Returns the addresses that stand for names in a filtered network. */
    public Optional<AddressRange> addressRange() {
        return filtered.map(FilteredNetwork::range);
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
        return copyOnWrite;
    }

    /** Refuses layers that were made for other folders than a ceiling has allowed. */
    public void requireJudged(List<Layer.Base> bases) throws CeilingException {
        for (int i = 0; judged && i < copyOnWrite.size(); i++) {
            JudgedSources.require(copyOnWrite.get(i), bases.get(i).source());
        }
    }

    public boolean hasLayers() {
        return policy.writableRoot() || !copyOnWrite.isEmpty();
    }

    /** Returns what the layers of a writable root lie on. */
    public RootBase writableRoot() {
        List<Layer.Base> parts = new ArrayList<>();
        for (MountEntry entry : policy.writableRoot() ? mounts : List.<MountEntry>of()) {
            if (entry.isLayerOfRoot()) {
                parts.add(RootBase.part(Objects.requireNonNull(entry.host()).toPath(), entry.target()));
            }
        }
        return parts.isEmpty() ? RootBase.NONE : new RootBase(root.name(), parts);
    }

    /** Returns where a command starts unless it says otherwise. */
    public String directory() {
        if (policy.image().isPresent()) {
            return policy.directory().orElse("/");
        }
        boolean hasHome = false;
        for (MountEntry entry : mounts) {
            hasHome |= entry.target().equals(MountTable.HOME);
        }
        return policy.directory().orElse(hasHome ? ownFolder(MountTable.HOME).orElse(MountTable.HOME) : "/");
    }

    /** Returns the part of the private folder that stands for a tmpfs. */
    private Optional<String> ownFolder(String target) {
        for (MountEntry entry : confinement.privateFolder().isPresent() ? mounts : List.<MountEntry>of()) {
            if (entry.kind() == Protocol.MOUNT_TMPFS && entry.target().equals(target)) {
                return Optional.of(entry.text());
            }
        }
        return Optional.empty();
    }

    public Description.Reach reach() {
        return new Description.Reach(List.copyOf(policy.keepEnv()), direct);
    }

    /** Returns what the sandbox will say of itself. */
    public Description describe(String backend, String bundle, List<String> command) {
        List<String> protections = new ArrayList<>(confinement.protections());
        if (hasOwnNetwork()) {
            protections.add("network-namespace");
        }
        if (filtered.isPresent()) {
            protections.add("network-gateway");
        }
        protections.addAll(List.of("no-new-privileges", "seccomp"));
        if (limitsPorts()) {
            protections.add("landlock-ports");
        }
        if (limits.cgroup() != null) {
            protections.add("cgroup");
        }
        boolean wantsIdMapping = false;
        for (MountEntry entry : mounts) {
            wantsIdMapping |=
                    host.isRoot() && confinement.hasNamespaces() && (entry.flags() & Protocol.ENTRY_CALLERS) != 0;
        }
        return new Description(
                backend,
                host.pid(),
                bundle,
                command,
                PolicyOption.describe(policy),
                true,
                protections,
                wantsIdMapping,
                reach());
    }

    /**
     * Writes the frame that {@code decode_plan} reads.
     *
     * @param layers the folder of the copy-on-write layers, if there are any
     * @param announce whether the init reports that it is set up, before it has a command
     */
    public FrameWriter toFrame(@Nullable Path layers, boolean announce) throws SandboxException {
        Network network = policy.network();
        int flags = confinement.flags()
                | (hasOwnNetwork() ? Protocol.PLAN_OWN_NETWORK : 0)
                | (policy.newSession() ? Protocol.PLAN_NEW_SESSION : 0)
                | (mayShareProcessGroup() ? Protocol.PLAN_MAY_SHARE_GROUP : 0)
                | (host.isRoot() ? Protocol.PLAN_ROOT_CALLER : 0)
                | (policy.keepChanges().isPresent() ? Protocol.PLAN_WORKSPACE : 0)
                | (policy.allowSyscalls().contains(SyscallGroup.DEBUG) ? Protocol.PLAN_DEBUGGERS : 0)
                | (covers != null ? Protocol.PLAN_COVERS : 0)
                | (policy.fakeRoot() ? Protocol.PLAN_FAKE_ROOT : 0)
                | (announce ? Protocol.PLAN_ANNOUNCE_READY : 0)
                | (network.connectPorts().isPresent() ? Protocol.PLAN_LIMIT_CONNECT : 0)
                | (network.bindPorts().isPresent() ? Protocol.PLAN_LIMIT_BIND : 0);
        FrameWriter out = new FrameWriter().begin(Protocol.FRAME_PLAN);
        out.putInt(Protocol.PROTOCOL_MAGIC).putInt(Protocol.PLAN_VERSION);
        out.putInt(flags).putInt(user.uid()).putInt(user.gid());
        out.putText(identity.uidMap())
                .putText(identity.gidMap())
                .putText(identity.bindUidMap())
                .putText(identity.bindGidMap());
        out.putText(policy.hostname()).putText(directory());
        Environment.write(out, environment);
        out.putBytes(filter(true)).putBytes(filter(false)).putBytes(extraFilter).putBytes(tracedFilter);
        out.putBytes(observedCalls);
        out.putBytes(confinement.hasNamespaces() ? new byte[0] : SupervisedCalls.table(host.architecture()));
        writePorts(out, network.connectPorts().orElse(List.of()));
        writePorts(out, network.bindPorts().orElse(List.of()));
        AddressRange range = filtered.isPresent() ? filtered.get().range() : null;
        out.putInt(range == null ? 0 : range.nameServer()).putInt(range == null ? 0 : range.mask());
        limits.write(out);
        HostPath cgroup = limits.cgroup();
        out.putBytes(cgroup == null ? new byte[0] : cgroup.toBytes()).putText(cgroupName);
        out.putBytes(layers == null ? new byte[0] : HostPath.of(layers).toBytes());
        out.putBytes(confinement
                .privateFolder()
                .map(folder -> HostPath.of(folder).toBytes())
                .orElse(new byte[0]));
        out.putBytes(Homes.ofHistory()
                .first()
                .map(folder -> HostPath.of(folder).toBytes())
                .orElse(new byte[0]));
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

    private boolean isTraced() {
        return metering.traced() || renames == RenameHelp.ON || policy.fakeRoot();
    }

    private boolean hasOwnNetwork() {
        return confinement.hasNamespaces() && !policy.network().mode().equals("host");
    }

    /** Job control works only within the terminal's session. Nothing else needs the command in the caller's group. */
    private boolean mayShareProcessGroup() {
        return host.hasTerminal() && !policy.newSession();
    }

    private boolean writesToHost() {
        boolean writes = confinement.privateFolder().isPresent() || policy.writableRoot();
        for (Mount mount : policy.mounts()) {
            writes |= mount.kind().equals(Mount.Kind.WRITABLE) || mount.kind().equals(Mount.Kind.COPY_ON_WRITE);
        }
        return writes;
    }

    private boolean limitsPorts() {
        return confinement.hasNamespaces()
                && (policy.network().connectPorts().isPresent()
                        || policy.network().bindPorts().isPresent());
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
                confinement.pids(),
                mayShareProcessGroup(),
                scoped && confinement.hasNamespaces(),
                host.isRoot(),
                writesToHost(),
                limitsPorts() || (filtered.isPresent() && !confinement.hasNamespaces()),
                isTraced() && confinement.hasNamespaces(),
                policy.memory().isPresent(),
                !policy.cpus().isEmpty(),
                policy.fakeRoot(),
                user);
    }

    private static void writePorts(FrameWriter out, List<Integer> ports) {
        out.putInt(ports.size());
        for (int port : ports) {
            out.putInt(port);
        }
    }
}
