package cage.archive.cache;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Clock;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;

/**
 * Stands for one state of a file, without reading it.
 *
 * @param text can serve as a file's name
 * @param isSettled whether any other content would have another text
 */
public record FileStamp(String text, boolean isSettled) {
    /** File times are this coarse at worst, so a file that is younger could change again and keep its stamp. */
    private static final Duration TIME_GRAIN = Duration.ofSeconds(2);

    /** Looks at a file, which must be a regular one. */
    public static FileStamp of(Path file, Clock clock) throws IOException {
        Map<String, Object> status = Files.readAttributes(file, "unix:isRegularFile,dev,ino,size,ctime");
        if (!Boolean.TRUE.equals(status.get("isRegularFile"))) {
            throw new IOException("it is not a regular file; save the archive to a file first");
        }
        return of(status, clock);
    }

    /** Looks at a folder, whose stamp follows its mode, its owner and the names in it. */
    public static FileStamp ofFolder(Path folder, Clock clock) throws IOException {
        return of(Files.readAttributes(folder, "unix:dev,ino,size,ctime"), clock);
    }

    /** Returns whether a path still leads to this state. If not, what was read there meanwhile may be another file's. */
    public boolean stillFits(Path file) {
        try {
            return of(file, Clock.systemUTC()).text.equals(text);
        } catch (IOException e) {
            return false;
        }
    }

    private static FileStamp of(Map<String, Object> status, Clock clock) {
        // Every write moves the change time, and no call sets it back.
        FileTime changed = (FileTime) Objects.requireNonNull(status.get("ctime"));
        return new FileStamp(
                status.get("dev") + "_" + status.get("ino") + "_" + status.get("size") + "_" + changed.to(NANOSECONDS),
                changed.toInstant().plus(TIME_GRAIN).isBefore(clock.instant()));
    }
}
