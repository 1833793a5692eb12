package cage.core.plan.impl;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import cage.api.HostPath;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.api.SyscallGroup;
import cage.api.Text;
import cage.core.plan.impl.Layout.Link;
import cage.core.plan.impl.Layout.Site;
import cage.core.plan.impl.Layout.Trail;
import cage.core.wire.impl.Protocol;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Turns hidden and protected paths into entries of a mount table. A path stands for a file of the host, which is covered
 * in every mount that shows it, under each of its names. Each link on the way is pinned, and followed both as the sandbox and as the host reads it.
 */
final class Covers {
    private static final int MOST_ENTRIES = 400;

    /** Git takes an empty folder in place of these. In place of a hook or one of its files, it fails. */
    private static final Set<String> GITS_FOLDERS = Set.of(".git", "hooks", "info", "modules", "worktrees");

    /** @param place inside the sandbox, without links */
    private record Cover(Site site, Path place, MountEntry entry) {
        boolean isHidden() {
            return entry.kind() == Protocol.MOUNT_HIDDEN;
        }

        /** The kinds are in the order of their strength. */
        boolean replaces(Cover other) {
            return site.equals(other.site)
                    && (other.place.equals(place)
                            ? entry.kind() < other.entry.kind()
                            : other.place.startsWith(place)
                                    && (isHidden()
                                            || (entry.kind() == Protocol.MOUNT_PROTECTED
                                                    && other.entry.kind() == Protocol.MOUNT_PROTECTED)));
        }
    }

    /** One path of the policy. */
    private record Wish(int kind, String path) {
        boolean hides() {
            return kind == Protocol.MOUNT_HIDDEN;
        }

        SandboxException refused(String cause, String remedy) {
            return new SandboxException(
                    Text.printable((hides() ? "hide " : "protect ") + path + ": " + cause + "; " + remedy));
        }
    }

    private final SandboxPolicy policy;
    private final Layout layout;
    private final Set<Cover> covers = new LinkedHashSet<>();
    private final Set<Path> onHost = new LinkedHashSet<>();

    /** Folders that lack a hidden path in a read-only mount, where the init shows a copy of their entries. */
    private final Set<Path> frozen = new LinkedHashSet<>();

    /**
     * @param exposed paths to hide beside the policy's
     * @param directory where relative paths start
     */
    Covers(SandboxPolicy policy, List<String> exposed, List<MountEntry> table, String directory) throws IOException {
        this.policy = policy;
        layout = new Layout(table);
        for (String path :
                Stream.concat(policy.hide().stream(), exposed.stream()).toList()) {
            add(new Wish(Protocol.MOUNT_HIDDEN, path), directory);
        }
        for (String path : policy.protect()) {
            add(new Wish(Protocol.MOUNT_PROTECTED, path), directory);
        }
        List<Cover> all = List.copyOf(covers);
        covers.removeIf(cover -> all.stream().anyMatch(other -> other.replaces(cover)));
    }

    /** Returns the table with each cover behind its mount, and without the root's own entries that one hides. */
    List<MountEntry> table() {
        List<MountEntry> table = new ArrayList<>();
        List<Path> hidden = new ArrayList<>();
        for (Site site : layout.sites()) {
            if (!isPolicys(site) && hidden.stream().anyMatch(site.place()::startsWith)) {
                continue;
            }
            table.add(site.entry());
            covers.stream()
                    .filter(cover -> cover.site().equals(site))
                    .sorted((a, b) -> a.place().compareTo(b.place()))
                    .forEach(cover -> {
                        table.add(cover.entry());
                        if (cover.isHidden()) {
                            hidden.add(cover.place());
                        }
                    });
        }
        return table;
    }

    /** Returns the paths that must be the same files as at the set-up for a waiting sandbox to be like a new one. */
    List<Path> onHost() {
        List<Path> paths = new ArrayList<>(onHost);
        for (Path folder : frozen) {
            try (Stream<Path> entries = Files.list(folder)) {
                entries.sorted().forEach(paths::add);
            } catch (IOException | UncheckedIOException e) {
                paths.add(folder);
            }
        }
        return paths;
    }

    /** Returns the innermost hidden or protected path at or above one inside. */
    Optional<MountEntry> over(Path inside) {
        Path end;
        try {
            end = layout.follow(Layout.ROOT, Layout.names(HostPath.of(inside).toString()))
                    .end();
        } catch (IOException e) {
            return Optional.empty(); // the command got no further either
        }
        return covers.stream()
                .filter(cover -> cover.entry().kind() != Protocol.MOUNT_PINNED && end.startsWith(cover.place()))
                .filter(cover -> cover.isHidden() || layout.siteOf(end).equals(Optional.of(cover.site())))
                .max((a, b) -> a.place().compareTo(b.place()))
                .map(Cover::entry);
    }

    private void add(Wish wish, String directory) throws SandboxException {
        boolean relative = !wish.path().startsWith("/");
        String path = relative ? directory + "/" + wish.path() : wish.path();
        try {
            if (!follow(wish, layout.follow(Layout.ROOT, Layout.names(path)))) {
                throw wish.refused(
                        (relative ? "/" + String.join("/", Layout.names(path)) : "it")
                                + " lies in no folder that the sandbox has from the host",
                        relative
                                ? "a relative path starts at the working directory, so set that with chdir"
                                : "give the path as the command sees it, in a mount of ro, rw or cow, or in the root");
            }
        } catch (SandboxException e) {
            throw e;
        } catch (IOException e) {
            throw wish.refused("cannot follow " + e.getMessage(), "name a folder above it");
        }
        if (covers.size() > MOST_ENTRIES) {
            throw wish.refused(
                    "a policy can have " + MOST_ENTRIES + " hidden and protected paths, with the links on their way",
                    "name a folder that holds several");
        }
    }

    /** Returns whether the trail has met anything of the host's to cover. */
    private boolean follow(Wish wish, Trail trail) throws IOException {
        boolean met = false;
        for (Link link : trail.links()) {
            Site site = layout.siteOf(link.path()).orElseThrow();
            Path file = site.onHost(link.path()).orElse(null);
            if (file != null && site.isCallers()) {
                pin(wish, file, link);
                // A root's links are made for the sandbox, and mean nothing on the host.
                if (!site.place().equals(Layout.ROOT)) {
                    followOnHost(wish, file, link);
                    met = true;
                }
            }
        }
        Path file = layout.onHost(trail.end()).orElse(null);
        if (file != null) {
            cover(wish, file);
        }
        return met || file != null;
    }

    private void followOnHost(Wish wish, Path file, Link first) throws IOException {
        List<String> names = new ArrayList<>(Layout.names(first.content()));
        names.addAll(first.rest());
        Path folder = first.content().startsWith("/") ? Layout.ROOT : Objects.requireNonNull(file.getParent());
        Trail trail = Layout.ofHost().follow(folder, names);
        for (Link link : trail.links()) {
            pin(wish, link.path(), link);
        }
        cover(wish, trail.end());
    }

    private void pin(Wish wish, Path file, Link link) throws IOException {
        List<Site> sites = sitesOf(wish, file);
        List<String> names = Layout.names(link.content());
        // The command could put a link in place of the folder that such a link goes into and out of.
        if (sites.stream().anyMatch(Site::isWritable)
                && names.stream().dropWhile(".."::equals).anyMatch(".."::equals)) {
            throw wish.refused(
                    "the link " + HostPath.of(file) + " has .. after a name", "make it lead straight to its target");
        }
        for (Site site : sites) {
            place(wish, site, file, Protocol.MOUNT_PINNED, link.content());
        }
    }

    private void cover(Wish wish, Path file) throws IOException {
        for (Site site : layout.sites()) {
            Path source = site.source();
            if (source != null
                    && (wish.hides()
                            ? site.isCallers() && site.entry().kind() != Protocol.MOUNT_SCRATCH
                            : site.isWritable())
                    && !source.equals(file)
                    && source.startsWith(file)) {
                throw wish.refused(nameOf(site) + " shows a part of it", "remove one of the two");
            }
        }
        Path nearest = file;
        while (!Files.exists(nearest, NOFOLLOW_LINKS)) {
            nearest = Objects.requireNonNull(nearest.getParent());
        }
        if (nearest.equals(file)) {
            placeAll(wish, file, wish.kind());
        } else if (Files.isDirectory(nearest)) {
            placeAll(wish, file, wish.kind());
            if (!sitesOf(wish, file).stream().allMatch(Site::isWritable)) {
                frozen.add(nearest);
            }
        } else {
            // Nothing can come to lie beneath a file while that stays. But a worktree's .git says where the rest is.
            placeAll(wish, nearest, wish.hides() ? Protocol.MOUNT_PINNED : Protocol.MOUNT_PROTECTED);
        }
    }

    private void placeAll(Wish wish, Path file, int kind) throws IOException {
        for (Path name : kind == Protocol.MOUNT_PINNED ? Set.of(file) : namesOf(wish, file)) {
            for (Site site : sitesOf(wish, name)) {
                place(wish, site, name, kind, "");
            }
        }
    }

    /** A copy-on-write folder parts a file from its other names at the first write. A root has many, such as busybox's. */
    private Set<Path> namesOf(Wish wish, Path file) throws IOException {
        Predicate<Site> reaches = site -> wish.hides()
                ? site.isCallers()
                : site.isWritable() && site.entry().kind() == Protocol.MOUNT_BIND;
        if (!HardLinks.exist(file)
                || sitesOf(wish, file).stream()
                        .filter(reaches)
                        .allMatch(site -> site.place().equals(Layout.ROOT))) {
            return Set.of(file);
        }
        List<Path> tops = layout.sites().stream()
                .filter(reaches)
                .flatMap(site -> Stream.ofNullable(site.source()))
                .toList();
        try {
            Set<Path> names = new LinkedHashSet<>(List.of(file));
            names.addAll(HardLinks.of(file, tops));
            return names;
        } catch (IOException e) {
            throw wish.refused(
                    HostPath.of(file) + " has other hard links, and " + e.getMessage(), "replace it with a copy");
        }
    }

    /** Returns the mounts, those of the default root too, through which the command could read or change a host's file. */
    private List<Site> sitesOf(Wish wish, Path file) {
        return layout.sites().stream()
                .filter(site -> (wish.hides() || site.isWritable()) && wayTo(file, site) != null)
                .toList();
    }

    /** The host's own mounts can give a folder several paths, so this compares the files. */
    private static @Nullable Path wayTo(Path file, Site site) {
        Path source = site.source();
        for (Path top = file; source != null && top != null; top = top.getParent()) {
            if (top.equals(source) || isSameFolder(top, source)) {
                return top.relativize(file);
            }
        }
        return null;
    }

    private static boolean isSameFolder(Path one, Path other) {
        try {
            return Files.isDirectory(one, NOFOLLOW_LINKS) && Files.isSameFile(one, other);
        } catch (IOException e) {
            return false; // the init reports a source that is missing
        }
    }

    private void place(Wish wish, Site site, Path file, int kind, String link) throws IOException {
        Path way = Objects.requireNonNull(wayTo(file, site));
        Path place = site.place().resolve(way);
        if (place.equals(Layout.ROOT)) {
            throw wish.refused("it is the whole root", "name a part of it");
        }
        onHost.add(file);
        Site front = layout.siteOf(place).orElseThrow();
        if (front.equals(site)) {
            boolean vacant = kind != Protocol.MOUNT_PINNED && isVacant(wish, site, file, way);
            add(wish, site, place, kind, vacant ? Protocol.ENTRY_VACANT : 0, link);
        }
        for (Site other : layout.sites()) {
            if (kind == Protocol.MOUNT_HIDDEN
                    && isPolicys(other)
                    && other.place().startsWith(place)
                    && !other.place().equals(place)) {
                throw wish.refused(nameOf(other) + " lies in it", "remove one of the two");
            }
        }
        pinMountPoints(wish, place);
    }

    /** Where mounts lie in each other, the folders between them could be renamed too. */
    private void pinMountPoints(Wish wish, Path place) throws IOException {
        Site outer = null;
        for (Site site : layout.sites()) {
            if (site.entry().replacesTarget() && place.startsWith(site.place())) {
                if (outer != null
                        && outer.isWritable()
                        && !outer.entry().has(Protocol.ENTRY_ROOT_PART)
                        && site.place().startsWith(outer.place())) {
                    add(wish, outer, site.place(), Protocol.MOUNT_PINNED, 0, "");
                }
                outer = site;
            }
        }
    }

    private void add(Wish wish, Site site, Path place, int kind, int flags, String link) throws IOException {
        // A mount point is fixed only for the namespace that has it, and the command could make one that has none.
        if (site.isWritable() && policy.allowSyscalls().contains(SyscallGroup.NAMESPACES)) {
            throw wish.refused(
                    "with allow-syscalls namespaces the command could rename it",
                    "remove one of the two, or bind the folder read-only");
        }
        String way =
                place.equals(site.place()) ? "" : "/" + Layout.text(site.place().relativize(place));
        covers.add(new Cover(
                site,
                place,
                new MountEntry(kind, flags, null, link, site.entry().target() + way, 0)));
    }

    /** Returns whether the path is missing, or it or a folder on its way may be a placeholder, which is sticky. */
    private static boolean isVacant(Wish wish, Site site, Path file, Path way) throws IOException {
        if (way.toString().isEmpty() || !(site.isCallers() || site.isWritable())) {
            return false;
        }
        if (Files.notExists(file, NOFOLLOW_LINKS)) {
            List<String> names = Layout.names(HostPath.of(file).toString());
            if (site.isWritable() && names.contains(".git") && !GITS_FOLDERS.contains(names.get(names.size() - 1))) {
                throw wish.refused(
                        "it is missing, and git would fail on the empty folder that would take its place",
                        "create it, or name the folder that holds it");
            }
            return true;
        }
        Path at = file;
        for (int i = 0; i < way.getNameCount() && at != null; i++, at = at.getParent()) {
            try {
                if (((int) Files.getAttribute(at, "unix:mode", NOFOLLOW_LINKS) & 01022) == 01000) {
                    return true;
                }
            } catch (NoSuchFileException e) {
                return true; // another sandbox has just removed it
            }
        }
        return false;
    }

    private boolean isPolicys(Site site) {
        return site.entry().replacesTarget()
                && policy.mounts().stream()
                        .anyMatch(mount -> mount.target().equals(site.entry().target()));
    }

    private static String nameOf(Site site) {
        return site.entry().target().isEmpty()
                ? "the root"
                : "the mount at " + site.entry().target();
    }
}
