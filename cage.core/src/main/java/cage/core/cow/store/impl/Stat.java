package cage.core.cow.store.impl;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermission;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.EnumSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What {@code lstat} says of a path, but for the device, whose number can change with a reboot. */
public record Stat(
        int mode, int owner, int group, int links, long inode, long size, Instant modified, Instant changed) {
    public static final int OWNER_READ = 0400;
    public static final int OWNER_WRITE = 0200;
    public static final int OWNER_EXECUTE = 0100;
    public static final int OWNER_ALL = 0700;

    private static final int TYPE = 0170000;
    private static final int CHARACTER_DEVICE = 0020000;
    private static final int FOLDER = 0040000;
    private static final int FILE = 0100000;
    private static final int LINK = 0120000;

    public static Stat of(Path path) throws IOException {
        Map<String, Object> all =
                Files.readAttributes(path, "unix:mode,uid,gid,nlink,ino,size,lastModifiedTime,ctime", NOFOLLOW_LINKS);
        return new Stat(
                (int) field(all, "mode"),
                (int) field(all, "uid"),
                (int) field(all, "gid"),
                (int) field(all, "nlink"),
                (long) field(all, "ino"),
                (long) field(all, "size"),
                ((FileTime) field(all, "lastModifiedTime")).toInstant(),
                ((FileTime) field(all, "ctime")).toInstant());
    }

    /** Returns null if the path does not exist. */
    public static @Nullable Stat find(Path path) throws IOException {
        try {
            return of(path);
        } catch (NoSuchFileException absent) {
            return null;
        }
    }

    /** Reads what {@link #toWord} wrote. */
    public static Stat parse(String word) {
        String[] fields = word.split(",", -1);
        return new Stat(
                Integer.parseInt(fields[0], 8),
                Integer.parseInt(fields[1]),
                Integer.parseInt(fields[2]),
                Integer.parseInt(fields[3]),
                Long.parseLong(fields[4]),
                Long.parseLong(fields[5]),
                Instant.parse(fields[6]),
                Instant.parse(fields[7]));
    }

    /** Returns {@code MODE,OWNER,GROUP,LINKS,INODE,SIZE,MODIFIED,CHANGED}. */
    public String toWord() {
        return Integer.toOctalString(mode) + "," + owner + "," + group + "," + links + "," + inode + "," + size + ","
                + modified + "," + changed;
    }

    public static void chmod(Path path, int permissions) throws IOException {
        Files.setAttribute(path, "unix:mode", permissions);
    }

    public static Set<PosixFilePermission> toSet(int permissions) {
        Set<PosixFilePermission> set = EnumSet.noneOf(PosixFilePermission.class);
        int bit = OWNER_READ;
        for (PosixFilePermission permission : PosixFilePermission.values()) {
            if ((permissions & bit) != 0) {
                set.add(permission);
            }
            bit >>= 1;
        }
        return set;
    }

    public boolean isFolder() {
        return (mode & TYPE) == FOLDER;
    }

    public boolean isFile() {
        return (mode & TYPE) == FILE;
    }

    public boolean isLink() {
        return (mode & TYPE) == LINK;
    }

    /** No program can make any other device. */
    public boolean isWhiteout() {
        return (mode & TYPE) == CHARACTER_DEVICE;
    }

    public boolean hasTypeOf(Stat other) {
        return (mode & TYPE) == (other.mode & TYPE);
    }

    /** The nine bits for reading, writing and executing: never setuid, setgid or sticky. */
    public int permissions() {
        return mode & 0777;
    }

    /** All that {@code chmod} sets. */
    public int access() {
        return mode & 07777;
    }

    /** The setuid, setgid and sticky bits. */
    int specialBits() {
        return mode & 07000;
    }

    public boolean allows(int bits) {
        return (mode & bits) == bits;
    }

    public boolean isSameInode(Stat other) {
        return inode == other.inode && hasTypeOf(other);
    }

    /** Goes by the inode's change time, which no program can set. */
    public boolean changedAfter(Instant moment) {
        // A file system that keeps whole seconds may have rounded a later time down.
        boolean rounded = changed.truncatedTo(ChronoUnit.SECONDS).equals(changed);
        return (rounded ? changed.plusSeconds(1) : changed).isAfter(moment);
    }

    private static Object field(Map<String, Object> attributes, String name) {
        return Objects.requireNonNull(attributes.get(name), name);
    }
}
