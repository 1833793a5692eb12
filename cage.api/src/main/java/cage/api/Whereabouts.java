package cage.api;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Finds where a sandbox shows a path of the host. */
final class Whereabouts {
    /** @param mount null for the root */
    private record Place(
            String path, int sourceDepth, @Nullable Mount mount) {}

    private Whereabouts() {}

    /**
     * Where several mounts show the path, the one whose source is nearest to it counts.
     *
     * @param mounts sorted by target
     * @param root the folders of the host that the root shows, by their targets
     */
    static Optional<String> of(Path path, List<Mount> mounts, Map<String, HostPath> root) {
        return ofReal(real(path), mounts, root);
    }

    /** The same for an absolute path that may be missing. It keeps the links that lie in a mount. */
    static Optional<String> ofName(Path path, List<Mount> mounts, Map<String, HostPath> root) {
        int count = path.getNameCount();
        for (int followed = 1; followed < count; followed++) {
            Path rest = path.subpath(followed, count);
            Optional<String> inside = rest.equals(rest.normalize()) && !rest.startsWith("..")
                    ? ofReal(
                            real(path.getRoot().resolve(path.subpath(0, followed)))
                                    .resolve(rest),
                            mounts,
                            root)
                    : Optional.empty();
            if (inside.isPresent()) {
                return inside;
            }
        }
        return of(path, mounts, root);
    }

    private static Optional<String> ofReal(Path real, List<Mount> mounts, Map<String, HostPath> root) {
        List<Place> places = new ArrayList<>();
        for (Mount mount : mounts) {
            mount.source().ifPresent(source -> add(places, real, source, mount.target(), mount));
        }
        root.forEach((target, source) -> add(places, real, source, target, null));
        return places.stream()
                .filter(place -> Optional.ofNullable(place.mount()).equals(holder(place.path(), mounts)))
                .max(Comparator.comparingInt(Place::sourceDepth))
                .map(Place::path);
    }

    private static void add(List<Place> places, Path real, HostPath source, String target, @Nullable Mount mount) {
        Path top = real(source.toPath());
        if (real.startsWith(top)) {
            String path = real.equals(top) ? target : target + "/" + HostPath.of(top.relativize(real));
            places.add(new Place(path.isEmpty() ? "/" : path, top.getNameCount(), mount));
        }
    }

    private static Optional<Mount> holder(String path, List<Mount> mounts) {
        return mounts.stream()
                .filter(mount -> (path + "/").startsWith(mount.target() + "/"))
                .reduce((outer, inner) -> inner);
    }

    private static Path real(Path path) {
        try {
            return path.toRealPath();
        } catch (IOException e) {
            return path.toAbsolutePath().normalize(); // the launch reports what is missing
        }
    }
}
