package cage.core.sandbox.impl;

import cage.api.Changes;
import cage.api.HostPath;
import cage.api.Mount;
import cage.api.SandboxException;
import cage.api.SandboxInfo;
import cage.core.cow.impl.Follower;
import cage.core.cow.impl.Layers;
import cage.core.cow.impl.Tenancy;
import cage.core.cow.store.impl.RootBase;
import cage.core.plan.impl.MountEntry;
import cage.core.plan.impl.SandboxPlan;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What one sandbox has on the host: its copy-on-write layers or its workspace, its cgroup and its way to a gateway. */
final class Belongings implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(Belongings.class);

    private final @Nullable Layers layers;
    private final @Nullable Tenancy tenancy;
    private final @Nullable Follower follower;
    private final @Nullable Path cgroup;
    private final @Nullable NetworkLink network;
    private final AtomicBoolean owned = new AtomicBoolean(true);

    private Belongings(
            @Nullable Layers layers,
            @Nullable Tenancy tenancy,
            @Nullable Follower follower,
            @Nullable Path cgroup,
            @Nullable NetworkLink network) {
        this.network = network;
        this.layers = layers;
        this.tenancy = tenancy;
        this.follower = follower;
        this.cgroup = cgroup;
    }

    static Belongings none() {
        return new Belongings(null, null, null, null, null);
    }

    /** Makes those of a further command in a sandbox that was found by name. */
    static Belongings ofGuest(SandboxInfo sandbox) {
        Follower follower = sandbox.policy().getOrDefault("keep-changes", List.of()).stream()
                .findFirst()
                .flatMap(workspace -> Follower.of(workspace, sandbox.name()))
                .orElse(null);
        return new Belongings(null, null, follower, null, null);
    }

    /** Makes those of a sandbox, which has no command yet if it is set up ahead. */
    static Belongings of(SandboxPlan plan, @Nullable MainCommand main) throws SandboxException {
        List<Mount> folders = plan.copyOnWrite();
        RootBase root = plan.writableRoot();
        String workspace = plan.policy().keepChanges().orElse(null);
        Tenancy tenancy = null;
        if (workspace != null) {
            if (main == null) {
                throw new SandboxException("a pool cannot have keep-changes, since one sandbox at a time continues a"
                        + " workspace; open one sandbox, and run each step in it");
            }
            tenancy = Tenancy.begin(new Tenancy.Terms(
                    workspace,
                    main.name(),
                    main.isTied(plan),
                    folders,
                    root,
                    visibleTo(plan),
                    plan.policy().cowSize()));
        }
        Layers layers = !plan.hasLayers() || tenancy != null ? null : Layers.create(folders, root);
        Belongings made = new Belongings(
                layers,
                tenancy,
                null,
                plan.cgroup().orElse(null),
                plan.uplink().map(NetworkLink::new).orElse(null));
        try {
            plan.requireJudged(tenancy != null ? tenancy.bases() : layers != null ? layers.bases() : List.of());
            return made;
        } catch (SandboxException e) {
            made.close();
            throw e;
        }
    }

    Optional<NetworkLink> network() {
        return Optional.ofNullable(network);
    }

    boolean hasLayers() {
        return layers != null || tenancy != null || follower != null;
    }

    boolean hasWorkspace() {
        return tenancy != null;
    }

    @Nullable
    Path layerFolder() {
        return tenancy != null ? tenancy.folder() : layers == null ? null : layers.folder();
    }

    void commandStarts(String name, SandboxPlan plan) throws SandboxException {
        if (layers != null) {
            layers.markStart(name, visibleTo(plan), plan.policy().cowSize());
        }
    }

    void commandStarted() {
        if (network != null) {
            network.commandStarted();
        }
        if (tenancy != null) {
            tenancy.commandStarted();
        }
    }

    private static List<Path> visibleTo(SandboxPlan plan) {
        return plan.mounts().stream()
                .map(MountEntry::host)
                .filter(Objects::nonNull)
                .map(HostPath::toPath)
                .toList();
    }

    /** An init removes its cgroup itself, unless it was killed or failed. What stays here, a later launch removes. */
    void sandboxEnded() {
        if (cgroup != null && cgroup.toFile().delete()) {
            LOG.trace("Removed the cgroup {}", cgroup);
        }
    }

    /** Passes the layers to the user, who closes them. If they are collected first, that closes them too. */
    Optional<Changes> takeChanges() {
        if (layers != null && !layers.haveChanges()) {
            return Optional.empty();
        }
        owned.set(false);
        return tenancy != null
                ? Optional.of(tenancy.changes())
                : Optional.ofNullable(layers).map(Layers::changes);
    }

    /** Leaves them to a sandbox that runs on. */
    void abandon() {
        if (network != null) {
            network.handOver();
        }
        if (tenancy != null) {
            tenancy.abandon();
        }
        if (follower != null) {
            follower.close();
        }
        if (layers != null && owned.getAndSet(false)) {
            layers.abandon();
        }
    }

    @Override
    public void close() {
        if (tenancy != null) {
            tenancy.close();
        }
        if (follower != null) {
            follower.close();
        }
        try {
            if (layers != null && owned.getAndSet(false)) {
                layers.close();
            }
        } catch (IOException e) {
            LOG.warn("Cannot remove a copy-on-write layer; a later launch will try again", e);
        }
    }
}
