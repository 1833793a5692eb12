package cage.archive.impl;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributeView;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.BitSet;
import java.util.EnumSet;
import java.util.Set;

/** Creates regular files, in few system calls each. */
final class NewFiles {
    private static final Set<OpenOption> NEW = Set.of(CREATE_NEW, WRITE);
    private static final ByteBuffer ZEROS = ByteBuffer.allocate(TarReader.CHUNK).asReadOnlyBuffer();

    private final Runnable progress;

    /** The modes that a file has been seen to get from its creation alone. Java cannot ask for the umask. */
    private final BitSet unmasked = new BitSet();

    NewFiles(Runnable progress) {
        this.progress = progress;
    }

    /** Fails before any data is read if the name is taken. */
    void write(Path path, int mode, Member member, TarReader data) throws IOException {
        try (FileChannel file = FileChannel.open(path, NEW, PosixFilePermissions.asFileAttribute(permissions(mode)))) {
            long[] end = {0};
            data.copyTo((offset, chunk) -> {
                if (!chunk.equals(ZEROS)) {
                    while (chunk.hasRemaining()) {
                        file.write(chunk, offset + chunk.position());
                    }
                    end[0] = offset + chunk.position();
                }
                progress.run();
            });
            if (end[0] < member.size()) {
                file.write(ByteBuffer.allocate(1), member.size() - 1);
            }
        }
        if (!unmasked.get(mode)) {
            unmasked.set(mode, ((int) Files.getAttribute(path, "unix:mode") & 07777) == mode);
            setMode(path, mode);
        }
        setTime(path, member.modified());
    }

    static void setMode(Path path, int mode) throws IOException {
        Files.setAttribute(path, "unix:mode", mode);
    }

    /** Sets the time of access too, which Java would otherwise look up. */
    static void setTime(Path path, FileTime modified) throws IOException {
        Files.getFileAttributeView(path, BasicFileAttributeView.class).setTimes(modified, modified, null);
    }

    private static Set<PosixFilePermission> permissions(int mode) {
        Set<PosixFilePermission> permissions = EnumSet.noneOf(PosixFilePermission.class);
        int bit = 0400;
        for (PosixFilePermission permission : PosixFilePermission.values()) {
            if ((mode & bit) != 0) {
                permissions.add(permission);
            }
            bit >>= 1;
        }
        return permissions;
    }
}
