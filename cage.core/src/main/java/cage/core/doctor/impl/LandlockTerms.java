package cage.core.doctor.impl;

import cage.core.doctor.impl.Calls.Use;
import cage.core.plan.impl.MountEntry;
import cage.core.plan.impl.SandboxPlan;
import cage.core.spi.Errno;
import cage.core.wire.impl.Protocol;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;

/**
 * Puts what a command met under Landlock isolation in the terms of namespaces, in which the findings are made. There a
 * private folder has only its short name, and the error tells a read-only path from a missing one.
 */
final class LandlockTerms {
    private static final Set<Use> MAKING = Set.of(Use.WRITE, Use.MAKE_FOLDER, Use.ADD, Use.LISTEN);

    /** The name of each part of the private folder, by its real path. */
    private final Map<Path, Path> names = new LinkedHashMap<>();

    LandlockTerms(SandboxPlan plan) {
        for (MountEntry entry : plan.mounts()) {
            if (entry.kind() == Protocol.MOUNT_TMPFS) {
                names.put(BytePaths.of(BytePaths.ROOT, entry.text()), BytePaths.of(BytePaths.ROOT, entry.target()));
            }
        }
    }

    Path name(Path path) {
        for (Map.Entry<Path, Path> part : names.entrySet()) {
            if (path.startsWith(part.getKey())) {
                return BytePaths.rebase(path, part.getKey(), part.getValue());
            }
        }
        return path;
    }

    Attempt translate(Attempt reported, View view) {
        Attempt attempt = new Attempt(reported.use(), reported.errno(), name(reported.path()), reported.missing());
        Path path = attempt.path();
        if (isPrivate(path, view) || path.startsWith("/proc")) {
            return attempt;
        }
        boolean denied = attempt.errno() == Errno.EACCES;
        // On the way to a bind in /tmp, a new name is looked for in the private folder, which lacks that way.
        boolean misled = attempt.errno() == Errno.ENOENT
                && MAKING.contains(attempt.use())
                && attempt.missing() == 1
                && !view.shows(path);
        if ((denied || misled) && Writes.USES.contains(attempt.use()) && view.isReadOnly(path)) {
            return new Attempt(attempt.use(), Errno.EROFS, path, attempt.missing());
        }
        // It is a hidden interpreter, or a folder that can be entered on the way to what is shown, but not listed.
        if (denied
                && (attempt.use() == Use.EXECUTE
                        ? attempt.missing() > 0
                        : attempt.use() == Use.READ && !view.shows(path))) {
            return new Attempt(attempt.use(), Errno.ENOENT, path, Math.max(attempt.missing(), 1));
        }
        return attempt;
    }

    /** The way to a bind is the host's, even where it leads through /tmp. */
    private boolean isPrivate(Path path, View view) {
        return names.values().stream()
                .filter(path::startsWith)
                .anyMatch(name ->
                        path.equals(name) || !view.leadsToMount(BytePaths.head(path, BytePaths.depth(name) + 1)));
    }
}
