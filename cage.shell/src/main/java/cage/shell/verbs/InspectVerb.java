package cage.shell.verbs;

import cage.api.NoSuchSandboxException;
import cage.api.SandboxException;
import cage.api.SandboxInfo;
import cage.shell.Messages;
import cage.shell.VerbCaller;
import cage.shell.VerbReply;
import cage.shell.view.Dtos;
import cage.shell.view.Json;
import java.io.IOException;
import picocli.CommandLine.Model.CommandSpec;

/** {@code inspect}: describes one sandbox. */
final class InspectVerb extends Verb {
    InspectVerb() {
        super("inspect", "[--json | --toml] NAME", "Shows one sandbox and what is in force on it.");
    }

    @Override
    protected void define(CommandSpec model) {
        model.addPositional(Arguments.sandboxParameter())
                .addOption(Arguments.jsonOption())
                .addOption(Arguments.flag("--toml", "Prints its policy as a profile, with variables by name only."))
                .addOption(Arguments.backendOption());
    }

    @Override
    protected VerbReply execute(Arguments arguments, VerbCaller caller) throws IOException {
        arguments.exclude("--json", "--toml", "choose one form");
        SandboxInfo sandbox;
        try {
            sandbox = arguments.launcher(caller.services()).directory().inspect(arguments.sandbox());
        } catch (NoSuchSandboxException e) {
            return Messages.fail(caller, VerbReply.NO, e);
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
}
