package cage.core.cow.impl;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import cage.core.cow.store.impl.Disk;
import cage.core.cow.store.impl.Layer;
import cage.core.cow.store.impl.Slice;
import cage.core.cow.store.impl.Stat;
import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Instant;
import java.util.HexFormat;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The index of a repository at the top of a layer's folder, as it was at the start. Merely reading a repository, as
 * {@code git status} does, can rewrite the index with fresh times. That is no change if its entries stay the same.
 *
 * <p>Git replaces the file by a rename, so holding it open preserves it at no cost. If the program has written one too,
 * a digest of its entries is stored beside the layer. A workspace's programs may write one at any later time, so it gets a
 * copy, which takes a tenth of the time.
 */
final class GitIndex implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(GitIndex.class);
    private static final Path PATH = Path.of(".git/index");
    private static final String STORED = "git-index";

    private static final int SIGNATURE = 0x44495243;
    private static final int HASH_BYTES = 20;
    private static final int EXTENDED = 0x4000;
    private static final int NAME_LENGTH = 0xfff;

    private final Layer layer;
    private final Stat held;
    private final FileChannel atStart;

    private GitIndex(Layer layer, Stat held, FileChannel atStart) {
        this.layer = layer;
        this.held = held;
        this.atStart = atStart;
    }

    /** Empty if there is none, it is stored already, or the host has changed it since the start. */
    static Optional<GitIndex> hold(Layer layer, Instant start) throws IOException {
        Path file = layer.source().resolve(PATH);
        if (!isReadableFile(file) || isStored(layer)) {
            return Optional.empty();
        }
        Stat stat = Stat.of(file);
        return stat.changed().isAfter(start)
                ? Optional.empty()
                : Optional.of(new GitIndex(layer, stat, FileChannel.open(file, NOFOLLOW_LINKS)));
    }

    /**
     * Says that an edit was applied or discarded, after which the index at the start means nothing.
     *
     * @param own whether the host's index now has nothing that any checkpoint's programs had not seen
     */
    static void settle(Edit edit, boolean own) throws IOException {
        if (edit.path().equals(PATH)) {
            Files.deleteIfExists(edit.layer().folder().resolve(STORED));
            Files.deleteIfExists(copyOf(edit.layer()));
            if (own) {
                hold(edit.layer(), Instant.MAX).ifPresent(GitIndex::storeForLater);
            }
        }
    }

    /** Whether a file, on either side of an edit, is the index and has the entries that it had at the start. */
    static boolean isOnlyRefreshed(Edit edit, Path file) throws IOException {
        if (!edit.path().equals(PATH) || !isStored(edit.layer()) || !isReadableFile(file)) {
            return false;
        }
        try (InputStream in = Slice.of(edit.layer().patiently(() -> FileChannel.open(file, NOFOLLOW_LINKS)))) {
            Optional<String> digest = digest(in);
            return digest.isPresent() && digest.equals(storedDigest(edit.layer()));
        }
    }

    /** Call it once. */
    void store() throws IOException {
        if (!Files.exists(layer.upper().resolve(PATH)) || wasOverwritten()) {
            return;
        }
        Optional<String> digest = digest(Slice.of(atStart));
        if (digest.isPresent()) {
            Disk.replace(layer.folder().resolve(STORED), out -> out.write(digest.get()));
        }
    }

    /**
     * Stores it for a workspace, and closes it. Without a whole copy an index that was only refreshed is a conflict, which
     * loses nothing, so it is not synced.
     */
    void storeForLater() {
        Path next = copyOf(layer)
                .resolveSibling(Long.toHexString(ThreadLocalRandom.current().nextLong()) + ".new");
        try (this) {
            try (FileChannel out = FileChannel.open(next, CREATE_NEW, WRITE)) {
                atStart.transferTo(0, held.size(), out);
            }
            if (!wasOverwritten() && !isStored(layer)) {
                Files.move(next, copyOf(layer), ATOMIC_MOVE);
            }
        } catch (IOException e) {
            LOG.debug("cannot store a copy of an index in {}", layer.folder(), e);
        } finally {
            var unused = next.toFile().delete();
        }
    }

    @Override
    public void close() {
        try {
            atStart.close();
        } catch (IOException onlyRead) {
            // The descriptor is free all the same.
        }
    }

    /** It lies outside the layer's folder, whose size is the sandbox's. */
    private static Path copyOf(Layer layer) {
        return layer.folder().resolveSibling(STORED + "-" + layer.number());
    }

    private static boolean isStored(Layer layer) {
        return Files.exists(layer.folder().resolve(STORED)) || Files.exists(copyOf(layer));
    }

    private static Optional<String> storedDigest(Layer layer) throws IOException {
        if (Files.notExists(copyOf(layer))) {
            return Optional.of(Files.readString(layer.folder().resolve(STORED)));
        }
        try (InputStream in = Files.newInputStream(copyOf(layer))) {
            return digest(in);
        }
    }

    /** Other programs, such as {@code cp}, write into the very file that is held. */
    private boolean wasOverwritten() throws IOException {
        Path file = layer.source().resolve(PATH);
        Stat now = isReadableFile(file) ? Stat.of(file) : held;
        return now.isSameInode(held) && !now.equals(held);
    }

    private static boolean isReadableFile(Path file) {
        return Files.isRegularFile(file, NOFOLLOW_LINKS) && Files.isReadable(file);
    }

    /** Covers each entry's mode, object, flags and name. Empty unless it is a whole index with SHA-1 names. */
    private static Optional<String> digest(InputStream content) throws IOException {
        DataInputStream in = new DataInputStream(new BufferedInputStream(content));
        try {
            MessageDigest digest = MessageDigest.getInstance("SHA-256");
            if (in.readInt() != SIGNATURE) {
                return Optional.empty();
            }
            boolean compressedNames = in.readInt() == 4;
            for (int entries = in.readInt(); entries > 0; entries--) {
                if (!addEntry(in, compressedNames, digest)) {
                    return Optional.empty();
                }
            }
            return hasOnlyCaches(in) ? Optional.of(HexFormat.of().formatHex(digest.digest())) : Optional.empty();
        } catch (EOFException | NoSuchAlgorithmException unknown) {
            return Optional.empty();
        }
    }

    private static boolean addEntry(DataInputStream in, boolean compressedNames, MessageDigest digest)
            throws IOException {
        in.skipNBytes(24); // two times, the device and the inode
        digest.update(in.readNBytes(4));
        in.skipNBytes(12); // the owner, the group and the size
        digest.update(in.readNBytes(HASH_BYTES));
        int flags = in.readUnsignedShort();
        byte[] moreFlags = in.readNBytes((flags & EXTENDED) != 0 ? 2 : 0);
        digest.update(
                ByteBuffer.allocate(4).putShort((short) flags).put(moreFlags).array());
        // A compressed name starts with a number, whose last byte lacks the high bit.
        for (byte part = -1; compressedNames && part < 0; ) {
            part = in.readByte();
            digest.update(part);
        }
        int length = 0;
        for (byte letter; (letter = in.readByte()) != 0; length++) {
            digest.update(letter);
        }
        if (!compressedNames) {
            in.skipNBytes(7 - (40 + HASH_BYTES + 2 + moreFlags.length + length) % 8);
        }
        return compressedNames ? (flags & NAME_LENGTH) != 0 : length > 0 && length == (flags & NAME_LENGTH);
    }

    /** An extension that git may ignore starts with a capital. The others hold entries, as in a split index. */
    private static boolean hasOnlyCaches(DataInputStream in) throws IOException {
        while (true) {
            in.mark(HASH_BYTES + 1);
            ByteBuffer next = ByteBuffer.wrap(in.readNBytes(HASH_BYTES + 1));
            if (next.limit() <= HASH_BYTES || next.get(0) < 'A' || next.get(0) > 'Z') {
                return next.limit() == HASH_BYTES;
            }
            in.reset();
            in.skipNBytes(8 + Integer.toUnsignedLong(next.getInt(4)));
        }
    }
}
