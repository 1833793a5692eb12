package cage.core.system.impl;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.List;

/** When some files and folders, or their rights, last changed, which tells cheaply whether a tree is out of date. */
final class Stamps {
    private record Stamp(Path path, long time) {}

    /** The kernel's clock for files ticks this slowly, so a second change could get the same time. */
    private static final long TICK_MILLIS = 12;

    private final List<Stamp> stamps = new ArrayList<>();

    /** Call this before reading the file, so that no change falls between the two. */
    void add(Path path) {
        long time = changed(path);
        boolean settled = Math.abs(System.currentTimeMillis() - time) > TICK_MILLIS;
        stamps.add(new Stamp(path, settled ? time : -1));
    }

    boolean hold() {
        for (Stamp stamp : stamps) {
            if (changed(stamp.path()) != stamp.time()) {
                return false;
            }
        }
        return true;
    }

    /** Only a URI keeps the bytes of a name whatever the locale. It is slow to read, so a plain name stays as it is. */
    void write(DataOutput out) throws IOException {
        out.writeInt(stamps.size());
        for (Stamp stamp : stamps) {
            String text = stamp.path().toString();
            out.writeUTF(
                    text.chars().allMatch(c -> c < 0x80)
                            ? text
                            : stamp.path().toUri().toString());
            out.writeLong(stamp.time());
        }
    }

    static Stamps read(DataInput in) throws IOException {
        Stamps read = new Stamps();
        for (int left = in.readInt(); left > 0; left--) {
            String text = in.readUTF();
            read.stamps.add(new Stamp(text.startsWith("/") ? Path.of(text) : Path.of(URI.create(text)), in.readLong()));
        }
        return read;
    }

    private static long changed(Path path) {
        try {
            return ((FileTime) Files.getAttribute(path, "unix:ctime")).toMillis();
        } catch (IOException e) {
            return 0; // it is gone or closed
        }
    }
}
