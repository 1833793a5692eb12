package cage.archive.cache;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributeView;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;

/**
 * The folder of one root in a cache. It appears and vanishes by a rename, so readers need no lock.
 *
 * <pre>
 * root      the root
 * root.use  a sandbox's init holds a shared lock on it; the root is removed only under the exclusive one
 * info      what the cache knows of it; the time of this file is its last use
 * whole     made first and never used, so a cleaner that deletes files by age takes it before any of the root
 * </pre>
 *
 * @param path its name is a SHA-256, and then the version of the cache's format
 */
public record CacheEntry(Path path) {
    private static final int DIGEST_CHARS = 64;
    private static final String USE = "root.use";
    private static final String WHOLE = "whole";

    /** Returns the entries in a folder, of any version and in any state. */
    public static List<CacheEntry> in(Path folder) throws IOException {
        List<CacheEntry> entries = new ArrayList<>();
        try (DirectoryStream<Path> found =
                Files.newDirectoryStream(folder, "[0-9a-f]".repeat(DIGEST_CHARS) + "{,-v*}")) {
            found.forEach(path -> entries.add(new CacheEntry(path)));
        }
        return entries;
    }

    /** Returns the name of its folder. */
    public String name() {
        return String.valueOf(path.getFileName());
    }

    /** Returns the hexadecimal digits in its name. */
    public String digest() {
        return name().substring(0, DIGEST_CHARS);
    }

    /** Returns the root. */
    public Path root() {
        return path.resolve("root");
    }

    /** Returns the file that describes it. */
    public Path info() {
        return path.resolve("info");
    }

    /** Makes an empty root and its markers. */
    public void begin() throws IOException {
        Files.createFile(Files.createDirectories(path).resolve(WHOLE));
        Files.createFile(path.resolve(USE));
        Files.createDirectory(root());
    }

    /** Returns whether it can be served, and if so notes that it was. */
    public boolean use() {
        if (!(Files.exists(path.resolve(WHOLE))
                && Files.exists(info())
                && Files.exists(path.resolve(USE))
                && Files.exists(root()))) {
            return false;
        }
        touch();
        return true;
    }

    /** Notes that it was served. */
    public void touch() {
        FileTime now = FileTime.from(Instant.now());
        try {
            Files.getFileAttributeView(info(), BasicFileAttributeView.class).setTimes(now, now, null);
        } catch (IOException e) {
            // A cache that was filled while an image was built may be read-only now, and still serves.
        }
    }

    /**
     * Moves it away to be deleted, unless a sandbox uses it. The caller holds the cache's lock, since a second thread
     * that closed the file would free this one's lock on it.
     */
    public boolean retire(Path trash) throws IOException {
        try (FileChannel use = FileChannel.open(path.resolve(USE), WRITE)) {
            if (use.tryLock() == null) {
                return false;
            }
            // From here on the entry is not served, and an init that has opened the file finds it gone.
            Files.delete(path.resolve(USE));
        } catch (NoSuchFileException e) {
            // No sandbox can start on it.
        }
        Files.move(path, trash, ATOMIC_MOVE);
        return true;
    }

    /**
     * Frees its name after someone has deleted a part of it. If it cannot {@link #retire}, it gets a name that is listed
     * but not served. A mount follows a rename, so the sandbox keeps the rest.
     */
    public void vacate(Path trash) throws IOException {
        if (Files.exists(path) && !retire(trash)) {
            Files.move(path, path.resolveSibling(name() + "-" + UUID.randomUUID()), ATOMIC_MOVE);
        }
    }
}
