package cage.shell.verbs;

import cage.api.NoSuchSandboxException;
import cage.api.SandboxDirectory;
import cage.api.SandboxException;
import cage.api.SandboxInfo;
import cage.shell.Messages;
import cage.shell.VerbCaller;
import cage.shell.VerbReply;
import cage.shell.view.Dtos;
import cage.shell.view.Figures;
import cage.shell.view.Json;
import java.io.IOException;
import java.util.Optional;
import picocli.CommandLine.Model.CommandSpec;

/** {@code inspect}: describes one sandbox. */
final class InspectVerb extends Verb {
    InspectVerb() {
        super("inspect", "[--json | --toml] [--all] NAME", "Shows one sandbox and what is in force on it.");
    }

    @Override
    protected void define(CommandSpec model) {
        model.addPositional(Arguments.sandboxParameter(Arguments.LIVE_OR_ENDED))
                .addOption(Arguments.jsonOption())
                .addOption(Arguments.flag("--toml", "Prints its policy as a profile, with variables by name only."))
                .addOption(Arguments.flag("--all", "If no sandbox has the name now, shows the last one on record."))
                .addOption(Arguments.backendOption());
    }

    @Override
    protected VerbReply execute(Arguments arguments, VerbCaller caller) throws IOException {
        arguments.exclude("--json", "--toml", "choose one form");
        SandboxDirectory directory = arguments.launcher(caller.services()).directory();
        SandboxInfo sandbox;
        try {
            sandbox = directory.inspect(arguments.sandbox());
        } catch (NoSuchSandboxException e) {
            // Scripts take the status for the answer to whether it runs.
            Optional<SandboxInfo> last = RecentEnds.last(directory, arguments.sandbox());
            if (last.isEmpty() || !arguments.has("--all")) {
                return Messages.fail(
                        caller,
                        VerbReply.NO,
                        e.getMessage() + last.map(end -> hint(end, caller)).orElse(""));
            }
            sandbox = last.get();
        }
        if (!arguments.has("--toml")) {
            return VerbReply.of(arguments.has("--json") ? Json.write(Dtos.of(sandbox)) : Dtos.of(sandbox));
        }
        // Without an answer the options are empty, which would read as the default policy.
        if (sandbox.started().isEmpty()) {
            throw new SandboxException("the policy of " + sandbox.name() + " is unknown: it is " + sandbox.state());
        }
        if (!sandbox.policyIsWhole()) {
            throw new SandboxException("the policy of " + sandbox.name()
                    + " is too long for the sandbox to keep whole; inspect without --toml shows its start");
        }
        return VerbReply.of(caller.services().profiles().write(sandbox.policy()).stripTrailing());
    }

    private static String hint(SandboxInfo end, VerbCaller caller) {
        return "; the last one on record ended " + Figures.ago(Dtos.of(end).ended)
                + end.outcome().map(outcome -> " with " + outcome).orElse("")
                + ", see " + caller.prefix() + "inspect --all " + end.name();
    }
}
