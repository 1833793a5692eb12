package cage.shell.verbs;

import static cage.shell.verbs.Arguments.flag;
import static cage.shell.verbs.Arguments.option;

import cage.api.Change;
import cage.api.ChangeConflictException;
import cage.api.ChangeStore;
import cage.api.Changes;
import cage.api.NoSuchSandboxException;
import cage.api.RiskyChangeException;
import cage.api.Units;
import cage.shell.Messages;
import cage.shell.VerbCaller;
import cage.shell.VerbReply;
import cage.shell.view.DtoList;
import cage.shell.view.Dtos;
import cage.shell.view.GitPatch;
import cage.shell.view.Json;
import cage.shell.view.Views;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.PositionalParamSpec;

/** {@code changes}: lists the kept sets of changes, and acts on the changes or the checkpoints of one. */
final class ChangesVerb extends Verb {
    /** What to do, and to what. A checkpoint or a rollback says both. */
    private static final List<String> ACTIONS =
            List.of("--json", "--quiet", "--diff", "--apply", "--discard", "--checkpoint", "--rollback");

    private static final List<String> SCOPES =
            List.of("--conflicts", "--since", "--checkpoints", "--checkpoint", "--rollback");
    private static final List<String> ON_CHECKPOINTS = List.of("--checkpoints", "--checkpoint", "--rollback");
    private static final List<String> ON_THE_STORE = List.of("--json", "--quiet");

    ChangesVerb() {
        super(
                "changes",
                "[SET] [OPTIONS] [PATH...]",
                "Lists, shows, applies, discards or rolls back kept copy-on-write changes.");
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
                        .description(
                                "A workspace, or a set that is named after its sandbox. Without it, lists the sets.")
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
                .addOption(flag("--quiet", "Prints only the names of the sets."))
                .addOption(flag("--diff", "Prints a patch for git apply."))
                .addOption(flag("--apply", "Applies them to the host, or finishes an apply that stopped."))
                .addOption(flag("--trust", "With --apply, applies risky changes too."))
                .addOption(flag("--discard", "Drops them."))
                .addOption(flag("--conflicts", "Only the changes to paths that the host has changed too."))
                .addOption(
                        option("--checkpoint", "NEW-LABEL", "Records a workspace's present state under a new label."))
                .addOption(option("--rollback", Arguments.CHECKPOINT, "Returns a workspace to a checkpoint."))
                .addOption(option("--since", Arguments.CHECKPOINT, "Lists or diffs what changed since a checkpoint."))
                .addOption(flag(
                        "--checkpoints",
                        "Lists the labels, oldest first. With --discard, drops the checkpoints alone."));
    }

    @Override
    protected VerbReply execute(Arguments arguments, VerbCaller caller) throws IOException {
        check(arguments);
        ChangeStore store = caller.services().changes();
        Optional<String> name = arguments.first();
        if (name.isEmpty()) {
            return listSets(store, arguments);
        }
        try (Changes changes = store.open(name.get())) {
            return ON_CHECKPOINTS.stream().anyMatch(arguments::isGiven)
                    ? actOnCheckpoints(changes, arguments)
                    : act(changes, name.get(), arguments, caller);
        } catch (NoSuchSandboxException e) {
            return Messages.fail(caller, VerbReply.NO, e);
        }
    }

    private static void check(Arguments arguments) {
        arguments.atMostOne(ACTIONS);
        arguments.atMostOne(SCOPES);
        arguments.imply("--trust", "--apply");
        arguments.exclude("--conflicts", "--apply", "the host's changes are never overwritten");
        arguments.exclude("--since", "--apply", "only changes to the host's files can be applied");
        arguments.exclude("--since", "--discard", "--rollback returns to a checkpoint");
        for (String action : List.of("--diff", "--apply")) {
            arguments.exclude("--checkpoints", action, "--since LABEL compares with one, and --rollback returns to it");
        }
        for (String option : ON_CHECKPOINTS) {
            arguments.require(
                    !arguments.isGiven(option) || arguments.rest().isEmpty(),
                    option + " takes no PATH: a checkpoint is of the whole workspace");
        }
        for (String option : List.of("--checkpoint", "--rollback", "--since")) {
            arguments.once(option, "it names one checkpoint");
        }
        if (arguments.first().isPresent()) {
            arguments.require(!arguments.has("--quiet"), "--quiet lists the sets, and takes no name");
            return;
        }
        for (Arguments.Given given : arguments.inOrder()) {
            String option = given.option();
            arguments.require(
                    ON_THE_STORE.contains(option) || !arguments.isGiven(option), option + " needs the name of a set");
        }
    }

    private static VerbReply listSets(ChangeStore store, Arguments arguments) throws IOException {
        return arguments.has("--quiet")
                ? table(store.list().stream().map(ChangeStore.Entry::name).toList(), Views::lines, arguments)
                : table(store.list().stream().map(Dtos::of).toList(), Views::changeSets, arguments);
    }

    private static VerbReply actOnCheckpoints(Changes changes, Arguments arguments) throws IOException {
        if (arguments.isGiven("--checkpoint")) {
            changes.checkpoint(arguments.value("--checkpoint").orElseThrow());
        } else if (arguments.isGiven("--rollback")) {
            changes.rollback(arguments.value("--rollback").orElseThrow());
        } else if (arguments.has("--discard")) {
            changes.discardCheckpoints();
        } else {
            return table(changes.checkpoints(), Views::lines, arguments);
        }
        return VerbReply.of(null);
    }

    private static VerbReply act(Changes changes, String name, Arguments arguments, VerbCaller caller)
            throws IOException {
        if (arguments.has("--discard") && arguments.rest().isEmpty() && !arguments.has("--conflicts")) {
            changes.discard(); // It works also where the changes cannot be listed.
            return VerbReply.of(null);
        }
        ChangeSelection selection = ChangeSelection.of(changes, name, arguments, caller);
        if (arguments.has("--apply")) {
            if (caller.services().selected().isPresent()) {
                HostWrites.requireGranted(caller.services().launcher(), selection.chosen());
            }
            if (arguments.has("--trust")) {
                changes.trust(selection.which());
            }
            try {
                if (arguments.rest().isEmpty()) {
                    changes.apply(); // Only this ends a workspace.
                } else {
                    changes.apply(selection.which());
                }
            } catch (IOException e) {
                return failKept(e, name, caller);
            }
        } else if (arguments.has("--discard")) {
            changes.discard(selection.which());
        } else if (arguments.has("--diff")) {
            diff(changes, selection, arguments, caller);
        } else {
            return table(selection.chosen().stream().map(Dtos::of).toList(), Views::changes, arguments);
        }
        return VerbReply.of(null);
    }

    private static void diff(Changes changes, ChangeSelection selection, Arguments arguments, VerbCaller caller)
            throws IOException {
        GitPatch patch = new GitPatch(changes, arguments.value("--since"), caller.out(), caller.isTerminal(1));
        List<Change> tooLarge = patch.write(selection.chosen(), selection.base());
        if (!tooLarge.isEmpty()) {
            throw new IOException("a patch holds at most " + Units.formatSize(GitPatch.MOST_BYTES)
                    + " of files, so this one lacks " + tooLarge.get(0).path()
                    + (tooLarge.size() > 1 ? " and " + (tooLarge.size() - 1) + " more" : "")
                    + ": name the paths that you want, or use --apply");
        }
    }

    private static <T> VerbReply table(List<T> rows, Function<List<T>, String> view, Arguments arguments) {
        return VerbReply.of(arguments.has("--json") ? Json.write(rows) : new DtoList<>(rows, view));
    }
}
