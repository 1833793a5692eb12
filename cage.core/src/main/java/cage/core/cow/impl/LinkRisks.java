package cage.core.cow.impl;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import cage.api.HostPath;
import cage.core.cow.store.impl.Folders;
import cage.core.cow.store.impl.HostFolder;
import cage.core.cow.store.impl.Layer;
import cage.core.cow.store.impl.Manifest;
import cage.core.cow.store.impl.StoredPaths;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Finds the links that would lead, on the host, to a path that the sandbox could not see. */
final class LinkRisks {
    private final List<Path> visible = new ArrayList<>();

    LinkRisks(Manifest manifest) throws IOException {
        for (Path path : manifest.visible()) {
            visible.add(path);
            visible.add(Folders.real(path));
        }
        manifest.bases().forEach(base -> visible.add(base.source()));
    }

    boolean leadsOutside(Edit link) throws IOException {
        Path target = link.linkTarget();
        Path reached = target.isAbsolute() ? Path.of("/") : HostFolder.parentOf(link.onHost());
        boolean descended = false;
        for (Path name : target) {
            // A link keeps the slashes that were typed.
            switch (name.toString().replace("/", "")) {
                case "", "." -> {}
                case ".." -> {
                    // The name before it may be a link, now or after a later change.
                    if (descended) {
                        return true;
                    }
                    reached = Objects.requireNonNullElse(reached.getParent(), reached);
                }
                default -> {
                    reached = reached.resolve(
                            StoredPaths.relative(StoredPaths.write(name).replaceAll("/+$", "")));
                    descended = true;
                }
            }
        }
        return !(isVisible(reached) && isVisible(Folders.real(reached))) && !isOnlyInSandbox(reached, link.layer());
    }

    private boolean isVisible(Path path) {
        return visible.stream().anyMatch(path::startsWith);
    }

    /** A link to {@code /src/a} leads nowhere on a host without {@code /src}, which only root could make. */
    private static boolean isOnlyInSandbox(Path path, Layer layer) {
        return path.startsWith(HostPath.of(layer.target()).toPath())
                && Files.notExists(Path.of("/").resolve(path.getName(0)), NOFOLLOW_LINKS);
    }
}
