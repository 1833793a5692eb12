package cage.archive.impl;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Writes members beneath a root that nobody else touches.
 *
 * <p>Three rules keep everything inside. A name has no {@code ..}. Each step on the way to it is a real folder, and a
 * folder is never replaced. What stands at the name itself is unlinked, never opened.
 */
final class RootWriter {
    private interface Creation {
        void run() throws IOException;
    }

    private record Folder(Path path, FileTime modified) {}

    /** No setuid, setgid or sticky bit, and only the owner could write. */
    private static final int KEPT_MODE = 0755;

    private static final ByteBuffer ZEROS = ByteBuffer.allocate(TarReader.CHUNK).asReadOnlyBuffer();

    private final Path root;
    private final Limits limits;
    private final Runnable progress;

    /** The folders being filled, innermost first. Each gets its time when it is left, as a new entry would move it. */
    private final Deque<Folder> open = new ArrayDeque<>();

    /** Hashes of the dropped names, so that a hard link to one is dropped too. The names could fill the heap. */
    private final Set<Integer> dropped = new HashSet<>();

    private long created;

    RootWriter(Path root, Limits limits, Runnable progress) throws IOException {
        this.root = root;
        this.limits = limits;
        this.progress = progress;
        // Whatever the archive and the umask say, a root caller's sandbox must get in under its unprivileged uid.
        setMode(root, KEPT_MODE);
    }

    void add(Member member, TarReader data) throws IOException {
        Path path = locate(member.name());
        leaveFoldersBeside(path);
        if (member.kind() == Member.Kind.FOLDER) {
            addFolder(path, member);
        } else if (member.kind() == Member.Kind.FILE) {
            replace(path, member, () -> writeFile(path, member, data));
        } else {
            data.copyTo((offset, ignored) -> {});
            switch (member.kind()) {
                case SYMBOLIC_LINK -> addSymbolicLink(path, member);
                case HARD_LINK -> addHardLink(path, member);
                default -> drop(path, member);
            }
        }
        progress.run();
    }

    void finish() throws IOException {
        leaveFoldersBeside(root);
        if (has("manifest.json") && (has("oci-layout") || has("repositories")) && !has("bin") && !has("usr")) {
            throw new IOException("it is an image in layers, as docker save writes it; make a root with docker export");
        }
    }

    private boolean has(String name) {
        return Files.exists(root.resolve(name), NOFOLLOW_LINKS);
    }

    /** Returns the place of a name, and makes the folders above it that the archive left out. */
    private Path locate(RawName name) throws IOException {
        List<Path> steps = name.steps();
        Path path = root;
        for (int i = 0; i < steps.size(); i++) {
            path = path.resolve(steps.get(i));
            boolean isLast = i == steps.size() - 1;
            if (!isLast && !isOpen(path) && !Files.isDirectory(path, NOFOLLOW_LINKS)) {
                if (Files.exists(path, NOFOLLOW_LINKS)) {
                    throw new IOException(name + " lies beneath a link or a file, which could lead out of the root");
                }
                limits.checkEntries(++created);
                setMode(Files.createDirectory(path), KEPT_MODE);
            }
        }
        return path;
    }

    private boolean isOpen(Path folder) {
        return !open.isEmpty() && open.getFirst().path().startsWith(folder);
    }

    private void leaveFoldersBeside(Path path) throws IOException {
        while (!open.isEmpty()
                && (!path.startsWith(open.getFirst().path())
                        || path.equals(open.getFirst().path()))) {
            Folder left = open.removeFirst();
            Files.setLastModifiedTime(left.path(), left.modified());
        }
    }

    private void addFolder(Path path, Member member) throws IOException {
        if (path.equals(root)) {
            return;
        }
        if (!Files.isDirectory(path, NOFOLLOW_LINKS)) {
            replace(path, member, () -> Files.createDirectory(path));
        }
        // The owner must be able to fill it, and to remove it later.
        setMode(path, member.mode() | 0700);
        open.addFirst(new Folder(path, member.modified()));
    }

    private void writeFile(Path path, Member member, TarReader data) throws IOException {
        try (FileChannel file = FileChannel.open(path, CREATE_NEW, WRITE)) {
            data.copyTo((offset, chunk) -> {
                if (!chunk.equals(ZEROS)) {
                    while (chunk.hasRemaining()) {
                        file.write(chunk, offset + chunk.position());
                    }
                }
                progress.run();
            });
            if (file.size() < member.size()) {
                file.write(ByteBuffer.allocate(1), member.size() - 1);
            }
        }
        setMode(path, member.mode() | 0400);
        Files.setLastModifiedTime(path, member.modified());
    }

    /** Any target will do: nothing here follows it, and in a sandbox it starts at the sandbox's root. */
    private void addSymbolicLink(Path path, Member member) throws IOException {
        if (member.link().bytes().isEmpty()) {
            throw new IOException(member.name() + " is a link without a target");
        }
        replace(path, member, () -> Files.createSymbolicLink(path, member.link().toPath()));
    }

    private void addHardLink(Path path, Member member) throws IOException {
        Path target = locate(member.link());
        if (Files.isRegularFile(target, NOFOLLOW_LINKS) || Files.isSymbolicLink(target)) {
            // tar stores a file that it was given twice as a link to itself. Linux's link() follows no symbolic link.
            if (!target.equals(path)) {
                replace(path, member, () -> Files.createLink(path, target));
            }
        } else if (dropped.contains(target.hashCode())) {
            drop(path, member);
        } else {
            throw new IOException(member.name() + " is a hard link to " + member.link()
                    + ", which is no earlier file in the archive");
        }
    }

    private void drop(Path path, Member member) throws IOException {
        unlink(path, member);
        dropped.add(path.hashCode());
    }

    /** Of two members with one name the later wins, as it does with tar. */
    private void replace(Path path, Member member, Creation creation) throws IOException {
        limits.checkEntries(++created);
        try {
            creation.run();
        } catch (FileAlreadyExistsException e) {
            unlink(path, member);
            creation.run();
        }
    }

    private static void unlink(Path path, Member member) throws IOException {
        if (Files.isDirectory(path, NOFOLLOW_LINKS)) {
            throw new IOException(member.name() + " would replace a folder");
        }
        Files.deleteIfExists(path);
    }

    private static void setMode(Path path, int mode) throws IOException {
        Files.setAttribute(path, "unix:mode", mode & KEPT_MODE);
    }
}
