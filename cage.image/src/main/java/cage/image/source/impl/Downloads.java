package cage.image.source.impl;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import cage.image.manifest.impl.BlobDescriptor;
import cage.image.manifest.impl.Digest;
import cage.image.registry.impl.RemoteRepository;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * The blobs of one image. One that another image has from the same registry is shared by a hard link, so it lasts as long
 * as any image needs it, and no pull waits for another. Nothing here is trusted: a blob is checked each time that it is
 * used.
 */
public final class Downloads {
    /** Makes a folder when it is first needed. A cache that is read-only cannot. */
    public interface Place {
        Path folder() throws IOException;
    }

    /** Completes a file, which may hold the start of the blob. */
    interface Transfer {
        void complete(Path file) throws IOException;
    }

    private final Place place;
    private final List<Path> others;
    private volatile boolean brokeOff;

    /** Takes a folder that nobody else writes, and those of other images. */
    public Downloads(Place place, List<Path> others) {
        this.place = place;
        this.others = List.copyOf(others);
    }

    /** Returns whether a download failed half way, or for a reason that may pass. A later pull can go on from there. */
    public boolean brokeOff() {
        return brokeOff;
    }

    /** The registry is part of a file's name. A digest is no secret, so to name one must not yield another registry's blob. */
    Path obtain(String registry, BlobDescriptor blob, Transfer transfer) throws IOException {
        String name = Digest.of(registry.getBytes(UTF_8)).hex() + "-"
                + blob.digest().algorithm() + "-" + blob.digest().hex();
        Path file = place.folder().resolve(name);
        Path part = file.resolveSibling(name + ".part");
        if (keepIfWhole(blob, file) || borrow(blob, file)) {
            Files.deleteIfExists(part);
            return file;
        }
        if (Files.exists(part)) {
            if (Files.size(part) < blob.size()) {
                complete(blob, part, transfer);
            }
            if (keepIfWhole(blob, part)) {
                return Files.move(part, file, ATOMIC_MOVE);
            }
        }
        complete(blob, Files.createFile(part), transfer);
        return Files.move(blob.check(part), file, ATOMIC_MOVE);
    }

    private void complete(BlobDescriptor blob, Path part, Transfer transfer) throws IOException {
        try {
            transfer.complete(part);
        } catch (IOException e) {
            // An interrupt here follows from another layer's failure, and what fills the disk must not stay.
            long held = Files.size(part);
            if (!Thread.currentThread().isInterrupted()
                    && (held > 0 || RemoteRepository.mayPass(e))
                    && Files.getFileStore(part).getUsableSpace() > blob.size() - held) {
                brokeOff = true;
            }
            throw e;
        }
    }

    private boolean borrow(BlobDescriptor blob, Path file) throws IOException {
        for (Path other : others) {
            try {
                Files.createLink(file, other.resolve(file.getFileName()));
            } catch (IOException e) {
                // That image has no such blob, or has just been pruned.
                continue;
            }
            if (keepIfWhole(blob, file)) {
                return true;
            }
        }
        return false;
    }

    private static boolean keepIfWhole(BlobDescriptor blob, Path file) throws IOException {
        try {
            blob.check(file);
            return true;
        } catch (IOException e) {
            if (Thread.currentThread().isInterrupted()) {
                throw e;
            }
            Files.deleteIfExists(file);
            return false;
        }
    }
}
