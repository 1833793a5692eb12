package cage.core.cow.impl;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import cage.core.cow.store.impl.Failures;
import cage.core.cow.store.impl.Stat;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.zip.CRC32C;
import java.util.zip.CheckedInputStream;

/** Pairs the two halves of a rename, which a layer records as unrelated changes. */
final class Renames {
    /** Files that were written in the same tick can be alike and yet differ. */
    private record Content(Likeness likeness, long checksum) {
        static Content of(Stat stat, Path file) throws IOException {
            Failures.checkInterrupt();
            CRC32C checksum = new CRC32C();
            try (InputStream in = new CheckedInputStream(Files.newInputStream(file, NOFOLLOW_LINKS), checksum)) {
                in.transferTo(OutputStream.nullOutputStream());
            }
            return new Content(Likeness.of(stat), checksum.getValue());
        }
    }

    private Renames() {}

    /** Returns the other edits that remove or replace a file of the host whose only new names are among the dropped. */
    static List<Edit> oldNames(List<Edit> waiting, Set<Edit> dropped) throws IOException {
        Set<Likeness> moved = new HashSet<>();
        dropped.stream().filter(Edit::isFile).forEach(edit -> moved.add(Likeness.of(after(edit))));
        List<Edit> suspects = waiting.stream()
                .filter(edit -> edit.before() != null && edit.before().isFile() && !dropped.contains(edit))
                .filter(edit -> moved.contains(Likeness.of(before(edit))))
                .filter(edit -> Files.isRegularFile(edit.onHost(), NOFOLLOW_LINKS) && Files.isReadable(edit.onHost()))
                .toList();
        Set<Likeness> shared = new HashSet<>();
        suspects.forEach(edit -> shared.add(Likeness.of(before(edit))));
        Set<Content> lost = new HashSet<>();
        Set<Content> coming = new HashSet<>();
        for (Edit edit : waiting) {
            if (edit.isFile() && shared.contains(Likeness.of(after(edit)))) {
                (dropped.contains(edit) ? lost : coming).add(Content.of(after(edit), edit.inLayer()));
            }
        }
        lost.removeAll(coming);
        List<Edit> found = new ArrayList<>();
        for (Edit edit : suspects) {
            if (lost.contains(Content.of(before(edit), edit.onHost()))) {
                found.add(edit);
            }
        }
        return found;
    }

    private static Stat before(Edit edit) {
        return Objects.requireNonNull(edit.before());
    }

    private static Stat after(Edit edit) {
        return Objects.requireNonNull(edit.after());
    }
}
