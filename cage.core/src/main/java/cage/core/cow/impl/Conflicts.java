package cage.core.cow.impl;

import cage.api.ChangeConflictException;
import cage.api.Text;
import cage.core.cow.store.impl.Failures;
import cage.core.cow.store.impl.Folders;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Finds the paths that the host has changed too. */
final class Conflicts {
    /** The edits that cannot be applied, by their numbers. */
    private final BitSet refused = new BitSet();

    private final Set<String> names = new LinkedHashSet<>();

    /** Mounts can show the same host path twice. */
    private final List<String> doubles = new ArrayList<>();

    /** Looks at the host now. The edits are in the order of the list. */
    Conflicts(List<Edit> edits, Journal journal) throws IOException {
        Map<Path, Edit> byHostPath = new HashMap<>();
        for (Edit edit : edits) {
            Edit other = byHostPath.put(edit.onHost(), edit);
            if (other != null) {
                refused.set(other.number());
                refused.set(edit.number());
                doubles.add(edit.onHost() + " both as " + other.name() + " and as " + edit.name());
            }
        }
        HostState host = new HostState(journal);
        for (Edit edit : edits) {
            Failures.checkInterrupt();
            Edit parent = byHostPath.get(edit.layer().source().resolve(edit.parent()));
            boolean hasPlace = host.hasFolder(edit.layer(), edit.parent()) || (parent != null && parent.creates());
            if (!host.isOfSameSource(edit)) {
                add(edit, edit.layer().target());
            } else if (edit.conflict() || !hasPlace || !host.isAsCompared(edit)) {
                add(edit, edit.name());
            } else if (edit.removes() && host.hasFolder(edit.layer(), edit.path())) {
                Folders.eachChild(edit.onHost(), child -> {
                    if (!byHostPath.containsKey(child)) {
                        add(edit, edit.name() + "/" + Text.fileName(child) + " (in the removed " + edit.name() + ")");
                    }
                });
            }
        }
    }

    boolean contains(Edit edit) {
        return refused.get(edit.number());
    }

    /** Throws unless the host is ready for all of the edits. */
    void refuse() throws ChangeConflictException {
        if (!doubles.isEmpty()) {
            throw because("the program changed " + doubles.get(0));
        }
        if (!names.isEmpty()) {
            throw because("the host has also changed " + Failures.some(List.copyOf(names)));
        }
    }

    /** The last look at one path, just before it is changed. */
    static void refuseLate(Edit edit, Journal journal) throws IOException {
        if (!new HostState(journal).isAsCompared(edit)) {
            throw new ChangeConflictException(
                    Text.printable("the apply stopped, because the host has also changed " + edit.name()));
        }
    }

    private void add(Edit edit, String name) {
        refused.set(edit.number());
        names.add(name);
    }

    private static ChangeConflictException because(String cause) {
        return new ChangeConflictException(Text.printable("no change was applied, because " + cause));
    }
}
