package cage.shell.verbs;

import cage.api.Change;
import cage.api.ChangeStore;
import cage.api.Changes;
import cage.api.Text;
import cage.shell.VerbCaller;
import cage.shell.view.GitPatch;
import cage.shell.view.Views;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The changes of a set that {@code --since}, {@code --conflicts} and the paths choose.
 *
 * @param base the host's folder or, if there are several, the one that holds them all
 */
record ChangeSelection(List<Change> chosen, Path base) {
    static ChangeSelection of(Changes changes, String name, Arguments arguments, VerbCaller caller) throws IOException {
        Optional<String> since = arguments.value("--since");
        List<Change> all = since.isPresent() ? changes.since(since.get()) : changes.list();
        Path base = baseOf(caller.services().changes(), name);
        Set<Change> chosen = new HashSet<>(arguments.rest().isEmpty() ? all : List.of());
        for (String path : arguments.rest()) {
            List<Change> beneath = all.stream()
                    .filter(atOrBeneath(path, base, UnaryOperator.identity()))
                    .toList();
            if (beneath.isEmpty()) {
                // A name that is not UTF-8 can be typed only with the list's escapes.
                beneath = all.stream()
                        .filter(atOrBeneath(path, base, Text::printable))
                        .toList();
            }
            if (beneath.isEmpty()) {
                throw new IllegalArgumentException("no change is at or beneath \"" + path + "\"; see " + caller.prefix()
                        + "changes " + name
                        + since.map(label -> " --since " + Views.quote(label)).orElse(""));
            }
            chosen.addAll(beneath);
        }
        if (arguments.has("--conflicts")) {
            chosen.retainAll(changes.conflicts());
        }
        return new ChangeSelection(all.stream().filter(chosen::contains).toList(), base);
    }

    Predicate<Change> which() {
        return new HashSet<>(chosen)::contains;
    }

    private static Predicate<Change> atOrBeneath(String typed, Path base, UnaryOperator<String> spelling) {
        if (typed.isEmpty()) {
            return change -> false;
        }
        String prefix = Stream.of(typed.split("/", -1))
                .filter(name -> !name.isEmpty() && !name.equals("."))
                .map(name -> name + "/")
                .collect(Collectors.joining());
        return typed.startsWith("/")
                ? change -> spelling.apply(change.path() + "/").startsWith("/" + prefix)
                : change -> spelling.apply(Text.path(GitPatch.relative(change, base)) + "/")
                        .startsWith(prefix);
    }

    private static Path baseOf(ChangeStore store, String name) throws IOException {
        List<Path> folders = store.list().stream()
                .filter(entry -> entry.name().equals(name))
                .flatMap(entry -> entry.folders().stream())
                .toList();
        Path base = folders.isEmpty() ? Path.of("/") : folders.get(0);
        for (Path folder : folders) {
            while (!folder.startsWith(base)) {
                base = Objects.requireNonNull(base.getParent());
            }
        }
        return base;
    }
}
