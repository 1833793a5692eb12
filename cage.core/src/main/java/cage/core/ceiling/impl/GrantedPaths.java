package cage.core.ceiling.impl;

import cage.api.CeilingException;
import cage.api.HostPath;
import cage.api.ImageReference;
import cage.api.Mount;
import cage.api.SandboxPolicy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The paths of the host that a policy may name. It judges a policy's {@link RealPaths}, against where the
 * ceiling's own lead now.
 */
final class GrantedPaths {
    private static final String RO = "ro";
    private static final String COW = "cow";
    private static final String RW = "rw";

    /** Each grants those before it too. */
    private static final List<String> BINDS = List.of(RO, COW, RW);

    private final Wording wording;
    private final Map<String, List<Path>> granted = new HashMap<>();
    private final List<ImageReference> images = new ArrayList<>();

    GrantedPaths(Wording wording) throws CeilingException {
        this.wording = wording;
        for (String key : List.of(RO, COW, RW, "rootfs", "network-log")) {
            grant(key, wording.policies(key));
        }
        grant("cgroup", wording.policy("cgroup").stream().toList());
        for (String text : wording.all("image", String::strip)) {
            if (!text.endsWith("*")) {
                images.add(ImageReference.parse(text, wording.base()));
            }
        }
    }

    void fill(SandboxPolicy filled, SandboxPolicy.Builder policy) {
        if (filled.cgroup().isEmpty()) {
            pathsOf("cgroup").forEach(policy::cgroup);
        }
    }

    void check(RealPaths paths) throws CeilingException {
        SandboxPolicy policy = paths.policy();
        Survey now = new Survey(paths);
        for (Mount mount : policy.mounts()) {
            Optional<HostPath> source = mount.source();
            if (source.isPresent()) {
                String key = mount.kind().name();
                now.require(key, source.get(), BINDS.subList(BINDS.indexOf(key), BINDS.size()));
                now.requireMeant(key, source.get());
            }
        }
        if (policy.rootfs().isPresent()) {
            now.requireSteady("rootfs", policy.rootfs().get());
            now.require("rootfs", policy.rootfs().get(), List.of("rootfs", RO, COW));
        }
        Optional<HostPath> file = policy.image().flatMap(ImageReference::path);
        if (file.isPresent()) {
            now.requireSteady("image", file.get());
            if (images.stream().noneMatch(own -> now.isSame(own, policy.image().orElseThrow()))) {
                now.require("image", file.get(), List.of(RO, COW));
            }
        }
        if (policy.network().log().isPresent()) {
            now.requireSteady("network-log", policy.network().log().get());
            now.require("network-log", policy.network().log().get(), List.of("network-log"));
        }
        if (policy.cgroup().isPresent()) {
            now.require("cgroup", policy.cgroup().get(), List.of("cgroup"));
        } else if (!pathsOf("cgroup").isEmpty()) {
            throw wording.refusal("cgroup", "a sandbox outside its cgroup");
        }
        for (Mount mount : policy.mounts()) {
            if (mount.kind().equals(Mount.Kind.WRITABLE)) {
                now.spareCeiling(RW, mount.source().orElseThrow());
            }
        }
        if (policy.network().log().isPresent()) {
            now.spareCeiling("network-log", policy.network().log().get());
        }
    }

    private void grant(String key, List<SandboxPolicy> values) {
        granted.put(
                key,
                values.stream()
                        .flatMap(policy -> RealPaths.namedBy(policy).stream())
                        .map(HostPath::toPath)
                        .toList());
    }

    private static boolean isPassage(Path path) {
        try {
            return Files.readAttributes(path, BasicFileAttributes.class).isOther();
        } catch (IOException e) {
            return false; // the init reports it
        }
    }

    private List<Path> pathsOf(String key) {
        return granted.getOrDefault(key, List.of());
    }

    /** One look at the host, for one policy. */
    private final class Survey {
        private final Map<Path, Way> ways = new HashMap<>();

        private final RealPaths paths;

        Survey(RealPaths paths) {
            this.paths = paths;
        }

        void require(String key, HostPath asked, List<String> grantors) throws CeilingException {
            Path path = asked.toPath();
            for (String grantor : grantors) {
                for (Path own : pathsOf(grantor)) {
                    if (leadsTo(own).filter(path::startsWith).isPresent()) {
                        return;
                    }
                }
            }
            throw wording.refusal(
                    key,
                    key + " " + paths.describe(asked),
                    "name a path that it grants, after links are followed, or have the operator add this one");
        }

        /** The JVM opens these by their names, and a sandbox that can write on the way could put a link there first. */
        void requireSteady(String key, HostPath asked) throws CeilingException {
            if (isWritable(asked.toPath())) {
                throw wording.refusal(
                        RW,
                        key + " " + paths.describe(asked) + ", which a sandbox could replace",
                        "keep it outside the writable folders");
            }
        }

        /** A socket or FIFO in a read-only folder leads nowhere, but one that a policy names does. */
        void requireMeant(String key, HostPath asked) throws CeilingException {
            Path path = asked.toPath();
            if (!isWritable(path)
                    && isPassage(path)
                    && pathsOf(key).stream().noneMatch(own -> leadsTo(own).equals(Optional.of(path)))) {
                throw wording.refusal(
                        key,
                        key + " " + paths.describe(asked) + ", which is a socket, FIFO or device",
                        "have the operator grant it by its own name");
            }
        }

        /** Refuses a way to write the ceiling's own file, or to replace a link that leads to it. */
        void spareCeiling(String key, HostPath written) throws CeilingException {
            Path path = written.toPath();
            if (wording.file()
                    .map(this::wayOf)
                    .filter(way -> way.passesThrough(path))
                    .isPresent()) {
                throw wording.refusal(
                        key,
                        key + " " + paths.describe(written) + ", through which the ceiling itself could be changed",
                        "name a path beside it, or have the operator move the ceiling");
            }
        }

        boolean isSame(ImageReference own, ImageReference asked) {
            return own.source().equals(asked.source())
                    && (own.tag().isEmpty() || own.tag().equals(asked.tag()))
                    && own.path()
                            .flatMap(path -> leadsTo(path.toPath()))
                            .equals(asked.path().map(HostPath::toPath));
        }

        /** A link that a sandbox could have made grants nothing. */
        private Optional<Path> leadsTo(Path own) {
            Way way = wayOf(own);
            return way.links().stream().anyMatch(this::isWritable) ? Optional.empty() : Optional.of(way.end());
        }

        private boolean isWritable(Path path) {
            return pathsOf(RW).stream()
                    .anyMatch(own -> path.startsWith(wayOf(own).end()));
        }

        private Way wayOf(Path own) {
            return ways.computeIfAbsent(own, Way::of);
        }
    }
}
