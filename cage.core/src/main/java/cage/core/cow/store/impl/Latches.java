package cage.core.cow.store.impl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Opens what a program has shut to its owner, who is also the caller, and shuts it again. The file of notes lets
 * another JVM do that: it has a line {@code PATH INODE MODE OPENED} for each.
 */
public final class Latches {
    private static final Logger LOG = LoggerFactory.getLogger(Latches.class);

    private record Latch(long inode, int mode, int opened) {}

    private final Supplier<Path> top;
    private final @Nullable String notes;
    private final NavigableMap<Path, Latch> latches = new TreeMap<>();

    /** By inode, what the program left. */
    private final Map<Long, Stat> originals = new HashMap<>();

    /** Creates them for a tree. The notes, if any are to be taken, are a file of that name beside it. */
    public Latches(Supplier<Path> top, @Nullable String notes) {
        this.top = top;
        this.notes = notes;
    }

    /** Gives the owner of a file or folder some rights, and describes it as the program left it. */
    public Stat open(Path path, Stat stat, int rights) throws IOException {
        Path whole = top.get().resolve(path);
        if (!stat.allows(rights) && !isOpenAnyway(whole, rights)) {
            Stat original = originals.computeIfAbsent(stat.inode(), inode -> stat);
            int opened = stat.access() | rights;
            remember(path, new Latch(stat.inode(), original.access(), opened));
            Stat.chmod(whole, opened);
        }
        return originals.getOrDefault(stat.inode(), stat);
    }

    /** Has {@link #shut} leave a path with this mode. */
    public void leave(Path path, int mode) throws IOException {
        Stat stat = Stat.of(top.get().resolve(path));
        remember(path, new Latch(stat.inode(), mode, stat.access()));
    }

    /** Says that a path and all beneath it are gone, so that their inodes can come back as something else. */
    public void forget(Path path) {
        Latch own = latches.remove(path);
        if (own != null) {
            originals.remove(own.inode());
        }
        Iterator<Map.Entry<Path, Latch>> beneath =
                Folders.beneath(latches, path).entrySet().iterator();
        while (beneath.hasNext()) {
            originals.remove(beneath.next().getValue().inode());
            beneath.remove();
        }
    }

    /** Shuts what this or another JVM has opened, deepest first, unless a program has changed it since. */
    public void shut() throws IOException {
        Path file = notes == null ? null : top.get().resolveSibling(notes);
        NavigableMap<Path, Latch> all = file == null ? new TreeMap<>() : read(file);
        all.putAll(latches);
        for (Map.Entry<Path, Latch> entry : all.descendingMap().entrySet()) {
            Latch latch = entry.getValue();
            Stat now = findIfOpen(entry.getKey());
            if (now != null && !now.isLink() && now.inode() == latch.inode() && now.access() == latch.opened()) {
                Stat.chmod(top.get().resolve(entry.getKey()), latch.mode());
            }
        }
        latches.clear();
        originals.clear();
        if (file != null) {
            Files.deleteIfExists(file);
        }
    }

    private @Nullable Stat findIfOpen(Path path) throws IOException {
        try {
            return Folders.findBeneath(top.get(), path);
        } catch (AccessDeniedException shutBefore) {
            return null;
        }
    }

    /** A full disk must not keep anyone from reading. */
    private void remember(Path path, Latch latch) {
        latches.put(path, latch);
        if (notes != null) {
            String line = String.format(
                    "%s %d %o %o .\n", StoredPaths.write(path), latch.inode(), latch.mode(), latch.opened());
            try {
                Files.writeString(top.get().resolveSibling(notes), line, CREATE, APPEND);
            } catch (IOException e) {
                LOG.debug("cannot note the mode of a file in {}", top.get(), e);
            }
        }
    }

    private static NavigableMap<Path, Latch> read(Path file) throws IOException {
        NavigableMap<Path, Latch> noted = new TreeMap<>();
        for (String line : Files.exists(file) ? Files.readAllLines(file, ISO_8859_1) : List.<String>of()) {
            if (line.matches("/\\S* -?\\d+ [0-7]+ [0-7]+ \\.")) {
                String[] words = line.split(" ", -1);
                noted.put(
                        StoredPaths.relative(words[0]),
                        new Latch(
                                Long.parseLong(words[1]),
                                Integer.parseInt(words[2], 8),
                                Integer.parseInt(words[3], 8)));
            }
        }
        return noted;
    }

    /** As it is to root. */
    private static boolean isOpenAnyway(Path path, int rights) {
        return Files.isReadable(path)
                && ((rights & Stat.OWNER_WRITE) == 0 || Files.isWritable(path))
                && ((rights & Stat.OWNER_EXECUTE) == 0 || Files.isExecutable(path));
    }
}
