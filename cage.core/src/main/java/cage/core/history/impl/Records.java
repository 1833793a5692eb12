package cage.core.history.impl;

import cage.core.host.Host;
import cage.core.system.impl.Homes;
import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The user's history folder, which has a record of each sandbox that was let go. */
public final class Records {
    /** How many records of ended sandboxes a trim leaves. */
    static final int KEPT = 1000;

    /** How many more may gather before the next. */
    private static final int SLACK = 100;

    private static final Logger LOG = LoggerFactory.getLogger(Records.class);
    private static final AtomicBoolean TRIMMED = new AtomicBoolean();

    /** How many entries of the folder the last trim found that it could not count: live records and foreign files. */
    private static volatile int uncounted;

    private final Optional<Path> folder;
    private final long uid;

    Records(Optional<Path> folder, long uid) {
        this.folder = folder;
        this.uid = uid;
    }

    /** Returns this user's. Where no folder can be had, it is empty and stays so. */
    static Records open() throws IOException {
        return new Records(Homes.ofHistory().first(), Host.current().uid());
    }

    /** Removes the oldest records if there are too many. Call it when a sandbox is let go. */
    public static void trim() {
        try {
            open().removeOldest();
        } catch (IOException e) {
            LOG.debug("Cannot trim the history", e);
        }
    }

    /** The same, once in this JVM. Callers that exit or are killed leave records, and can trim nothing afterwards. */
    public static void trimOnce() {
        if (!TRIMMED.getAndSet(true)) {
            trim();
        }
    }

    /** Returns the id of this boot, or "". */
    static String boot() {
        try {
            return Files.readString(Path.of("/proc/sys/kernel/random/boot_id")).strip();
        } catch (IOException e) {
            return "";
        }
    }

    /** Returns the record of the last sandbox that took a name, if it has one. */
    Optional<RecordFile> latest(String name) {
        return folder.flatMap(home -> RecordFile.at(home.resolve(name), uid));
    }

    List<RecordFile> all() throws IOException {
        return among(entries("*"));
    }

    /** Returns the records of a name, the superseded ones too. */
    List<RecordFile> of(String name) throws IOException {
        return among(entries(name + "{," + RecordFile.SUPERSEDED + "*}"));
    }

    /** Writes a record. That of a running sandbox gives way to the one that its init may have begun meanwhile. */
    void add(Life life, boolean latest) throws IOException {
        Path home = folder.orElseThrow(() -> new IOException("this user can write to no history folder"));
        byte[] bytes = life.inBoot(boot()).toBytes();
        if (!(latest && create(home.resolve(life.name()), bytes))
                && life.outcome().isPresent()) {
            create(home.resolve(life.name() + RecordFile.SUPERSEDED + Life.nanos(life.started())), bytes);
        }
    }

    private static boolean create(Path file, byte[] bytes) throws IOException {
        try {
            Files.createFile(file, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
        } catch (FileAlreadyExistsException e) {
            return false;
        }
        Files.write(file, bytes, StandardOpenOption.APPEND);
        return true;
    }

    void removeOldest() throws IOException {
        String[] names = folder.map(home -> home.toFile().list()).orElse(new String[0]);
        uncounted = Math.min(uncounted, Math.max(0, names.length - KEPT));
        if (names.length <= KEPT + SLACK + uncounted) {
            return;
        }
        List<RecordFile> files = all();
        files.sort(Comparator.comparing(RecordFile::touched).reversed());
        int ended = 0;
        for (RecordFile file : files) {
            try {
                if (file.isLocked()) {
                    // If it is killed unseen, it is not to count as older than all that has ended since its start.
                    Files.setLastModifiedTime(file.path(), FileTime.from(Instant.now()));
                } else if (++ended > KEPT) {
                    Files.delete(file.path());
                }
            } catch (IOException e) {
                LOG.trace("Another process was first at {}", file.path(), e);
            }
        }
        uncounted = Math.max(0, names.length - ended);
    }

    private List<Path> entries(String glob) throws IOException {
        List<Path> entries = new ArrayList<>();
        if (folder.isPresent()) {
            try (DirectoryStream<Path> stream = Files.newDirectoryStream(folder.get(), glob)) {
                stream.forEach(entries::add);
            } catch (DirectoryIteratorException e) {
                throw new IOException("list " + folder.get(), e);
            }
        }
        return entries;
    }

    private List<RecordFile> among(List<Path> entries) {
        List<RecordFile> files = new ArrayList<>();
        entries.forEach(entry -> RecordFile.at(entry, uid).ifPresent(files::add));
        return files;
    }
}
