package cage.shell.verbs;

import static cage.shell.verbs.Arguments.flag;
import static cage.shell.verbs.Arguments.option;

import cage.api.Changes;
import cage.api.Command;
import cage.api.Mount;
import cage.api.Outcome;
import cage.api.PolicyOption;
import cage.api.Redirect;
import cage.api.SandboxException;
import cage.api.SandboxLauncher;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.shell.VerbCaller;
import cage.shell.VerbReply;
import cage.shell.dto.ChangeDTO;
import cage.shell.dto.OutcomeDTO;
import cage.shell.view.Dtos;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;

/** {@code run}: starts a command in a new sandbox, in the foreground or detached. */
final class RunVerb extends Verb {
    RunVerb() {
        super("run", "[OPTIONS] [--] [COMMAND...]", "Runs a command in a new sandbox.");
    }

    @Override
    protected void define(CommandSpec model) {
        model.addOption(option("--name", "NAME", "Names the sandbox, in place of a generated name."))
                .addOption(Arguments.backendOption())
                .addOption(flag("--detach", "Prints the name and returns, while the sandbox runs on."))
                .addOption(option("--output", "FILE", "With --detach, appends stdout and stderr to a file."))
                .addOption(flag("--idle", "With --detach, runs no command: the sandbox stays for exec."))
                .addOption(option("--report", "FILE", "Writes the outcome to a file as JSON."))
                .addOption(flag(
                        "--apply",
                        "Applies the changes in --cow folders to the host after exit 0, or keeps them if it cannot."))
                .addOption(Foreground.ttyOption());
        CommandWords.define(model);
        PolicyArguments.define(model);
    }

    @Override
    protected VerbReply execute(Arguments arguments, VerbCaller caller) throws IOException, InterruptedException {
        arguments.exclude("--report", "--detach", "nobody waits for the outcome");
        arguments.exclude("--apply", "--detach", "nobody waits for the outcome, but --keep-changes keeps the work");
        arguments.exclude("--tty", "--detach", "nobody is at the terminal");
        arguments.exclude("--output", "--idle", "no command writes to it");
        arguments.exclude(CommandWords.ENTRYPOINT, "--idle", "no command runs");
        arguments.imply("--output", "--detach");
        arguments.imply("--idle", "--detach");
        // An option whose value was forgotten has taken the command, so its complaint comes first.
        SandboxPolicy policy = PolicyArguments.read(arguments, caller);
        arguments.require(!arguments.has("--idle") || arguments.rest().isEmpty(), "--idle takes no command");
        Command command = arguments.has("--idle") ? null : CommandWords.read(arguments, policy);
        arguments.require(!arguments.has("--apply") || hasCopyOnWrite(policy), "--apply needs --cow");
        SandboxLauncher launcher = arguments.launcher(caller.services());
        if (arguments.has("--apply")) {
            HostWrites.requireGranted(launcher, policy);
        }
        return command == null || arguments.has("--detach")
                ? detach(launcher, policy, command, arguments, caller)
                : attend(launcher, policy, command, arguments, caller);
    }

    private static VerbReply detach(
            SandboxLauncher launcher,
            SandboxPolicy asked,
            @Nullable Command main,
            Arguments arguments,
            VerbCaller caller)
            throws IOException, InterruptedException {
        Optional<Path> output = arguments.path("--output", caller);
        SandboxPolicy policy = asked.toBuilder()
                .newSession(true)
                .stopWithCaller(false)
                .network(asked.network().ownGateway(asked.network().isFiltered()))
                .build();
        JudgedLaunch judged = JudgedLaunch.prepare(launcher, policy, caller);
        SandboxProcess process;
        if (main == null) {
            Optional<String> name = arguments.value("--name");
            process =
                    judged.launch(ready -> name.isPresent() ? launcher.open(name.get(), ready) : launcher.open(ready));
        } else {
            Command command = main.toBuilder()
                    .stdin(Redirect.discard())
                    .stdout(output.map(Redirect::appendTo).orElse(Redirect.discard()))
                    .stderr(Redirect.stdout())
                    .build();
            process = judged.launch(ready -> start(launcher, ready, command, arguments));
        }
        process.detach();
        return VerbReply.of(process.name());
    }

    private static VerbReply attend(
            SandboxLauncher launcher, SandboxPolicy asked, Command main, Arguments arguments, VerbCaller caller)
            throws IOException, InterruptedException {
        Optional<Path> reportFile = arguments.path("--report", caller);
        JudgedLaunch judged = JudgedLaunch.prepare(launcher, inForeground(asked, caller), caller);
        SandboxPolicy policy = judged.inForce();
        try (OutcomeReport report = OutcomeReport.open(reportFile, caller);
                Foreground foreground = new Foreground(caller, arguments, main, policy.grace(), !policy.newSession());
                SandboxProcess process =
                        judged.launch(ready -> start(launcher, ready, foreground.command(), arguments))) {
            Outcome outcome = foreground.await(process);
            ExitStatus.explain(caller, outcome, PolicyOption.describe(policy));
            MissingHosts.explain(caller, outcome, policy, launcher);
            OutcomeDTO result = Dtos.of(process.name(), outcome);
            try (Changes changes = process.changes().orElse(null)) {
                String kept = null;
                try {
                    try {
                        if (changes != null) {
                            // From here on no failure loses the work that was to be applied.
                            kept = arguments.has("--apply") && outcome.succeeded()
                                    ? secure(changes, process.name())
                                    : null;
                            result.changes = listed(changes, policy, arguments, caller);
                        }
                    } finally {
                        // The command can make its changes unreadable, and must not keep an old report that way.
                        report.write(result);
                    }
                    if (changes != null && kept != null) {
                        changes.apply();
                    }
                } catch (IOException e) {
                    if (kept == null) {
                        throw e;
                    }
                    return ChangesVerb.failKept(e, kept, caller);
                }
            }
            return new VerbReply(ExitStatus.status(outcome), result);
        }
    }

    /** Keeps changes that are about to be applied, also in a store that is full, and returns their name. */
    private static String secure(Changes changes, String sandbox) throws IOException {
        try {
            return changes.keep();
        } catch (SandboxException noRoom) {
            changes.apply(change -> false); // Any apply keeps them, and none is refused for room.
            return changes.list().isEmpty() ? sandbox : changes.keep();
        }
    }

    /** A workspace holds the work of many runs, so a run lists it only for a reader. */
    private static @Nullable List<ChangeDTO> listed(
            Changes changes, SandboxPolicy policy, Arguments arguments, VerbCaller caller) throws IOException {
        boolean unread = policy.keepChanges().isPresent() && !arguments.isGiven("--report") && !caller.takesValue();
        return unread ? null : changes.list().stream().map(Dtos::of).toList();
    }

    static SandboxPolicy inForeground(SandboxPolicy asked, VerbCaller caller) {
        return asked.toBuilder()
                .stopWithCaller(true)
                .newSession(asked.newSession() || !caller.sharesProcessGroup())
                .build();
    }

    private static SandboxProcess start(
            SandboxLauncher launcher, SandboxPolicy policy, Command command, Arguments arguments) throws IOException {
        Optional<String> name = arguments.value("--name");
        return name.isPresent() ? launcher.start(name.get(), policy, command) : launcher.start(policy, command);
    }

    private static boolean hasCopyOnWrite(SandboxPolicy policy) {
        return policy.mounts().stream().anyMatch(mount -> mount.kind().equals(Mount.Kind.COPY_ON_WRITE));
    }
}
