package cage.core.cow.impl;

import cage.core.cow.store.impl.Layer;
import cage.core.cow.store.impl.Stat;
import cage.core.cow.store.impl.StoredLines;
import cage.core.cow.store.impl.StoredPaths;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The edits of a kept set, one a line: {@code LAYER PATH BEFORE AFTER clean|conflict}. Each side is {@code -} or a
 * {@link Stat}.
 */
final class EditFile {
    private static final String FILE = "edits";
    private static final String ABSENT = "-";

    private EditFile() {}

    static boolean isIn(Path folder) {
        return Files.exists(folder.resolve(FILE));
    }

    static void delete(Path folder) throws IOException {
        Files.deleteIfExists(folder.resolve(FILE));
    }

    static void write(Path folder, List<Edit> edits) throws IOException {
        StoredLines.write(folder.resolve(FILE), out -> {
            for (Edit edit : edits) {
                out.write(edit.layer().number() + " " + StoredPaths.write(edit.path()) + " " + write(edit.before())
                        + " " + write(edit.after()) + (edit.conflict() ? " conflict\n" : " clean\n"));
            }
        });
    }

    static List<Edit> read(Path folder, List<Layer> layers) throws IOException {
        List<Edit> edits = new ArrayList<>();
        StoredLines.read(folder.resolve(FILE), words -> {
            Layer layer = layers.get(Integer.parseInt(words[0]));
            Path path = StoredPaths.relative(words[1]);
            boolean conflict = !words[4].equals("clean");
            edits.add(
                    new Edit(edits.size(), layer, layer.nameOf(path), path, read(words[2]), read(words[3]), conflict));
        });
        return edits;
    }

    private static String write(@Nullable Stat stat) {
        return stat == null ? ABSENT : stat.toWord();
    }

    private static @Nullable Stat read(String word) {
        return word.equals(ABSENT) ? null : Stat.parse(word);
    }
}
