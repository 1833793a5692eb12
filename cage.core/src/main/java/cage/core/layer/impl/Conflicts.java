package cage.core.layer.impl;

import cage.api.ChangeConflictException;
import cage.api.Text;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Finds the paths that the host has changed too. */
final class Conflicts {
    private Conflicts() {}

    /** Throws unless the host is ready for all of the edits, which are in the order of the list. */
    static void refuse(List<Edit> edits, Journal journal) throws IOException {
        // Mounts can show the same host path twice.
        Map<Path, Edit> byHostPath = new HashMap<>();
        for (Edit edit : edits) {
            Edit other = byHostPath.put(edit.onHost(), edit);
            if (other != null) {
                throw because(
                        "the program changed " + edit.onHost() + " both as " + other.name() + " and as " + edit.name());
            }
        }
        HostState host = new HostState(journal);
        Set<String> names = new LinkedHashSet<>();
        for (Edit edit : edits) {
            Failures.checkInterrupt();
            Edit parent = byHostPath.get(edit.layer().source().resolve(edit.parent()));
            boolean hasPlace = host.hasFolder(edit.layer(), edit.parent()) || (parent != null && parent.creates());
            if (edit.conflict() || !hasPlace || !host.isAsCompared(edit)) {
                names.add(edit.name());
            } else if (edit.removes() && host.hasFolder(edit.layer(), edit.path())) {
                Folders.eachChild(edit.onHost(), child -> {
                    if (!byHostPath.containsKey(child)) {
                        names.add(edit.name() + "/" + Text.fileName(child) + " (in the removed " + edit.name() + ")");
                    }
                });
            }
        }
        if (!names.isEmpty()) {
            throw because("the host has also changed " + Failures.some(List.copyOf(names)));
        }
    }

    /** Throws if the host has put something else in the place of a folder that has edits. */
    static void refuseOtherSources(List<Edit> edits) throws IOException {
        for (Layer layer : edits.stream().map(Edit::layer).distinct().toList()) {
            if (!HostState.hasSource(layer)) {
                throw because("the host has also changed " + layer.target());
            }
        }
    }

    /** The last look at one path, just before it is changed. */
    static void refuseLate(Edit edit, Journal journal) throws IOException {
        if (!new HostState(journal).isAsCompared(edit)) {
            throw new ChangeConflictException(
                    Text.printable("the apply stopped, because the host has also changed " + edit.name()));
        }
    }

    private static ChangeConflictException because(String cause) {
        return new ChangeConflictException(Text.printable("no change was applied, because " + cause));
    }
}
