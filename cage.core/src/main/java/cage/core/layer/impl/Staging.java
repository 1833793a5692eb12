package cage.core.layer.impl;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import cage.api.OutputFiles;
import cage.api.SandboxException;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.AtomicMoveNotSupportedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;

/**
 * A private folder in which a layer's new files are written whole, one rename away from their places. It is beside the
 * layer if that is on the same mount as the host's folder, and otherwise hidden in that folder.
 *
 * <p>Copying leaves behind what a program should not hand to the host: setuid bits, ACLs and other attributes. It keeps
 * holes and hard links, so the copy takes no more room than the layer.
 */
final class Staging implements Closeable {
    private static final String NAME = "staging";
    private static final int BLOCK = 4096;
    private static final byte[] ZEROS = new byte[BLOCK];

    private final Layer layer;
    private final Path folder;
    private final Map<Long, Path> copies = new HashMap<>();
    private final byte[] buffer = new byte[32 * BLOCK];
    private long room;
    private int count;

    Staging(Layer layer) throws IOException {
        this.layer = layer;
        Path beside = layer.folder().resolve(NAME);
        room = Files.getFileStore(layer.source()).getUsableSpace();
        close();
        if (canRename(beside, layer.source())) {
            folder = beside;
        } else {
            folder = layer.source().resolve(".cage-" + UUID.randomUUID());
            // The link leads the removal of a crashed JVM's layer to this folder too.
            Files.createSymbolicLink(beside, folder);
        }
        Files.createDirectory(folder, LayerHome.PRIVATE);
    }

    /** Removes the staging folder of the layer in {@code layerFolder}, wherever it is. */
    static void removeLeftover(Path layerFolder) throws IOException {
        Path beside = layerFolder.resolve(NAME);
        if (Files.isSymbolicLink(beside)) {
            OutputFiles.delete(Files.readSymbolicLink(beside));
        }
        OutputFiles.delete(beside);
    }

    /** Builds what an edit creates, and returns where it waits. A folder is empty and still private. */
    Path add(Edit edit) throws IOException {
        Stat after = Objects.requireNonNull(edit.after());
        Path staged = folder.resolve(Integer.toString(count++));
        if (after.isFolder()) {
            return Files.createDirectory(staged, LayerHome.PRIVATE);
        }
        if (after.isLink()) {
            return Files.createSymbolicLink(staged, Files.readSymbolicLink(edit.inLayer()));
        }
        Path twin = copies.putIfAbsent(after.inode(), staged);
        if (twin != null) {
            return Files.createLink(staged, twin);
        }
        // Holes count, although they stay holes: reading them takes time, and a program gets terabytes of them free.
        room -= after.size();
        if (room < 0) {
            throw new SandboxException(
                    edit.name() + " of " + after.size() + " bytes does not fit on the disk of " + layer.source());
        }
        try (InputStream in = Files.newInputStream(edit.inLayer(), NOFOLLOW_LINKS);
                FileChannel out = FileChannel.open(staged, CREATE_NEW, WRITE)) {
            copy(in, out, after.size());
        }
        Files.setLastModifiedTime(staged, FileTime.from(after.modified()));
        Stat.chmod(staged, after.permissions());
        return staged;
    }

    @Override
    public void close() throws IOException {
        removeLeftover(layer.folder());
    }

    private void copy(InputStream in, FileChannel out, long size) throws IOException {
        long offset = 0;
        for (int length; (length = in.readNBytes(buffer, 0, buffer.length)) > 0; offset += length) {
            Failures.checkInterrupt();
            int unwritten = 0;
            // The last block of the file is always written, which sets the size.
            for (int at = 0; at + BLOCK <= length && offset + at + BLOCK < size; at += BLOCK) {
                if (Arrays.equals(buffer, at, at + BLOCK, ZEROS, 0, BLOCK)) {
                    write(out, offset, unwritten, at);
                    unwritten = at + BLOCK;
                }
            }
            write(out, offset, unwritten, length);
        }
    }

    private void write(FileChannel out, long offset, int from, int to) throws IOException {
        for (int at = from; at < to; ) {
            at += out.write(ByteBuffer.wrap(buffer, at, to - at), offset + at);
        }
    }

    /** The kernel refuses a rename between mounts before it looks for the file, so an absent one is a harmless probe. */
    private static boolean canRename(Path absent, Path folder) throws IOException {
        try {
            Files.move(absent, folder.resolve(UUID.randomUUID().toString()), StandardCopyOption.ATOMIC_MOVE);
            throw new IOException(absent + " should not exist");
        } catch (AtomicMoveNotSupportedException otherMount) {
            return false;
        } catch (NoSuchFileException sameMount) {
            return true;
        }
    }
}
