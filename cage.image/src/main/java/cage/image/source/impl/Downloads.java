package cage.image.source.impl;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import cage.image.manifest.impl.BlobDescriptor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * The blobs of one image. One that another image has is shared by a hard link, so it lasts as long as any image needs
 * it, and no pull waits for another. Nothing here is synced or trusted: a blob is checked each time that it is used.
 */
public final class Downloads {
    /** Completes a file, which may hold the start of the blob. */
    interface Transfer {
        void complete(Path file) throws IOException;
    }

    private final Path folder;
    private final List<Path> others;

    /** Takes a folder that nobody else writes, and those of other images. */
    public Downloads(Path folder, List<Path> others) {
        this.folder = folder;
        this.others = List.copyOf(others);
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
                transfer.complete(part);
            }
            if (keepIfWhole(blob, part)) {
                return Files.move(part, file, ATOMIC_MOVE);
            }
        }
        transfer.complete(Files.createFile(part));
        return Files.move(blob.check(part), file, ATOMIC_MOVE);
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
