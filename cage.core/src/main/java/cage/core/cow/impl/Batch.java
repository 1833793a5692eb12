package cage.core.cow.impl;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;

/**
 * The edits of one apply, in the order that keeps every file's content on the host: what is new, then what replaces
 * something, then what is removed. A new folder arrives with its content in one rename, so only the topmost is a step.
 */
final class Batch {
    private final List<Edit> edits;

    /** By name, the edit whose rename brings it, or before whose rename it has to go. */
    private final Map<String, Edit> carriers = new HashMap<>();

    private final Map<Edit, List<Edit>> obstacles = new HashMap<>();

    /** Takes edits in the order of the list. */
    Batch(List<Edit> edits) {
        this.edits = edits;
        for (Edit edit : edits) {
            Edit carrier = carriers.getOrDefault(edit.parentName(), edit);
            if (carrier.creates()) {
                carriers.put(edit.name(), carrier);
                if (edit.removes()) {
                    obstacles.computeIfAbsent(carrier, key -> new ArrayList<>()).add(edit);
                }
            }
        }
        obstacles.values().forEach(Collections::reverse);
    }

    List<Edit> edits() {
        return edits;
    }

    /** Returns the edit whose rename brings this one, which may be itself. */
    Edit carrierOf(Edit edit) {
        return carriers.getOrDefault(edit.name(), edit);
    }

    /** Returns what has to be removed before a rename: something of the other type, after all that is in it. */
    List<Edit> obstaclesOf(Edit edit) {
        return obstacles.getOrDefault(edit, List.of());
    }

    List<Edit> additions() {
        return edits.stream()
                .filter(edit -> isRename(edit) && edit.before() == null)
                .toList();
    }

    /** A file that moved gets its new name before it loses the old, as when logs rotate. A swap has no such order. */
    List<Edit> replacements() {
        Map<Likeness, List<Edit>> bringers = new HashMap<>();
        for (Edit edit : edits) {
            if (edit.isFile() && carrierOf(edit).before() != null) {
                Likeness likeness = Likeness.of(Objects.requireNonNull(edit.after()));
                bringers.computeIfAbsent(likeness, key -> new ArrayList<>()).add(carrierOf(edit));
            }
        }
        Deque<Edit> stack = new ArrayDeque<>(edits.stream()
                .filter(edit -> isRename(edit) && edit.before() != null)
                .toList());
        Set<Edit> seen = new HashSet<>();
        Set<Edit> ordered = new LinkedHashSet<>();
        while (!stack.isEmpty()) {
            Edit edit = stack.element();
            if (!seen.add(edit)) {
                ordered.add(stack.pop());
                continue;
            }
            for (Edit displaced : obstacles.getOrDefault(edit, List.of(edit))) {
                List<Edit> earlier = bringers.remove(Likeness.of(Objects.requireNonNull(displaced.before())));
                if (earlier != null) {
                    earlier.stream().filter(other -> !seen.contains(other)).forEach(stack::push);
                }
            }
        }
        return List.copyOf(ordered);
    }

    /** Each folder comes after its content. */
    List<Edit> removals() {
        return backwards(edit -> edit.after() == null && !carriers.containsKey(edit.name()));
    }

    /** The folders that only get other permissions, deepest first, because those may shut the caller out. */
    List<Edit> modes() {
        return backwards(edit -> edit.wasFolder() && edit.isFolder());
    }

    private boolean isRename(Edit edit) {
        return edit.equals(carriers.get(edit.name()));
    }

    private List<Edit> backwards(Predicate<Edit> which) {
        List<Edit> chosen = new ArrayList<>(edits.stream().filter(which).toList());
        Collections.reverse(chosen);
        return chosen;
    }
}
