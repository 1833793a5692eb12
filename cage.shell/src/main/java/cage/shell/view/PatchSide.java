package cage.shell.view;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import cage.api.Change;
import cage.api.Text;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.util.Objects;

/**
 * What a path holds before or after a change. As in git, there are no folders, and of the permissions only the owner's
 * right to execute.
 *
 * @param mode as git writes it
 */
record PatchSide(String mode, Content content) {
    static final PatchSide ABSENT = new PatchSide("", InputStream::nullInputStream);

    private static final String LINK = "120000";

    interface Content {
        InputStream open() throws IOException;
    }

    /** Returns what a change leaves at its path. The content is that of a regular file. */
    static PatchSide after(Change change, Content content) {
        if (change.kind().equals(Change.Kind.REMOVED)) {
            return ABSENT;
        }
        if (change.linkTarget().isPresent()) {
            return link(change.linkTarget().get());
        }
        return change.type().equals(Change.Type.FILE) ? file(change.executable(), content) : ABSENT;
    }

    /** Returns what the host has now. */
    static PatchSide onHost(Path path) throws IOException {
        Path folder = Objects.requireNonNullElse(path.getParent(), path);
        if (!Files.isDirectory(folder) || !folder.toRealPath().equals(folder)) {
            return ABSENT;
        }
        if (Files.isSymbolicLink(path)) {
            return link(Text.path(Files.readSymbolicLink(path)));
        }
        if (!Files.isRegularFile(path, NOFOLLOW_LINKS)) {
            return ABSENT;
        }
        boolean executable = Files.getPosixFilePermissions(path).contains(PosixFilePermission.OWNER_EXECUTE);
        return file(executable, () -> Files.newInputStream(path, NOFOLLOW_LINKS));
    }

    boolean exists() {
        return !mode.isEmpty();
    }

    boolean isLink() {
        return mode.equals(LINK);
    }

    private static PatchSide file(boolean executable, Content content) {
        return new PatchSide(executable ? "100755" : "100644", content);
    }

    /** In the target, a lone surrogate stands for a byte that is not UTF-8. */
    private static PatchSide link(String target) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        target.codePoints()
                .forEach(c -> bytes.writeBytes(
                        Character.getType(c) == Character.SURROGATE
                                ? new byte[] {(byte) c}
                                : Character.toString(c).getBytes(UTF_8)));
        return new PatchSide(LINK, () -> new ByteArrayInputStream(bytes.toByteArray()));
    }
}
