package cage.core.system.impl;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** When some files and folders were last changed, which tells cheaply whether a tree is out of date. */
final class Stamps {
    private record Stamp(File file, long time) {}

    /** The kernel's clock for files ticks this slowly, so a second change could get the same time. */
    private static final long TICK_MILLIS = 12;

    private final List<Stamp> stamps = new ArrayList<>();

    /** Call this before reading the file, so that no change falls between the two. */
    void add(Path path) {
        File file = new File(path.toString());
        long time = file.lastModified();
        boolean settled = Math.abs(System.currentTimeMillis() - time) > TICK_MILLIS;
        stamps.add(new Stamp(file, settled ? time : -1));
    }

    boolean hold() {
        for (Stamp stamp : stamps) {
            if (stamp.file().lastModified() != stamp.time()) {
                return false;
            }
        }
        return true;
    }

    void write(DataOutput out) throws IOException {
        out.writeInt(stamps.size());
        for (Stamp stamp : stamps) {
            out.writeUTF(stamp.file().getPath());
            out.writeLong(stamp.time());
        }
    }

    static Stamps read(DataInput in) throws IOException {
        Stamps read = new Stamps();
        for (int left = in.readInt(); left > 0; left--) {
            read.stamps.add(new Stamp(new File(in.readUTF()), in.readLong()));
        }
        return read;
    }
}
