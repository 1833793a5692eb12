package cage.core.ceiling.impl;

import cage.api.HostPath;
import cage.api.ImageReference;
import cage.api.Mount;
import cage.api.SandboxPolicy;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;

/** Puts into a policy where its host paths lead now, so that what is judged is what is used. */
public final class RealPaths {
    /** Only those that differ. */
    private final Map<HostPath, Path> moved = new HashMap<>();

    private final SandboxPolicy real;

    private RealPaths(SandboxPolicy policy, UnaryOperator<Path> resolver) {
        for (HostPath named : namedBy(policy)) {
            Path path = named.toPath();
            Path end = resolver.apply(path);
            if (!end.equals(path)) {
                moved.put(named, end);
            }
        }
        real = moved.isEmpty() ? policy : replaceIn(policy);
    }

    /** Follows the links that are there now. */
    static RealPaths of(SandboxPolicy policy) {
        return new RealPaths(policy, path -> Way.of(path).end());
    }

    /** For a sandbox whose paths had no link when it started, whatever they have now. */
    static RealPaths asWritten(SandboxPolicy policy) {
        return new RealPaths(policy, path -> path.toAbsolutePath().normalize());
    }

    /** Returns whether a link is on the way to any host path of a policy. */
    public static boolean haveLinks(SandboxPolicy policy) {
        for (HostPath named : namedBy(policy)) {
            if (!Way.of(named.toPath()).links().isEmpty()) {
                return true;
            }
        }
        return false;
    }

    static List<HostPath> namedBy(SandboxPolicy policy) {
        List<HostPath> paths = new ArrayList<>();
        for (Mount mount : policy.mounts()) {
            mount.source().ifPresent(paths::add);
        }
        policy.rootfs().ifPresent(paths::add);
        policy.image().flatMap(ImageReference::path).ifPresent(paths::add);
        policy.network().log().ifPresent(paths::add);
        policy.cgroup().ifPresent(paths::add);
        return paths;
    }

    /** Returns the same policy if none of its paths has a link or dots, or is relative. */
    SandboxPolicy policy() {
        return real;
    }

    /** Returns one of that policy's paths as its author knows it. */
    String describe(HostPath path) {
        return moved.entrySet().stream()
                .filter(named -> named.getValue().equals(path.toPath()))
                .map(named -> named.getKey() + ", which leads to " + path)
                .findFirst()
                .orElse(path.toString());
    }

    private SandboxPolicy replaceIn(SandboxPolicy given) {
        SandboxPolicy.Builder policy = given.toBuilder();
        for (Mount mount : given.mounts()) {
            endOf(mount.source()).ifPresent(end -> rebind(policy.withoutMount(mount.target()), mount, end));
        }
        endOf(given.rootfs()).ifPresent(policy::rootfs);
        endOf(given.cgroup()).ifPresent(policy::cgroup);
        endOf(given.network().log())
                .ifPresent(end -> policy.network(given.network().log(end)));
        given.image().ifPresent(image -> endOf(image.path()).ifPresent(end -> policy.image(image.at(end))));
        return policy.build();
    }

    private static void rebind(SandboxPolicy.Builder policy, Mount mount, Path source) {
        if (mount.kind().equals(Mount.Kind.WRITABLE)) {
            policy.writable(source, mount.target());
        } else if (mount.kind().equals(Mount.Kind.COPY_ON_WRITE)) {
            policy.copyOnWrite(source, mount.target());
        } else {
            policy.readOnly(source, mount.target());
        }
    }

    private Optional<Path> endOf(Optional<HostPath> named) {
        return named.map(moved::get);
    }
}
