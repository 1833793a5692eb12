package cage.shell.verbs;

import cage.api.NoSuchSandboxException;
import cage.api.SandboxDirectory;
import cage.api.SandboxException;
import cage.shell.Messages;
import cage.shell.VerbCaller;
import cage.shell.VerbReply;
import java.util.LinkedHashSet;
import java.util.Locale;
import picocli.CommandLine.Model.CommandSpec;

/** {@code kill}: ends sandboxes by name. One that fails does not spare the rest. */
final class KillVerb extends Verb {
    KillVerb() {
        super("kill", "[--signal TERM] NAME...", "Kills sandboxes, and returns once their names are free.");
    }

    @Override
    protected void define(CommandSpec model) {
        model.addPositional(Arguments.listParameter(Arguments.SANDBOX, "The sandboxes."))
                .addOption(Arguments.option(
                        "--signal", "KILL|TERM", "With TERM, asks each command to stop and returns at once."))
                .addOption(Arguments.backendOption());
    }

    @Override
    protected VerbReply execute(Arguments arguments, VerbCaller caller) {
        boolean graceful = isGraceful(arguments.value("--signal").orElse("KILL"));
        // The parser takes -15 for a number, and so for a name. Whoever typed it wants no SIGKILL for the other names.
        for (String name : arguments.rest()) {
            arguments.require(!name.startsWith("-"), "unknown option " + name + " (try --signal)");
        }
        SandboxDirectory directory = arguments.launcher(caller.services()).directory();
        int status = 0;
        for (String name : new LinkedHashSet<>(arguments.rest())) {
            try {
                if (graceful) {
                    directory.terminate(name);
                } else {
                    directory.kill(name);
                }
            } catch (SandboxException | IllegalArgumentException e) {
                Messages.say(caller, Messages.describe(e));
                status = Math.max(status, e instanceof NoSuchSandboxException ? VerbReply.NO : VerbReply.FAILURE);
            }
        }
        return new VerbReply(status, null);
    }

    private static boolean isGraceful(String signal) {
        return switch (signal.toUpperCase(Locale.ROOT)) {
            case "TERM", "SIGTERM", "15" -> true;
            case "KILL", "SIGKILL", "9" -> false;
            default -> throw new IllegalArgumentException("--signal: expected KILL or TERM, not \"" + signal + "\"");
        };
    }
}
