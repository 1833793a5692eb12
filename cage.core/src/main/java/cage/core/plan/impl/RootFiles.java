package cage.core.plan.impl;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import cage.api.HostPath;
import cage.api.SandboxException;
import cage.api.Text;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** Reads a given root from outside. Its links lead where they would in the sandbox, and never to the host. */
final class RootFiles {
    private static final int LONGEST_FILE = 4 << 20;

    private final Layout layout;

    RootFiles(HostPath folder) throws IOException {
        layout = new Layout(List.of(MountEntry.bind(folder, "", 0)));
    }

    /** Returns the path inside at which a path's links end. Nothing need be there. */
    String resolve(String path) throws IOException {
        try {
            return Layout.text(layout.follow(Layout.ROOT, Layout.names(path)).end());
        } catch (FileSystemException e) {
            throw new SandboxException(
                    Text.printable("cannot follow " + path + " in the root: " + e.getReason() + "; repair the root"),
                    e);
        }
    }

    /** Resolves a path at which the root has a folder, or could have one. A file may be in the way, or a loop of links. */
    Optional<String> placeForFolder(String path) {
        try {
            String resolved = resolve(path);
            Path nearest = onHost(resolved);
            while (!Files.exists(nearest)) {
                nearest = Objects.requireNonNull(nearest.getParent());
            }
            return Files.isDirectory(nearest) ? Optional.of(resolved) : Optional.empty();
        } catch (IOException e) {
            return Optional.empty();
        }
    }

    /** Takes what {@link #resolve} has returned. */
    Path onHost(String resolved) {
        return layout.onHost(HostPath.of(resolved).toPath()).orElseThrow();
    }

    /** Returns no bytes unless a regular file is there. */
    byte[] read(String resolved) throws IOException {
        Path file = onHost(resolved);
        if (!Files.isRegularFile(file, NOFOLLOW_LINKS)) {
            return new byte[0];
        }
        try (InputStream in = Files.newInputStream(file, NOFOLLOW_LINKS)) {
            byte[] content = in.readNBytes(LONGEST_FILE + 1);
            if (content.length > LONGEST_FILE) {
                throw new SandboxException(Text.printable(resolved) + " of the root is longer than 4 MiB; shorten it");
            }
            return content;
        }
    }
}
