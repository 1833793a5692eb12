package cage.core.cow.history.impl;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import cage.api.Text;
import cage.core.cow.store.impl.Disk;
import cage.core.cow.store.impl.Folders;
import cage.core.cow.store.impl.HostFolder;
import cage.core.cow.store.impl.Stat;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A rollback that has begun and not ended. It is an empty file {@code rollback-PAGE[-live]}, which takes no room on a
 * full disk.
 *
 * @param live whether a sandbox ran, which may have gone on since
 */
record Intent(Path file, int page, boolean live) {
    private static final Pattern NAME = Pattern.compile("rollback-(\\d{1,9})(-live)?");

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
    static Intent declare(Path workspace, int page, boolean live) throws IOException {
        Path file = workspace.resolve("rollback-" + page + (live ? "-live" : ""));
        Optional<Intent> earlier = find(workspace);
        if (earlier.isPresent()) {
            Files.move(earlier.get().file, file, ATOMIC_MOVE);
        } else {
            Files.createFile(file);
        }
        Files.setLastModifiedTime(file, FileTime.from(Instant.now()));
        Disk.force(workspace);
        return new Intent(file, page, live);
    }

    Instant began() throws IOException {
        return Stat.of(file).changed();
    }

    void fulfil() throws IOException {
        Files.delete(file);
        Disk.force(HostFolder.parentOf(file));
    }
}
