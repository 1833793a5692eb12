package cage.core.cow.history.impl;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import cage.api.Text;
import cage.core.cow.store.impl.Disk;
import cage.core.cow.store.impl.Folders;
import cage.core.cow.store.impl.HostFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A rollback that has begun and not ended. It is an empty file {@code rollback-PAGE[-open]}, which takes no room on a
 * full disk.
 *
 * @param open whether programs may have worked on since, so that finishing it would destroy something
 */
record Intent(Path file, int page, boolean open) {
    private static final Pattern NAME = Pattern.compile("rollback-(\\d{1,9})(-open)?");

    static Optional<Intent> find(Path workspace) throws IOException {
        List<Intent> found = new ArrayList<>();
        Folders.eachChild(workspace, file -> {
            Matcher name = NAME.matcher(Text.fileName(file));
            if (name.matches()) {
                found.add(new Intent(file, Integer.parseInt(name.group(1)), name.group(2) != null));
            }
        });
        return found.stream().findFirst();
    }

    /** Takes the place of an earlier one. */
    static Intent declare(Path workspace, int page, boolean open) throws IOException {
        Path file = workspace.resolve("rollback-" + page + (open ? "-open" : ""));
        Optional<Intent> earlier = find(workspace);
        if (earlier.isPresent()) {
            Files.move(earlier.get().file, file, ATOMIC_MOVE);
        } else {
            Files.createFile(file);
        }
        Disk.force(workspace);
        return new Intent(file, page, open);
    }

    void fulfil() throws IOException {
        Files.delete(file);
        Disk.force(HostFolder.parentOf(file));
    }
}
