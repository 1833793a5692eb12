package cage.core.cow.impl;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import cage.api.Change;
import cage.api.RiskyChangeException;
import cage.api.Text;
import cage.core.cow.store.impl.Failures;
import cage.core.cow.store.impl.Manifest;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;

/** The edits as the user sees them, each with its risk. Risks are not stored, so a later release judges afresh. */
final class Review {
    private final Map<Edit, Change> changes = new LinkedHashMap<>();
    private final Map<String, Edit> files = new HashMap<>();

    Review(List<Edit> edits, Manifest manifest) throws IOException {
        GitRisks git = new GitRisks(edits);
        LinkRisks links = new LinkRisks(manifest);
        for (Edit edit : edits) {
            Failures.checkInterrupt();
            try {
                changes.put(edit, judge(edit, git, links));
                if (edit.isFile()) {
                    files.put(edit.name(), edit);
                }
            } catch (IOException e) {
                edit.layer().excuse(e, edit.path());
            }
        }
    }

    private static Change judge(Edit edit, GitRisks git, LinkRisks links) throws IOException {
        Change.Builder change = edit.describe();
        if (edit.isLink() && links.leadsOutside(edit)) {
            change.risk(Change.Risk.OUTSIDE_LINK);
        }
        if (edit.creates()) {
            git.of(edit).ifPresent(change::risk);
        }
        return change.build();
    }

    /** Returns the changes of those edits that have one. */
    Set<Change> of(List<Edit> edits) {
        Set<Change> found = new LinkedHashSet<>();
        edits.stream().map(changes::get).filter(Objects::nonNull).forEach(found::add);
        return Collections.unmodifiableSet(found);
    }

    List<Change> list() {
        return List.copyOf(changes.values());
    }

    Change of(Edit edit) {
        return Objects.requireNonNull(changes.get(edit));
    }

    InputStream open(String path) throws IOException {
        Edit edit = files.get(path);
        if (edit == null) {
            throw new NoSuchFileException(Text.printable(path), null, "not an added or modified regular file");
        }
        return Files.newInputStream(edit.inLayer(), NOFOLLOW_LINKS);
    }

    void drop(Edit edit) {
        changes.remove(edit);
        files.remove(edit.name());
    }

    void refuseRisks(List<Edit> edits, Predicate<Change> trusted) throws RiskyChangeException {
        List<String> refused = edits.stream()
                .map(this::of)
                .filter(change -> change.risk().isPresent() && !trusted.test(change))
                .map(change -> change.path() + " (" + change.risk().orElseThrow() + ")")
                .toList();
        if (!refused.isEmpty()) {
            throw new RiskyChangeException(
                    Text.printable("no change was applied, because these could act on the host and are not trusted: "
                            + Failures.some(refused)));
        }
    }
}
