package cage.archive.impl;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Applies the members of one layer to the tree of the layers below, as the OCI image specification's layer.md has it.
 *
 * <p>A name has no {@code ..}, and {@link Ways} turns the way to it into real folders inside the root. A whiteout hides
 * only what is lower, wherever in the layer it comes, so the layer's own paths are remembered.
 */
final class LayerWriter {
    /** A way and the real folder that it led to. Most entries share it with the one before. */
    private record Place(List<String> way, Path folder, long removals) {}

    private static final String WHITEOUT = ".wh.";
    private static final String OPAQUE = ".wh..wh..opq";

    /** Where aufs kept files with several names. The hard links of a layer made on it lead there. */
    private static final String AUFS_LINKS = ".wh..wh.plnk";

    private final RootTree tree;
    private final Ways ways;

    /** What this layer wrote, and the folders above that. */
    private final PathSet own = new PathSet();

    /** Folders that hold nothing lower any more. Each is listed once, however many whiteouts name it. */
    private final PathSet cleared = new PathSet();

    private @Nullable Place last;

    LayerWriter(RootTree tree, Ways ways) {
        this.tree = tree;
        this.ways = ways;
        own.add(tree.root());
    }

    void add(Member member, TarReader data) throws IOException {
        List<String> steps = member.name().steps();
        if (steps.isEmpty()) {
            tree.add(tree.root(), member, data, tree.root());
            return;
        }
        List<String> way = steps.subList(0, steps.size() - 1);
        String name = steps.get(steps.size() - 1);
        if (isBeneathWhiteout(way)) {
            return;
        }
        if (name.startsWith(WHITEOUT)) {
            whiteOut(member.name(), way, name);
        } else {
            Path path = folderAt(member.name(), way).resolve(RawName.toPath(name));
            Path target = member.kind() == Member.Kind.HARD_LINK ? targetOf(member) : path;
            try {
                tree.add(path, member, data, target);
            } catch (RootTree.FolderInTheWay e) {
                tree.remove(path);
                tree.add(path, member, data, target);
            }
            own.add(path);
        }
    }

    void finish() throws IOException {
        Path aufsLinks = tree.root().resolve(AUFS_LINKS);
        if (Files.exists(aufsLinks, NOFOLLOW_LINKS)) {
            tree.remove(aufsLinks);
        }
    }

    private static boolean isBeneathWhiteout(List<String> way) {
        for (String step : way) {
            if (step.startsWith(WHITEOUT)) {
                return !way.equals(List.of(AUFS_LINKS));
            }
        }
        return false;
    }

    /** Returns the real folder at the end of a way, and makes what is missing of it. */
    private Path folderAt(RawName name, List<String> way) throws IOException {
        if (last != null && last.removals() == tree.removals() && last.way().equals(way)) {
            return last.folder();
        }
        Ways.End end = ways.follow(name, way, tree::isKnownFolder);
        if (!end.links().isEmpty()) {
            checkLength(name, end.path());
        }
        Path folder = end.reached();
        for (Path step : end.rest()) {
            folder = folder.resolve(step);
            if (Files.exists(folder, NOFOLLOW_LINKS)) {
                throw new IOException(name + " lies beneath a file");
            }
            tree.addMissingFolder(folder);
        }
        for (Path above = folder; own.add(above); ) {
            above = RootTree.parentOf(above);
        }
        last = new Place(way, folder, tree.removals());
        return folder;
    }

    /** Links must not make a tree deeper than names can. */
    private void checkLength(RawName name, Path folder) throws IOException {
        Path inside = tree.root().relativize(folder);
        if (inside.getNameCount() >= RawName.MAX_DEPTH
                || RawName.of(inside).bytes().length() > RawName.MAX_BYTES) {
            throw new IOException(name + " lies beneath links that lead more than " + RawName.MAX_DEPTH + " folders or "
                    + RawName.MAX_BYTES + " bytes deep");
        }
    }

    private Path targetOf(Member link) throws IOException {
        List<String> steps = link.link().steps();
        if (!steps.isEmpty()) {
            Ways.End end = ways.follow(link.link(), steps.subList(0, steps.size() - 1), tree::isKnownFolder);
            if (end.rest().isEmpty()) {
                return end.reached().resolve(RawName.toPath(steps.get(steps.size() - 1)));
            }
        }
        throw RootTree.noTarget(link);
    }

    private void whiteOut(RawName whiteout, List<String> way, String name) throws IOException {
        String hidden = name.substring(WHITEOUT.length());
        if (hidden.isEmpty() || hidden.equals(".") || hidden.equals("..")) {
            throw new IOException(whiteout + " is a whiteout that names no file");
        }
        Ways.End end = ways.follow(whiteout, way, tree::isKnownFolder);
        // A link of this layer has replaced the folder that the whiteout was meant for.
        if (!end.rest().isEmpty() || end.links().stream().anyMatch(own::contains)) {
            return;
        }
        if (name.equals(OPAQUE)) {
            hideLowerIn(end.reached());
        } else {
            Path path = end.reached().resolve(RawName.toPath(hidden));
            if (Files.exists(path, NOFOLLOW_LINKS)) {
                hideLower(path);
            }
        }
    }

    private void hideLower(Path path) throws IOException {
        if (!own.contains(path)) {
            tree.remove(path);
        } else if (Files.isDirectory(path, NOFOLLOW_LINKS)) {
            hideLowerIn(path);
        }
    }

    private void hideLowerIn(Path folder) throws IOException {
        if (cleared.add(folder)) {
            RootTree.forEachIn(folder, this::hideLower);
        }
    }
}
