package cage.shell.verbs;

import static cage.shell.verbs.Arguments.flag;

import cage.api.Change;
import cage.api.ChangeConflictException;
import cage.api.ChangeStore;
import cage.api.Changes;
import cage.api.NoSuchSandboxException;
import cage.api.RiskyChangeException;
import cage.api.Text;
import cage.shell.Messages;
import cage.shell.VerbCaller;
import cage.shell.VerbReply;
import cage.shell.dto.ChangeDTO;
import cage.shell.dto.ChangeSetDTO;
import cage.shell.view.DtoList;
import cage.shell.view.Dtos;
import cage.shell.view.GitPatch;
import cage.shell.view.Json;
import cage.shell.view.Views;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.PositionalParamSpec;

/** {@code changes}: lists the kept sets of changes, and shows, applies or discards one. */
final class ChangesVerb extends Verb {
    private static final List<String> ACTIONS = List.of("--json", "--diff", "--apply", "--discard");

    ChangesVerb() {
        super(
                "changes",
                "[SET] [--json | --diff | --apply [--trust] | --discard] [--conflicts] [PATH...]",
                "Lists, shows, applies or discards kept copy-on-write changes.");
    }

    /** Says why a kept set was not applied, and how to go on. */
    static VerbReply failKept(IOException cause, String name, VerbCaller caller) {
        String command = caller.prefix() + "changes " + name;
        String remedy = "finish with " + command + " --apply";
        if (cause instanceof RiskyChangeException) {
            remedy = "review them with " + command + " --diff, then use --apply --trust or --discard PATH";
        } else if (cause instanceof ChangeConflictException) {
            remedy = "see " + command + " --diff --conflicts, then use --discard --conflicts and --apply";
        }
        return Messages.fail(caller, VerbReply.FAILURE, Messages.describe(cause) + ". The changes are kept: " + remedy);
    }

    @Override
    protected void define(CommandSpec model) {
        model.addPositional(PositionalParamSpec.builder()
                        .index("0")
                        .arity("0..1")
                        .type(String.class)
                        .paramLabel(Arguments.KEPT)
                        .description("The set, which is named after its sandbox. Without it, lists the sets.")
                        .build())
                .addPositional(PositionalParamSpec.builder()
                        .index("1..*")
                        .arity("0..*")
                        .type(List.class)
                        .auxiliaryTypes(String.class)
                        .paramLabel("PATH")
                        .description("Only the changes at or beneath these paths, as listed or relative to the folder.")
                        .build())
                .addOption(Arguments.jsonOption())
                .addOption(flag("--diff", "Prints a patch for git apply."))
                .addOption(flag("--apply", "Applies them to the host, or finishes an apply that stopped."))
                .addOption(flag("--trust", "With --apply, applies risky changes too."))
                .addOption(flag("--discard", "Drops them."))
                .addOption(flag("--conflicts", "Only the changes to paths that the host has changed too."));
    }

    @Override
    protected VerbReply execute(Arguments arguments, VerbCaller caller) throws IOException {
        List<String> actions = ACTIONS.stream().filter(arguments::has).toList();
        arguments.require(actions.size() <= 1, "give only one of " + String.join(" and ", actions));
        arguments.imply("--trust", "--apply");
        arguments.exclude("--conflicts", "--apply", "the host's changes are never overwritten");
        ChangeStore store = caller.services().changes();
        Optional<String> name = arguments.first();
        if (name.isEmpty()) {
            arguments.require(!arguments.has("--conflicts"), "--conflicts needs the name of a set");
            arguments.require(
                    actions.isEmpty() || arguments.has("--json"),
                    String.join("", actions) + " needs the name of a set");
            List<ChangeSetDTO> sets = store.list().stream().map(Dtos::of).toList();
            return VerbReply.of(arguments.has("--json") ? Json.write(sets) : new DtoList<>(sets, Views::changeSets));
        }
        try (Changes changes = store.open(name.get())) {
            if (arguments.has("--discard") && arguments.rest().isEmpty() && !arguments.has("--conflicts")) {
                changes.discard(); // It works also where the changes cannot be listed.
                return VerbReply.of(null);
            }
            return act(changes, name.get(), baseOf(store, name.get()), arguments, caller);
        } catch (NoSuchSandboxException e) {
            return Messages.fail(caller, VerbReply.NO, e);
        }
    }

    private static VerbReply act(Changes changes, String name, Path base, Arguments arguments, VerbCaller caller)
            throws IOException {
        List<Change> all = changes.list();
        Predicate<Change> which = change -> arguments.rest().isEmpty();
        for (String path : arguments.rest()) {
            Predicate<Change> beneath = atOrBeneath(path, base);
            if (all.stream().noneMatch(beneath)) {
                throw new IllegalArgumentException(
                        "no change is at or beneath \"" + path + "\"; see " + caller.prefix() + "changes " + name);
            }
            which = Set.copyOf(all.stream().filter(which.or(beneath)).toList())::contains;
        }
        if (arguments.has("--conflicts")) {
            which = which.and(changes.conflicts()::contains);
        }
        if (arguments.has("--apply")) {
            if (arguments.has("--trust")) {
                changes.trust(which);
            }
            try {
                changes.apply(which);
                return VerbReply.of(null);
            } catch (IOException e) {
                return failKept(e, name, caller);
            }
        }
        if (arguments.has("--discard")) {
            changes.discard(which);
            return VerbReply.of(null);
        }
        List<Change> chosen = all.stream().filter(which).toList();
        if (arguments.has("--diff")) {
            new GitPatch(changes, base, caller.out(), caller.isTerminal(1)).write(chosen);
            return caller.out().checkError()
                    ? Messages.fail(caller, VerbReply.FAILURE, "cannot write to stdout")
                    : VerbReply.of(null);
        }
        List<ChangeDTO> rows = chosen.stream().map(Dtos::of).toList();
        return VerbReply.of(arguments.has("--json") ? Json.write(rows) : new DtoList<>(rows, Views::changes));
    }

    private static Predicate<Change> atOrBeneath(String typed, Path base) {
        if (typed.isEmpty()) {
            return change -> false;
        }
        String prefix = Stream.of(typed.split("/", -1))
                .filter(name -> !name.isEmpty() && !name.equals("."))
                .map(name -> name + "/")
                .collect(Collectors.joining());
        return typed.startsWith("/")
                ? change -> (change.path() + "/").startsWith("/" + prefix)
                : change -> (Text.path(GitPatch.relative(change, base)) + "/").startsWith(prefix);
    }

    /** Returns the host's folder or, if there are several, the one that holds them all. */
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
