package cage.api.output.impl;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.READ;

import cage.api.SandboxException;
import cage.api.Text;
import cage.api.Units;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.SecureDirectoryStream;
import java.nio.file.attribute.BasicFileAttributeView;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;

/**
 * One call of {@code OutputFiles}. Each name is opened relative to its folder's descriptor and never through a link.
 *
 * <p>Java cannot open without blocking, and a running program can swap a FIFO in between the look at a name and its
 * opening. So a thread of its own does the work, and the caller gives up on one that is stuck.
 */
public final class OutputReader {
    private static final int MAX_ENTRIES = 10_000;
    private static final int MAX_LEVELS = 32;
    private static final int STUCK_SECONDS = 5;

    private final Path folder;
    private final long maxBytes;

    /** Counts up before and after each opening, so it is odd during one. */
    private final AtomicLong openings = new AtomicLong();

    private volatile String current = "";
    private long bytes;
    private int entries;

    public OutputReader(Path folder, long maxBytes) {
        if (maxBytes < 0) {
            throw new IllegalArgumentException("maxBytes must not be negative: " + maxBytes);
        }
        this.folder = Objects.requireNonNull(folder, "folder");
        this.maxBytes = maxBytes;
    }

    /** Returns the content of each regular file by its relative path. */
    public SortedMap<String, byte[]> readAll() throws IOException {
        SortedMap<String, byte[]> files = new TreeMap<>();
        walk((parent, path, found) -> {
            if (found.isRegularFile()) {
                files.put(current, openFile(parent, path.getFileName()).readAndClose());
            }
        });
        return Collections.unmodifiableSortedMap(files);
    }

    /** Returns whether each relative path is a folder or a regular file, a folder before what it holds. */
    Map<Path, Boolean> list() throws IOException {
        Map<Path, Boolean> isFolder = new LinkedHashMap<>();
        walk((parent, path, found) -> {
            count(found.isRegularFile() ? found.size() : 0);
            isFolder.put(path, found.isDirectory());
        });
        return isFolder;
    }

    /** Opens a file by its relative path. All that one reader opens counts against its cap. */
    public OutputContent open(Path path) throws IOException {
        CompletableFuture<OutputContent> opened = new CompletableFuture<>();
        try {
            return watch(() -> {
                try (SecureDirectoryStream<Path> top = openTop()) {
                    current = Text.path(path);
                    OutputContent content = find(top, path);
                    opened.complete(content);
                    return content;
                }
            });
        } catch (IOException e) {
            // The thread may yet succeed, with nobody left to take the file.
            CompletableFuture<Void> unused = opened.thenAccept(OutputContent::close);
            throw e;
        }
    }

    private interface Visitor {
        void visit(SecureDirectoryStream<Path> parent, Path path, BasicFileAttributes found) throws IOException;
    }

    private void walk(Visitor visitor) throws IOException {
        watch(() -> {
            try (SecureDirectoryStream<Path> top = openTop()) {
                walk(top, folder.getFileSystem().getPath(""), 1, visitor);
            }
            return visitor;
        });
    }

    private void walk(SecureDirectoryStream<Path> parent, Path prefix, int level, Visitor visitor) throws IOException {
        for (Path entry : parent) {
            if (++entries > MAX_ENTRIES || level > MAX_LEVELS) {
                throw refuse("is past the limit of " + MAX_ENTRIES + " entries and " + MAX_LEVELS + " levels");
            }
            Path name = entry.getFileName();
            Path path = prefix.resolve(name);
            current = Text.path(path);
            BasicFileAttributes found = look(parent, name);
            if (found.isRegularFile() || found.isDirectory()) {
                visitor.visit(parent, path, found);
            }
            if (found.isDirectory()) {
                try (SecureDirectoryStream<Path> child = open(() -> parent.newDirectoryStream(name, NOFOLLOW_LINKS))) {
                    walk(child, path, level + 1, visitor);
                }
            }
        }
    }

    private OutputContent find(SecureDirectoryStream<Path> parent, Path path) throws IOException {
        Path name = path.getName(0);
        BasicFileAttributes found = look(parent, name);
        if (path.getNameCount() == 1 && found.isRegularFile()) {
            return openFile(parent, name);
        }
        if (path.getNameCount() == 1 || !found.isDirectory()) {
            throw refuse(found.isSymbolicLink() ? "leads through a link" : "is not a regular file");
        }
        try (SecureDirectoryStream<Path> child = open(() -> parent.newDirectoryStream(name, NOFOLLOW_LINKS))) {
            return find(child, path.subpath(1, path.getNameCount()));
        }
    }

    private OutputContent openFile(SecureDirectoryStream<Path> parent, Path name) throws IOException {
        SeekableByteChannel file = open(() -> parent.newByteChannel(name, Set.of(READ, NOFOLLOW_LINKS)));
        try {
            // This fails for a FIFO that was swapped in, which would otherwise pass for an empty file.
            file.position(0);
            return new OutputContent(file, count(file.size()), subject());
        } catch (IOException e) {
            file.close();
            throw e;
        }
    }

    private long count(long size) throws SandboxException {
        if (size > maxBytes - bytes) {
            throw refuse(
                    "has " + size + " bytes, which takes the output past the cap of " + Units.formatSize(maxBytes));
        }
        bytes += size;
        return size;
    }

    @SuppressWarnings("StreamResourceLeak") // the caller closes it
    private SecureDirectoryStream<Path> openTop() throws IOException {
        DirectoryStream<Path> top = open(() -> Files.newDirectoryStream(folder));
        if (top instanceof SecureDirectoryStream<Path> secure) {
            return secure;
        }
        top.close();
        throw new SandboxException("this system cannot read " + folder + " without the risk of following a link");
    }

    private static BasicFileAttributes look(SecureDirectoryStream<Path> parent, Path name) throws IOException {
        return parent.getFileAttributeView(name, BasicFileAttributeView.class, NOFOLLOW_LINKS)
                .readAttributes();
    }

    private interface Opening<T> {
        T open() throws IOException;
    }

    private <T> T open(Opening<T> opening) throws IOException {
        openings.incrementAndGet();
        try {
            return opening.open();
        } finally {
            openings.incrementAndGet();
        }
    }

    private <T> T watch(Callable<T> work) throws IOException {
        FutureTask<T> task = new FutureTask<>(work);
        Thread thread = new Thread(task, "cage-output");
        thread.setDaemon(true);
        thread.start();
        try {
            while (true) {
                long before = openings.get();
                try {
                    return task.get(STUCK_SECONDS, TimeUnit.SECONDS);
                } catch (TimeoutException slow) {
                    if (before % 2 == 1 && openings.get() == before) {
                        throw refuse("does not open; a running program may have replaced it by a FIFO");
                    }
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("interrupted while reading " + folder);
        } catch (ExecutionException e) {
            throw explain(Objects.requireNonNull(e.getCause()));
        } finally {
            task.cancel(true);
        }
    }

    /** The JDK's own messages hold the last name alone, and unescaped. */
    private IOException explain(Throwable cause) {
        if (cause instanceof SandboxException refusal) {
            return refusal;
        } else if (cause instanceof NoSuchFileException) {
            return new NoSuchFileException(subject(), null, "No such file or directory");
        } else if (cause instanceof AccessDeniedException) {
            return refuse("cannot be read: Permission denied");
        } else if (cause instanceof DirectoryIteratorException wrapped) {
            return explain(Objects.requireNonNull(wrapped.getCause()));
        } else if (cause instanceof Error error) {
            throw error;
        }
        String reason =
                cause instanceof FileSystemException e && e.getReason() != null ? e.getReason() : cause.toString();
        return new SandboxException(subject() + " cannot be read: " + Text.printable(reason), cause);
    }

    private SandboxException refuse(String why) {
        return new SandboxException(subject() + " " + why);
    }

    private String subject() {
        return Text.printable(current.isEmpty() ? folder.toString() : folder + "/" + current);
    }
}
