package cage.core.ceiling.impl;

import cage.api.HostPath;
import cage.api.ImageReference;
import cage.api.Mount;
import cage.api.SandboxPolicy;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Puts into a policy where its host paths lead now, so that what is judged is what is used. */
final class RealPaths {
    /** Only those that differ. */
    private final Map<HostPath, Path> moved = new HashMap<>();

    private final SandboxPolicy real;

    RealPaths(SandboxPolicy policy) {
        for (Mount mount : policy.mounts()) {
            mount.source().ifPresent(this::follow);
        }
        Stream.of(
                        policy.rootfs(),
                        policy.image().flatMap(ImageReference::path),
                        policy.network().log(),
                        policy.cgroup())
                .forEach(path -> path.ifPresent(this::follow));
        real = moved.isEmpty() ? policy : replaceIn(policy);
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

    private void follow(HostPath named) {
        Path path = named.toPath();
        Path end = Way.of(path).end();
        if (!end.equals(path)) {
            moved.put(named, end);
        }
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
