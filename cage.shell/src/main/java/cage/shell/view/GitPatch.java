package cage.shell.view;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import cage.api.Change;
import cage.api.Changes;
import cage.api.HostPath;
import cage.api.Text;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Writes changes as a patch that {@code git apply} takes in the base folder. The old side is what the host has now. As
 * in git, there are no folders, and of the permissions only the owner's right to execute.
 *
 * <p>Text here is bytes, one to a character.
 */
public final class GitPatch {
    /** A larger file is written as binary, which is never held in memory. */
    private static final int LARGEST_TEXT = 8 << 20;

    private static final String LINK = "120000";
    private static final String NO_FILE = "/dev/null";

    private final Changes changes;
    private final Path base;
    private final PrintStream out;
    private final boolean terminal;

    interface Content {
        InputStream open() throws IOException;
    }

    /**
     * A file or link before or after.
     *
     * @param mode as git writes it
     * @param id git's name for the content
     */
    record Side(String mode, long size, String id, Content content) {
        static final Side ABSENT = new Side("", 0, "0".repeat(40), InputStream::nullInputStream);

        static Side of(String mode, Content content) throws IOException {
            long size;
            try (InputStream in = content.open()) {
                size = in.transferTo(OutputStream.nullOutputStream());
            }
            try (InputStream in = content.open()) {
                MessageDigest digest = MessageDigest.getInstance("SHA-1");
                digest.update(("blob " + size + "\0").getBytes(US_ASCII));
                in.transferTo(new DigestOutputStream(OutputStream.nullOutputStream(), digest));
                return new Side(mode, size, HexFormat.of().formatHex(digest.digest()), content);
            } catch (NoSuchAlgorithmException e) {
                throw new IllegalStateException("every Java has SHA-1", e);
            }
        }

        boolean exists() {
            return !mode.isEmpty();
        }

        Optional<String> text() throws IOException {
            if (size > LARGEST_TEXT) {
                return Optional.empty();
            }
            try (InputStream in = content.open()) {
                return Optional.of(new String(in.readAllBytes(), ISO_8859_1)).filter(text -> text.indexOf(0) < 0);
            }
        }
    }

    /** For a terminal, control characters are escaped and binary content is left out. */
    public GitPatch(Changes changes, Path base, PrintStream out, boolean terminal) {
        this.changes = changes;
        this.base = base;
        this.out = out;
        this.terminal = terminal;
    }

    public static Path relative(Change change, Path base) {
        Path path = change.hostPath().orElseThrow();
        return path.equals(base) ? Path.of("") : path.subpath(base.getNameCount(), path.getNameCount());
    }

    public void write(List<Change> chosen) throws IOException {
        for (Change change : chosen) {
            Side before = before(change);
            Side after = after(change);
            String name = new String(HostPath.of(relative(change, base)).toBytes(), ISO_8859_1);
            if (before.exists()
                    && after.exists()
                    && before.mode().equals(LINK) != after.mode().equals(LINK)) {
                write(name, before, Side.ABSENT);
                write(name, Side.ABSENT, after);
            } else if (!before.id().equals(after.id()) || !before.mode().equals(after.mode())) {
                write(name, before, after);
            }
        }
    }

    private void write(String name, Side before, Side after) throws IOException {
        line("diff --git " + quote("a/" + name) + " " + quote("b/" + name));
        boolean sameMode = before.mode().equals(after.mode());
        if (!before.exists()) {
            line("new file mode " + after.mode());
        } else if (!after.exists()) {
            line("deleted file mode " + before.mode());
        } else if (!sameMode) {
            line("old mode " + before.mode());
            line("new mode " + after.mode());
        }
        if (before.id().equals(after.id())) {
            return;
        }
        line("index " + before.id() + ".." + after.id() + (sameMode ? " " + after.mode() : ""));
        Optional<String> old = before.text();
        Optional<String> text = after.text();
        if (old.isEmpty() || text.isEmpty()) {
            writeBinary(after);
        } else if (before.size() + after.size() > 0) {
            line("--- " + (before.exists() ? quote("a/" + name) : NO_FILE));
            line("+++ " + (after.exists() ? quote("b/" + name) : NO_FILE));
            Hunks.between(old.get(), text.get()).forEach(this::line);
        }
    }

    private void writeBinary(Side after) throws IOException {
        if (terminal) {
            line("Binary files differ");
            return;
        }
        line("GIT binary patch");
        line("literal " + after.size());
        try (InputStream in = after.content().open()) {
            BinaryHunk.write(in, this::line);
        }
        line("");
    }

    private void line(String text) {
        byte[] bytes = text.getBytes(ISO_8859_1);
        if (terminal) {
            bytes = Stream.of(new String(bytes, UTF_8).split("\t", -1))
                    .map(Text::printable)
                    .collect(Collectors.joining("\t"))
                    .getBytes(UTF_8);
        }
        out.writeBytes(bytes);
        out.write('\n');
    }

    private static Side before(Change change) throws IOException {
        Path path = change.hostPath().orElseThrow();
        Path folder = Objects.requireNonNullElse(path.getParent(), path);
        if (!Files.isDirectory(folder) || !folder.toRealPath().equals(folder)) {
            return Side.ABSENT;
        }
        if (Files.isSymbolicLink(path)) {
            return link(Text.path(Files.readSymbolicLink(path)));
        }
        if (!Files.isRegularFile(path, NOFOLLOW_LINKS)) {
            return Side.ABSENT;
        }
        boolean executable = Files.getPosixFilePermissions(path).contains(PosixFilePermission.OWNER_EXECUTE);
        return file(executable, () -> Files.newInputStream(path, NOFOLLOW_LINKS));
    }

    private Side after(Change change) throws IOException {
        if (change.linkTarget().isPresent()) {
            return link(change.linkTarget().get());
        }
        return change.type().equals(Change.Type.FILE) && !change.kind().equals(Change.Kind.REMOVED)
                ? file(change.executable(), () -> changes.open(change.path()))
                : Side.ABSENT;
    }

    private static Side file(boolean executable, Content content) throws IOException {
        return Side.of(executable ? "100755" : "100644", content);
    }

    /** In the target, a lone surrogate stands for a byte that is not UTF-8. */
    private static Side link(String target) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        target.codePoints()
                .forEach(c -> bytes.writeBytes(
                        Character.getType(c) == Character.SURROGATE
                                ? new byte[] {(byte) c}
                                : Character.toString(c).getBytes(UTF_8)));
        return Side.of(LINK, () -> new ByteArrayInputStream(bytes.toByteArray()));
    }

    private static String quote(String name) {
        String escaped = name.chars()
                .mapToObj(c -> c < ' ' || c > '~' || c == '"' || c == '\\'
                        ? String.format("\\%03o", c)
                        : Character.toString(c))
                .collect(Collectors.joining());
        return escaped.equals(name) && name.indexOf(' ') < 0 ? name : '"' + escaped + '"';
    }
}
