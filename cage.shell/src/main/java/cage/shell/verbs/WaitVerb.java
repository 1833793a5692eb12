package cage.shell.verbs;

import cage.api.Outcome;
import cage.api.SandboxDirectory;
import cage.api.SandboxInfo;
import cage.api.Units;
import cage.shell.Messages;
import cage.shell.VerbCaller;
import cage.shell.VerbReply;
import cage.shell.dto.OutcomeDTO;
import cage.shell.view.Dtos;
import cage.shell.view.Json;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import picocli.CommandLine.Model.CommandSpec;

/** {@code wait}: tells how a sandbox ended, as {@code run} would have. Nothing here touches the sandbox. */
final class WaitVerb extends Verb {
    WaitVerb() {
        super("wait", "[--json] [--timeout TIME] NAME", "Waits for a sandbox to end, and exits as run would have.");
    }

    @Override
    protected void define(CommandSpec model) {
        model.addPositional(Arguments.sandboxParameter(Arguments.LIVE_OR_ENDED))
                .addOption(Arguments.flag("--json", "Prints the outcome, as --report of run writes it."))
                .addOption(Arguments.option(
                        "--timeout",
                        "TIME",
                        "Gives up after this long with status " + VerbReply.STILL_RUNNING + ". The sandbox runs on."))
                .addOption(Arguments.backendOption());
    }

    @Override
    protected VerbReply execute(Arguments arguments, VerbCaller caller) throws IOException, InterruptedException {
        String name = arguments.sandbox();
        Optional<Duration> patience = arguments.time("--timeout");
        SandboxDirectory directory = arguments.launcher(caller.services()).directory();
        // Asked first, since a sandbox that was attached leaves no record of its limits.
        Map<String, List<String>> options =
                RecentEnds.liveOrLast(directory, name).map(SandboxInfo::policy).orElse(Map.of());
        Optional<Outcome> end;
        try (Closeable signals = caller.interruptOnSignal()) {
            end = patience.isPresent() ? directory.await(name, patience.get()) : Optional.of(directory.await(name));
        }
        if (end.isEmpty()) {
            return Messages.fail(
                    caller,
                    VerbReply.STILL_RUNNING,
                    name + " still runs after a wait of " + Units.formatDuration(patience.orElseThrow()));
        }
        ExitStatus.explain(caller, end.get(), options);
        OutcomeDTO report = Dtos.of(name, end.get());
        return new VerbReply(ExitStatus.status(end.get()), arguments.has("--json") ? Json.write(report) : report);
    }
}
