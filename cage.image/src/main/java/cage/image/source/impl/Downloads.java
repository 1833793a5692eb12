package cage.image.source.impl;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import cage.image.manifest.impl.BlobDescriptor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * The blobs of one image. One that another image has is shared by a hard link, so it lasts as long as any image needs
 * it, and no pull waits for another. Nothing here is trusted: a blob is checked each time that it is used.
 */
public final class Downloads {
    /** Completes a file, which may hold the start of the blob. */
    interface Transfer {
        void complete(Path file) throws IOException;
    }

    private final Path folder;
    private final List<Path> others;
    private volatile boolean brokeOff;

    /** Takes a folder that nobody else writes, and those of other images. */
    public Downloads(Path folder, List<Path> others) {
        this.folder = folder;
        this.others = List.copyOf(others);
    }

    /** Returns whether a download failed half way, for a reason that may pass. A later pull can go on from there. */
    public boolean brokeOff() {
        return brokeOff;
    }

    Path obtain(BlobDescriptor blob, Transfer transfer) throws IOException {
        String name = blob.digest().algorithm() + "-" + blob.digest().hex();
        Path file = folder.resolve(name);
        Path part = folder.resolve(name + ".part");
        if (keepIfWhole(blob, file) || borrow(blob, name)) {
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
                    && held > 0
                    && Files.getFileStore(folder).getUsableSpace() > blob.size() - held) {
                brokeOff = true;
            }
            throw e;
        }
    }

    private boolean borrow(BlobDescriptor blob, String name) throws IOException {
        for (Path other : others) {
            try {
                Files.createLink(folder.resolve(name), other.resolve(name));
            } catch (IOException e) {
                // That image has no such blob, or has just been pruned.
                continue;
            }
            if (keepIfWhole(blob, folder.resolve(name))) {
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
