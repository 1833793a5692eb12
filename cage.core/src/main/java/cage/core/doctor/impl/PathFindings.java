package cage.core.doctor.impl;

import cage.api.Finding;
import cage.api.SandboxPolicy;
import cage.api.Text;
import cage.core.doctor.impl.Calls.Use;
import cage.core.doctor.impl.Need.Access;
import cage.core.doctor.impl.View.Place;
import cage.core.plan.impl.MountEntry;
import cage.core.plan.impl.SandboxPlan;
import cage.core.spi.Errno;
import cage.core.wire.impl.Failure;
import cage.core.wire.impl.Protocol;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** All that a command met in the file system. */
final class PathFindings {
    /** Each takes some looks at the host, and a search of a folder. */
    private static final int MOST_NEEDS = 2000;

    private final View view;
    private final SandboxPlan plan;
    private final boolean succeeded;
    private final Risks risks;
    private final Lookups lookups;
    private final Writes writes;
    private final Set<Need> needs = new LinkedHashSet<>();
    private final Set<Finding> findings = new LinkedHashSet<>();

    PathFindings(View view, SandboxPlan plan, boolean succeeded) {
        this.plan = plan;
        this.view = view;
        this.succeeded = succeeded;
        risks = new Risks(view.outside());
        lookups = new Lookups(view, risks, succeeded);
        writes = new Writes(view, risks, lookups, succeeded);
    }

    void add(Observations seen) {
        Set<Path> made = new HashSet<>(seen.made.toList());
        for (Attempt attempt : seen.missed.toList()) {
            // A program looks for its output before it makes it, and the host may have that from a run outside.
            if (!(succeeded ? isBeneathAny(attempt.path(), made) : made.contains(attempt.path()))) {
                addMissed(attempt);
            }
        }
        seen.refused.toList().forEach(this::addRefused);
    }

    /** Adds what kept the command from starting. */
    void add(Failure failure) {
        String program = view.command().arguments().get(0);
        needs.addAll(
                switch (failure.step()) {
                    case DIRECTORY -> lookups.ofUnresolved(view.start(), Use.LOOK);
                    case INTERPRETER, LOADER ->
                        lookups.ofUnresolved(BytePaths.of(view.start(), failure.missing()), Use.EXECUTE);
                    case LOOKUP ->
                        program.contains("/")
                                ? lookups.ofUnresolved(BytePaths.of(view.start(), program), Use.EXECUTE)
                                : lookups.ofProgram(program);
                    default -> List.of();
                });
    }

    boolean isPartial() {
        return needs.size() + writes.needs().size() > MOST_NEEDS;
    }

    List<Finding> toList() {
        List<Need> all = new ArrayList<>(needs);
        all.addAll(writes.needs());
        List<Need> latest = all.subList(Math.max(0, all.size() - MOST_NEEDS), all.size());
        List<Finding> result = new ArrayList<>(writes.boundFiles());
        result.addAll(new Folding(view, risks)
                .fold(latest.stream().map(lookups::withWholeSearchPath).toList()));
        result.addAll(writes.scratchFolders());
        Set<String> targets = new HashSet<>();
        result.removeIf(finding -> !claimsTarget(finding, targets));
        result.addAll(findings);
        return result;
    }

    /** Returns whether a finding's mount has its target to itself, since a policy takes only one there. */
    private static boolean claimsTarget(Finding finding, Set<String> targets) {
        if (finding.minor() || finding.withheld()) {
            return true;
        }
        SandboxPolicy.Builder alone = SandboxPolicy.builder();
        finding.remedy().forEach(suggestion -> suggestion.applyTo(alone));
        return alone.build().mounts().stream().allMatch(mount -> targets.add(mount.target()));
    }

    private static boolean isBeneathAny(Path path, Set<Path> made) {
        for (Path above = path; above != null; above = above.getParent()) {
            if (made.contains(above)) {
                return true;
            }
        }
        return false;
    }

    /** Returns whether a hidden or protected path is the cause. The policy means that, so nothing is suggested. */
    private boolean addCovered(Attempt attempt) {
        MountEntry cover = plan.coverOver(attempt.path()).orElse(null);
        boolean writes = Writes.USES.contains(attempt.use());
        if (cover == null || !(cover.kind() == Protocol.MOUNT_HIDDEN || (writes && attempt.errno() != Errno.ENOENT))) {
            return false;
        }
        findings.add(Finding.builder(
                        writes ? Finding.Kind.REFUSED_WRITE : Finding.Kind.HIDDEN_PATH,
                        cover.target(),
                        "the policy " + (cover.kind() == Protocol.MOUNT_HIDDEN ? "hides" : "protects") + " it")
                .minor(succeeded)
                .build());
        return true;
    }

    private void addMissed(Attempt attempt) {
        Path path = attempt.path();
        if (addCovered(attempt)) {
            return;
        }
        if (path.startsWith("/proc")) {
            if (!view.policy().mountProc()) {
                note(
                        Finding.Kind.HIDDEN_PATH,
                        Path.of("/proc"),
                        "the policy has no-proc; take that out if the host allows it",
                        false);
            }
        } else if (path.startsWith("/dev") && BytePaths.isDevice(path)) {
            note(
                    Finding.Kind.HIDDEN_PATH,
                    path,
                    "it is a device of the host, which a sandbox cannot have",
                    !view.isNamed(path));
        } else if (Writes.USES.contains(attempt.use())) {
            writes.add(attempt);
        } else {
            needs.addAll(lookups.of(path, attempt.use()));
        }
    }

    private void addRefused(Attempt attempt) {
        int errno = attempt.errno();
        Path path = attempt.path();
        if (addCovered(attempt)) {
            return;
        }
        if (path.startsWith("/proc")) {
            if (errno == Errno.EROFS) {
                note(
                        Finding.Kind.REFUSED_WRITE,
                        path,
                        Text.path(path).matches("(?s)/proc/(self|thread-self|(?!1/)\\d+)/.*")
                                ? "/proc is read-only where a write could reach the host; at a terminal, add --new-session"
                                : "this part of /proc is read-only in every sandbox",
                        !view.isNamed(path));
            }
        } else if (errno == Errno.EXDEV && attempt.use() == Use.ADD) {
            note(
                    Finding.Kind.REFUSED_WRITE,
                    path,
                    "a rename or a hard link cannot cross mounts; put both paths in one",
                    true);
        } else if (attempt.use() == Use.CONNECT && (errno == Errno.EACCES || errno == Errno.ECONNREFUSED)) {
            addSocket(path);
        } else if (Writes.USES.contains(attempt.use()) && (errno == Errno.EROFS || errno == Errno.EBUSY)) {
            writes.add(attempt);
        } else if (errno == Errno.EACCES) {
            addForbidden(attempt);
        }
    }

    /** A socket in a read-only folder leads nowhere. */
    private void addSocket(Path path) {
        view.meanings(path).stream()
                .limit(1)
                .filter(place -> view.isReadOnly(path) && view.shows(path) && BytePaths.isSpecial(place.host()))
                .forEach(place -> needs.add(new Need(path, place, Access.READ, false, List.of())));
    }

    /** A root caller's command is an ordinary user on the host. */
    private void addForbidden(Attempt attempt) {
        boolean reads = attempt.use() == Use.READ;
        if (!view.shows(attempt.path()) || !(reads || Writes.USES.contains(attempt.use()))) {
            return;
        }
        for (Place place : view.meanings(attempt.path())) {
            Path host = Files.exists(place.host()) ? place.host() : BytePaths.parent(place.host());
            if (!reads && view.isReadOnly(attempt.path())) {
                writes.add(attempt);
            } else if (reads ? Files.isReadable(place.host()) : Files.isWritable(host)) {
                note(
                        reads ? Finding.Kind.HIDDEN_PATH : Finding.Kind.REFUSED_WRITE,
                        attempt.path(),
                        "its owner and mode keep the command out, which has none of root's privileges",
                        attempt.use() == Use.PROBE);
            }
        }
    }

    private void note(Finding.Kind kind, Path path, String detail, boolean minor) {
        findings.add(Finding.builder(kind, Text.path(path), detail).minor(minor).build());
    }
}
