package cage.core.doctor.impl;

import cage.api.Finding;
import cage.api.Mount;
import cage.api.Suggestion;
import cage.api.Text;
import cage.core.doctor.impl.Calls.Use;
import cage.core.doctor.impl.Need.Access;
import cage.core.doctor.impl.View.Origin;
import cage.core.doctor.impl.View.Place;
import cage.core.spi.Errno;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/** Finds the changes that were refused inside and that the caller could have made outside. */
final class Writes {
    static final Set<Use> USES =
            Set.of(Use.PROBE, Use.CHANGE, Use.WRITE, Use.MAKE_FOLDER, Use.ADD, Use.REMOVE, Use.LISTEN);

    private static final Pattern OPTIONAL =
            Pattern.compile("(?s).*/__pycache__(/.*)?|/(var/cache|sys)(/.*)?|.*/\\.uuid.*");

    private final View view;
    private final Risks risks;
    private final Lookups lookups;
    private final boolean succeeded;
    private final List<Need> needs = new ArrayList<>();

    private final Map<Path, Finding> boundFiles = new LinkedHashMap<>();
    private final Map<Path, Finding> scratchFolders = new LinkedHashMap<>();

    Writes(View view, Risks risks, Lookups lookups, boolean succeeded) {
        this.view = view;
        this.risks = risks;
        this.lookups = lookups;
        this.succeeded = succeeded;
    }

    List<Need> needs() {
        return needs;
    }

    /** Returns the findings about files that are bound without their folder. */
    List<Finding> boundFiles() {
        return List.copyOf(boundFiles.values());
    }

    /** Returns the findings about writes that need no folder of the host. */
    List<Finding> scratchFolders() {
        return List.copyOf(scratchFolders.values());
    }

    void add(Attempt attempt) {
        boolean makes = attempt.use() != Use.PROBE && attempt.use() != Use.CHANGE && attempt.use() != Use.REMOVE;
        boolean absent = attempt.errno() == Errno.ENOENT;
        if ((absent && makes && attempt.missing() == 1) || (!absent && isBesideBoundFile(attempt))) {
            return; // The first is a rename that failed for its other path.
        }
        if (attempt.errno() == Errno.EBUSY) {
            return;
        }
        if (attempt.errno() == Errno.EROFS && view.isInReadOnlyImage(attempt.path())) {
            addImage(attempt);
            return;
        }
        for (Place place : view.meanings(attempt.path())) {
            boolean exists = Files.exists(place.host());
            // The sandbox's own home is writable, so a program makes there what it misses.
            if (place.origin() != Origin.HOME
                    && (exists || (makes && Files.isDirectory(place.parent().host())))) {
                add(attempt, place, exists);
                return;
            }
        }
    }

    private void add(Attempt attempt, Place place, boolean exists) {
        Use use = attempt.use();
        boolean inPlace = exists && use != Use.ADD && use != Use.REMOVE && use != Use.LISTEN;
        Place changed = !inPlace ? place.parent() : use == Use.MAKE_FOLDER ? view.deepen(place) : place;
        boolean minor = isMinor(attempt);
        if (!Files.isWritable(changed.host())) {
            if (exists && attempt.missing() > 0 && use == Use.MAKE_FOLDER) {
                needs.addAll(lookups.of(attempt.path(), Use.LOOK));
            }
        } else if (BytePaths.isSpecial(changed.host())) {
            needs.add(new Need(attempt.path(), changed, Access.READ, minor, List.of()));
        } else if (isScratch(attempt, changed, exists)) {
            addScratch(attempt, minor);
        } else if (BytePaths.depth(changed.inside()) == 0) {
            String detail =
                    "no bind makes / writable; give the command a path in /tmp or in a bind, or add --writable-root";
            scratchFolders.putIfAbsent(
                    BytePaths.ROOT,
                    Finding.builder(Finding.Kind.REFUSED_WRITE, Text.path(attempt.path()), detail)
                            .minor(minor)
                            .build());
        } else {
            // A program that replaces a file makes another beside it first, so a folder serves better than the file.
            Place folder = changed.parent();
            boolean widen = use == Use.WRITE
                    && inPlace
                    && view.mountAt(changed.inside()).isEmpty()
                    && risks.of(changed.host(), true).isEmpty()
                    && risks.of(folder.host(), true).isEmpty();
            needs.add(new Need(attempt.path(), widen ? folder : changed, Access.WRITE, minor, lookups.chdirFor(place)));
        }
    }

    private boolean isMinor(Attempt attempt) {
        boolean named = view.isNamed(attempt.path());
        boolean idle = attempt.use() == Use.PROBE || (attempt.use() == Use.REMOVE && attempt.errno() == Errno.ENOENT);
        return idle
                ? succeeded || !named
                : OPTIONAL.matcher(Text.path(attempt.path())).matches() && !named;
    }

    /** No mount is suggested, since it would hide what the image has there. */
    private void addImage(Attempt attempt) {
        String detail = "the image is read-only; add --writable-root, or bind a folder there to keep what is written";
        Finding finding = Finding.builder(Finding.Kind.REFUSED_WRITE, Text.path(attempt.path()), detail)
                .minor(isMinor(attempt))
                .build();
        scratchFolders.merge(BytePaths.ROOT, finding, (first, next) -> first.minor() && !next.minor() ? next : first);
    }

    /** A new folder among the host's own, or a new file in one that the sandbox lacks, can as well be in memory. */
    private boolean isScratch(Attempt attempt, Place changed, boolean exists) {
        boolean hosts = changed.origin() == Origin.SAME_PATH
                && (risks.isBroad(changed.host()) || Risks.isSystem(changed.host()));
        return hosts && !exists && attempt.missing() > (attempt.use() == Use.MAKE_FOLDER ? 0 : 1);
    }

    private void addScratch(Attempt attempt, boolean minor) {
        Path folder = attempt.use() == Use.MAKE_FOLDER ? attempt.path() : BytePaths.parent(attempt.path());
        if (BytePaths.isText(folder)) {
            String detail = "the sandbox has no writable " + BytePaths.quoted(folder)
                    + "; what is written to a tmpfs ends with the sandbox";
            scratchFolders.putIfAbsent(
                    folder,
                    Finding.builder(Finding.Kind.REFUSED_WRITE, Text.path(attempt.path()), detail)
                            .remedy(List.of(Suggestion.of("tmpfs", BytePaths.escaped(folder))))
                            .minor(minor)
                            .build());
        }
    }

    /** An editor writes a new file and renames it over the old, which a file that is a mount allows neither of. */
    private boolean isBesideBoundFile(Attempt attempt) {
        Path folder = BytePaths.parent(attempt.path());
        boolean busy = attempt.errno() == Errno.EBUSY;
        Optional<Place> bound = view.filesBoundIn(folder).stream()
                .filter(file -> busy
                        ? file.inside().equals(attempt.path())
                        : attempt.missing() > 0 && !view.isReadOnly(file.inside()))
                .findFirst();
        bound.ifPresent(file -> boundFiles.computeIfAbsent(file.inside(), key -> adviseFolder(file, busy)));
        return bound.isPresent();
    }

    private Finding adviseFolder(Place file, boolean busy) {
        Place folder = file.parent();
        boolean sameName = Text.fileName(file.inside()).equals(Text.fileName(file.host()));
        boolean fits = sameName
                && !risks.isBroad(folder.inside())
                && view.mountAt(folder.inside()).isEmpty();
        String detail =
                "it is bound as a single file, so " + (busy ? "it cannot be replaced" : "no file can be made beside it")
                        + ", as sed -i and editors do; bind its folder";
        if (!BytePaths.isText(folder.host())) {
            return Finding.builder(Finding.Kind.REFUSED_WRITE, Text.path(file.inside()), detail)
                    .build();
        }
        if (!fits && !view.hasNamespaces()) {
            return Finding.builder(
                            Finding.Kind.REFUSED_WRITE,
                            Text.path(file.inside()),
                            detail + ", once it has one of its own")
                    .build();
        }
        // The command names the file, so where its folder cannot be a mount, no option alone will do.
        Suggestion bind =
                view.bind(Mount.Kind.WRITABLE, fits ? folder : new Place(Path.of("/work"), folder.host(), Origin.BIND));
        if (!fits) {
            detail += " instead, as with " + bind + ", and give the command "
                    + BytePaths.quoted(BytePaths.rebase(file.host(), folder.host(), Path.of("/work")));
        }
        Finding.Builder finding = Finding.builder(Finding.Kind.REFUSED_WRITE, Text.path(file.inside()), detail)
                .remedy(fits ? List.of(view.replacing(file.inside(), bind)) : List.of());
        risks.of(folder.host(), true)
                .ifPresent(risk -> finding.warning(fits ? risk.text() : "that " + risk.text(), risk.grave()));
        return finding.build();
    }
}
