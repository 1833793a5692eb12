package cage.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import cage.shell.VerbCaller;
import cage.shell.VerbReply;
import cage.shell.verbs.Arguments;
import cage.shell.verbs.Verb;
import java.io.IOException;
import java.util.Optional;
import picocli.CommandLine.Model.CommandSpec;

/** {@code shell}: Gogo on an embedded Felix. */
final class ShellVerb extends Verb {
    ShellVerb() {
        super("shell", "[-c SCRIPT]", "Opens the Gogo shell on an embedded OSGi framework.");
    }

    @Override
    protected void define(CommandSpec model) {
        model.addOption(Arguments.option("-c", "SCRIPT", "Runs a script and exits with its status."));
    }

    @Override
    protected VerbReply execute(Arguments arguments, VerbCaller caller) throws IOException, InterruptedException {
        Optional<String> script = arguments.value("-c");
        if (script.isEmpty() && !caller.isTerminal(0)) {
            script = Optional.of(new String(System.in.readAllBytes(), UTF_8).replaceFirst("^\\uFEFF", ""));
        }
        try (EmbeddedFramework framework = new EmbeddedFramework()) {
            return new VerbReply(framework.start().applyAsInt(script), null);
        }
    }
}
