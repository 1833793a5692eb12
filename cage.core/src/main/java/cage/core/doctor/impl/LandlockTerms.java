package cage.core.doctor.impl;

import cage.core.doctor.impl.Calls.Use;
import cage.core.plan.impl.MountEntry;
import cage.core.plan.impl.SandboxPlan;
import cage.core.spi.Errno;
import cage.core.wire.impl.Protocol;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Puts what a command met under Landlock isolation in the terms of namespaces, in which the findings are made. There a
 * private folder has only its short name, and the error tells a read-only path from a missing one.
 */
final class LandlockTerms {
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
        boolean isPrivate = names.values().stream().anyMatch(path::startsWith) && !view.shows(path);
        if (attempt.errno() != Errno.EACCES
                || (isPrivate && attempt.use() != Use.EXECUTE)
                || path.startsWith("/proc")) {
            return attempt;
        }
        if (Writes.USES.contains(attempt.use()) && view.isReadOnly(path)) {
            return new Attempt(attempt.use(), Errno.EROFS, path, attempt.missing());
        }
        boolean hiddenInterpreter = attempt.use() == Use.EXECUTE && attempt.missing() > 0;
        // A folder on the way to what is shown can be entered, but not listed.
        boolean unlisted = attempt.use() == Use.READ && !view.shows(path);
        return hiddenInterpreter || unlisted
                ? new Attempt(attempt.use(), Errno.ENOENT, path, Math.max(attempt.missing(), 1))
                : attempt;
    }
}
