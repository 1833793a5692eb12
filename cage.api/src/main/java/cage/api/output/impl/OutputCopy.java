package cage.api.output.impl;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import cage.api.SandboxException;
import cage.api.Text;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.FileChannel;
import java.nio.file.CopyOption;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.UUID;

/** One copy by {@code OutputFiles}. The calling thread writes a draft beside the target, and renames or removes it. */
public final class OutputCopy {
    private final Path folder;
    private final Path target;
    private final long maxBytes;
    private final OutputReader reader;
    private final byte[] buffer = new byte[128 << 10];

    public OutputCopy(Path folder, Path target, long maxBytes) {
        this.folder = folder;
        this.target = target.toAbsolutePath();
        this.maxBytes = maxBytes;
        this.reader = new OutputReader(folder, maxBytes);
    }

    /** Copies one file, and returns its size. */
    public long file(Path name, CopyOption... options) throws IOException {
        for (CopyOption option : options) {
            if (!option.equals(REPLACE_EXISTING)) {
                throw new IllegalArgumentException("the only option of a copy is REPLACE_EXISTING: " + option);
            }
        }
        boolean replace = options.length > 0;
        return publish(replace, draft -> write(name, draft, replace));
    }

    /** Copies the whole folder, and returns the size of its files. */
    public long tree() throws IOException {
        return publish(false, draft -> {
            // The listing refuses too much before anything is written. The reader counts again, as files may grow.
            Map<Path, Boolean> isFolder = new OutputReader(folder, maxBytes).list();
            Files.createDirectory(draft);
            long bytes = 0;
            for (Map.Entry<Path, Boolean> entry : isFolder.entrySet()) {
                if (entry.getValue()) {
                    Files.createDirectory(draft.resolve(entry.getKey()));
                } else {
                    bytes += write(entry.getKey(), draft.resolve(entry.getKey()), false);
                }
            }
            return bytes;
        });
    }

    private interface Drafting {
        long writeTo(Path draft) throws IOException;
    }

    private long publish(boolean replace, Drafting drafting) throws IOException {
        if (!replace && Files.exists(target, NOFOLLOW_LINKS)) {
            throw new FileAlreadyExistsException(Text.printable(target.toString()));
        }
        Path parent = target.resolveSibling("").toRealPath();
        if (target.normalize().startsWith(folder.toAbsolutePath().normalize())
                || parent.startsWith(folder.toRealPath())) {
            throw new IllegalArgumentException("the target " + Text.quoted(target.toString())
                    + " is in the folder that the command can change: copy to a place outside it");
        }
        Path draft = parent.resolve(".cage-" + UUID.randomUUID());
        try {
            long bytes = drafting.writeTo(draft);
            Files.move(draft, target, replace ? new CopyOption[] {ATOMIC_MOVE} : new CopyOption[0]);
            return bytes;
        } catch (ClosedByInterruptException e) {
            throw new InterruptedIOException("interrupted while writing " + Text.printable(target.toString()));
        } catch (FileSystemException e) {
            if (!String.valueOf(e.getFile()).startsWith(draft.toString())) {
                throw e;
            }
            // The JDK's message has the draft's name, and the command's names unescaped.
            throw e instanceof FileAlreadyExistsException
                    ? new FileAlreadyExistsException(Text.printable(target.toString()))
                    : new SandboxException(Text.printable(target + " cannot be written: "
                            + (e.getReason() != null
                                    ? e.getReason()
                                    : e.getClass().getSimpleName())));
        } finally {
            TreeRemoval.remove(draft);
        }
    }

    /** What is to replace a file is on the disk first, so that a power cut leaves one of the two. */
    private long write(Path name, Path to, boolean durable) throws IOException {
        try (InputStream in = reader.open(name);
                FileChannel file = FileChannel.open(to, CREATE_NEW, WRITE)) {
            OutputStream out = Channels.newOutputStream(file);
            for (int count; (count = in.read(buffer)) > 0; ) {
                out.write(buffer, 0, count);
            }
            if (durable) {
                file.force(false);
            }
            return file.size();
        }
    }
}
