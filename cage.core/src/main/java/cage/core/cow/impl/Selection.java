package cage.core.cow.impl;

import cage.api.SandboxException;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/** Completes a choice of edits, so that it can be applied or discarded without the others. */
final class Selection {
    private Selection() {}

    /** Leaves waiting whatever would have to go with the other edits, should those be discarded. */
    static List<Edit> toApply(List<Edit> waiting, Predicate<Edit> which) throws IOException {
        Set<Edit> chosen = withFolders(waiting, which);
        Set<Edit> left = toDiscard(waiting, edit -> !chosen.contains(edit));
        return waiting.stream().filter(edit -> !left.contains(edit)).toList();
    }

    /** Adds the new folders that the chosen edits lie in, and leaves out the removal of folders that are not emptied. */
    private static Set<Edit> withFolders(List<Edit> waiting, Predicate<Edit> which) throws SandboxException {
        Map<String, Edit> needed = new HashMap<>();
        Set<String> occupied = new HashSet<>();
        Set<Edit> chosen = new HashSet<>();
        for (int i = waiting.size() - 1; i >= 0; i--) {
            Edit edit = waiting.get(i);
            boolean wanted = which.test(edit);
            Edit content = edit.creates() ? needed.get(edit.name()) : null;
            if (!wanted && content != null && edit.before() != null) {
                throw new SandboxException(content.name() + " needs a folder in place of the file " + edit.name()
                        + "; apply that change too");
            }
            if ((wanted || content != null) && !(edit.removes() && occupied.contains(edit.name()))) {
                chosen.add(edit);
                if (edit.creates()) {
                    needed.put(edit.parentName(), edit);
                }
            } else if (edit.before() != null) {
                occupied.add(edit.parentName());
            }
        }
        return chosen;
    }

    /** Adds what cannot be applied without the chosen edits, or would then destroy a file that was only renamed. */
    static Set<Edit> toDiscard(List<Edit> waiting, Predicate<Edit> which) throws IOException {
        Set<Edit> chosen = withDependents(waiting, which);
        while (chosen.addAll(Renames.oldNames(waiting, chosen))) {
            chosen = withDependents(waiting, chosen::contains);
        }
        return chosen;
    }

    /** Adds what lies in a chosen new folder, and the removal of the folders that keep a chosen file. */
    private static Set<Edit> withDependents(List<Edit> waiting, Predicate<Edit> which) {
        Set<Edit> chosen = new HashSet<>();
        Set<String> unmade = new HashSet<>();
        for (Edit edit : waiting) {
            if (unmade.contains(edit.parentName()) || which.test(edit)) {
                chosen.add(edit);
                if (edit.isFolder() && edit.creates()) {
                    unmade.add(edit.name());
                }
            }
        }
        Set<String> occupied = new HashSet<>();
        for (int i = waiting.size() - 1; i >= 0; i--) {
            Edit edit = waiting.get(i);
            if (chosen.contains(edit) || (edit.removes() && occupied.contains(edit.name()))) {
                chosen.add(edit);
                if (edit.before() != null) {
                    occupied.add(edit.parentName());
                }
            }
        }
        return chosen;
    }
}
