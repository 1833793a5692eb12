package cage.core.ceiling.impl;

import cage.api.Ceiling;
import cage.api.HostPath;
import cage.api.ProfileFormat;
import cage.api.Text;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.temporal.ChronoField;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A ceiling's file, which costs one stat while it does not change. Two edits within one tick of the file system's clock
 * can leave the same status, so a status is trusted only for a reading that began a tick after it was first seen. That
 * needs no agreement between this host's clock and a file server's.
 */
final class CeilingFile implements CeilingSource {
    /** No program can set the ctime, and the inode tells a file from the one that a link or a rename has replaced. */
    private static final String STATUS = "unix:fileKey,size,ctime";

    /** The kernel stamps files with a clock that moves at least every 10 ms. */
    private static final Duration FINE_TICK = Duration.ofMillis(50);

    /** Some file systems keep only seconds, and FAT only every second one. */
    private static final Duration COARSE_TICK = Duration.ofMillis(2050);

    private record Reading(Map<String, Object> status, long firstSeen, boolean trusted, Ceiling ceiling) {}

    private final HostPath name;
    private final Path file;
    private final String namedBy;
    private volatile @Nullable Reading latest;

    CeilingFile(HostPath name, String namedBy) {
        this.name = name;
        file = name.toPath();
        this.namedBy = namedBy;
    }

    @Override
    public Ceiling read(ProfileFormat format) throws IOException {
        Reading known = latest;
        return known != null && known.trusted() && known.status().equals(status())
                ? known.ceiling()
                : readAgain(format);
    }

    private synchronized Ceiling readAgain(ProfileFormat format) throws IOException {
        Reading known = latest;
        Map<String, Object> status = status();
        long now = System.nanoTime();
        long firstSeen = now;
        if (known != null && known.status().equals(status)) {
            if (known.trusted()) {
                return known.ceiling();
            }
            firstSeen = known.firstSeen();
        }
        Ceiling read = format.loadCeiling(file);
        Ceiling ceiling = known != null && wording(known.ceiling()).equals(wording(read)) ? known.ceiling() : read;
        // A link may have led to another file while it was read, and lead back later.
        boolean trusted = now - firstSeen > tick(status).toNanos() && status.equals(status());
        latest = new Reading(status, firstSeen, trusted, ceiling);
        return ceiling;
    }

    private Map<String, Object> status() throws IOException {
        try {
            return Files.readAttributes(file, STATUS);
        } catch (FileSystemException e) {
            throw new IOException(this + ": " + reason(e) + ", or correct " + namedBy, e);
        }
    }

    private static String reason(FileSystemException e) {
        if (e instanceof NoSuchFileException) {
            return "no such file; create it";
        }
        return (e instanceof AccessDeniedException ? "permission denied" : e.getReason())
                + "; let this JVM's user reach it";
    }

    private static Duration tick(Map<String, Object> status) {
        FileTime changed = (FileTime) Objects.requireNonNull(status.get("ctime"));
        return changed.toInstant().get(ChronoField.NANO_OF_SECOND) == 0 ? COARSE_TICK : FINE_TICK;
    }

    private static List<?> wording(Ceiling ceiling) {
        return ceiling.entries().stream()
                .map(entry -> List.of(entry.key(), entry.value(), entry.line()))
                .toList();
    }

    /** Returns whether both name one file, with relative paths that start at one folder. */
    boolean isSameAs(CeilingFile other) {
        try {
            return Files.isSameFile(file, other.file)
                    && Files.isSameFile(file.resolveSibling("."), other.file.resolveSibling("."));
        } catch (IOException e) {
            return false;
        }
    }

    @Override
    public String toString() {
        return "ceiling " + Text.printable(name.toString());
    }
}
