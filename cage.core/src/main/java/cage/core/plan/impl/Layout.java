package cage.core.plan.impl;

import cage.api.HostPath;
import cage.core.wire.impl.Protocol;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Where the entries of a mount table will lie, and where a path then leads, as the host has its files now. */
final class Layout {
    static final Path ROOT = Path.of("/");

    private static final int MOST_LINKS = 40;

    /**
     * An entry in its place.
     *
     * @param place its target, without links
     * @param source what it shows of the host, without links
     */
    record Site(MountEntry entry, Path place, @Nullable Path source) {
        boolean isCallers() {
            return entry.has(Protocol.ENTRY_CALLERS);
        }

        boolean isWritable() {
            return (isCallers() || entry.isLayerOfRoot()) && !entry.has(Protocol.ENTRY_READ_ONLY);
        }

        Optional<Path> onHost(Path inside) {
            return Optional.ofNullable(source).map(top -> top.resolve(place.relativize(inside)));
        }
    }

    /**
     * A link that a walk has followed.
     *
     * @param rest the names that were still to come
     */
    record Link(Path path, String content, List<String> rest) {}

    /** The links that a path passes, and its end, which may be missing. */
    record Trail(List<Link> links, Path end) {}

    private final List<Site> sites = new ArrayList<>();

    Layout(List<MountEntry> table) throws IOException {
        for (MountEntry entry : table) {
            HostPath host = entry.has(Protocol.ENTRY_DEVICE) ? null : entry.host();
            Path source = host == null ? null : real(host.toPath());
            // A folder is mounted where a link leads, and anything else on the link itself.
            boolean folder = source != null ? Files.isDirectory(source) : entry.kind() == Protocol.MOUNT_TMPFS;
            sites.add(new Site(entry, walk(ROOT, names(entry.target()), folder).end(), source));
        }
    }

    /** Returns the host's own. */
    static Layout ofHost() throws IOException {
        return new Layout(List.of(MountEntry.bind(HostPath.of("/"), "", 0)));
    }

    /** Returns them in the order of the table, in which a later one hides an earlier one. */
    List<Site> sites() {
        return sites;
    }

    /** Returns the site that a path without links lies in. */
    Optional<Site> siteOf(Path inside) {
        return sites.stream()
                .filter(site -> site.entry().replacesTarget() && inside.startsWith(site.place()))
                .reduce((outer, inner) -> inner);
    }

    Optional<Path> onHost(Path inside) {
        return siteOf(inside).flatMap(site -> site.onHost(inside));
    }

    /** Follows names from a folder that has no links in its path. */
    Trail follow(Path folder, List<String> names) throws IOException {
        return walk(folder, names, true);
    }

    static List<String> names(String path) {
        List<String> names = new ArrayList<>(List.of(path.split("/", -1)));
        names.removeIf(name -> name.isEmpty() || name.equals("."));
        return names;
    }

    /** Returns a path as the plan can carry it. */
    static String text(Path path) throws IOException {
        HostPath name = HostPath.of(path);
        if (!name.equals(HostPath.of(name.toString()))) {
            throw new FileSystemException(name.toString(), null, "the name is not UTF-8");
        }
        return name.toString();
    }

    private Trail walk(Path folder, List<String> names, boolean followLast) throws IOException {
        List<Link> links = new ArrayList<>();
        Deque<String> rest = new ArrayDeque<>(names);
        Path at = folder;
        while (!rest.isEmpty()) {
            String name = rest.pop();
            Path next = name.equals("..")
                    ? at.resolve(name).normalize()
                    : at.resolve(ROOT.relativize(HostPath.of("/" + name).toPath()));
            String content = followLast || !rest.isEmpty() ? linkAt(next) : null;
            if (content == null) {
                at = next;
                continue;
            }
            if (links.size() == MOST_LINKS) {
                throw new FileSystemException(HostPath.of(next).toString(), null, "too many levels of links");
            }
            links.add(new Link(next, content, List.copyOf(rest)));
            List<String> way = names(content);
            for (int i = way.size() - 1; i >= 0; i--) {
                rest.push(way.get(i));
            }
            at = content.startsWith("/") ? ROOT : at;
        }
        return new Trail(links, at);
    }

    private @Nullable String linkAt(Path inside) throws IOException {
        Site site = siteOf(inside).orElse(null);
        if (site != null && site.place().equals(inside)) {
            return site.entry().kind() == Protocol.MOUNT_SYMLINK ? site.entry().text() : null;
        }
        Path file = onHost(inside).orElse(null);
        return file != null && Files.isSymbolicLink(file) ? text(Files.readSymbolicLink(file)) : null;
    }

    private static Path real(Path source) {
        try {
            return source.toRealPath();
        } catch (IOException e) {
            return source; // the init reports it, or leaves it out
        }
    }
}
