package cage.core.history.impl;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import cage.core.spi.FrameWriter;
import cage.core.spi.Peer;
import cage.core.wire.impl.Names;
import java.io.FileInputStream;
import java.io.IOException;
import java.nio.channels.FileLock;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;

/**
 * A file in the history folder that may be a record. It is called {@code NAME} until a later sandbox takes the name, and
 * {@code NAME~NUMBER} from then on.
 *
 * @param touched when its sandbox ended, or was last known to run
 */
record RecordFile(Path path, String name, boolean superseded, Instant touched) {
    /** @param locked whether an init has it open, and is yet to complete it */
    record Content(Life.Account account, boolean locked) {}

    static final String SUPERSEDED = "~";

    private static final int PRIVATE_FILE = 0100000;
    private static final int TYPE_AND_OTHERS_RIGHTS = 0170077;

    /** Returns empty unless it is a plain file with a record's name that is the user's alone. */
    static Optional<RecordFile> at(Path path, long uid) {
        String[] parts = path.getFileName().toString().split(SUPERSEDED, 2);
        try {
            Map<String, Object> status = Files.readAttributes(path, "unix:uid,mode,lastModifiedTime", NOFOLLOW_LINKS);
            if (Names.isValid(parts[0])
                    && (parts.length == 1 || parts[1].matches("[0-9]+"))
                    && Integer.valueOf((int) uid).equals(status.get("uid"))
                    && status.get("mode") instanceof Integer mode
                    && (mode & TYPE_AND_OTHERS_RIGHTS) == PRIVATE_FILE
                    && status.get("lastModifiedTime") instanceof FileTime time) {
                return Optional.of(new RecordFile(path, parts[0], parts.length > 1, time.toInstant()));
            }
        } catch (IOException e) {
            // There is none, or it has just been renamed or removed.
        }
        return Optional.empty();
    }

    /** Returns empty if it is no record. */
    Optional<Content> read() throws IOException {
        try (FileInputStream in = new FileInputStream(path.toFile())) {
            if (in.available() == 0) {
                return Optional.empty();
            }
            // The lock first: once that is gone, so is the writer.
            boolean locked = isLocked(in);
            byte[] bytes = in.readNBytes(Peer.LONGEST_REPLY);
            return Life.read(name, bytes).map(account -> new Content(account, locked));
        }
    }

    boolean isLocked() throws IOException {
        try (FileInputStream in = new FileInputStream(path.toFile())) {
            return in.available() > 0 && isLocked(in);
        }
    }

    /** Adds a fate. */
    void complete(Life life) throws IOException {
        Files.write(path, life.putFate(new FrameWriter()).toBytes(), StandardOpenOption.APPEND, NOFOLLOW_LINKS);
    }

    /** Java can ask only by taking a lock, so never ask of an empty file: its init is about to lock it. */
    private static synchronized boolean isLocked(FileInputStream in) throws IOException {
        try (FileLock lock = in.getChannel().tryLock(0, Long.MAX_VALUE, true)) {
            return lock == null;
        } catch (OverlappingFileLockException e) {
            return true; // Another copy of cage in this JVM is asking too.
        }
    }
}
