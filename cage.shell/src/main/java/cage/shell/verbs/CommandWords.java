package cage.shell.verbs;

import cage.api.Command;
import cage.api.SandboxPolicy;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import picocli.CommandLine.Model.CommandSpec;

/** A new sandbox's command. With an image, the words and {@code --entrypoint} mean what they do to {@code docker run}. */
final class CommandWords {
    static final String ENTRYPOINT = "--entrypoint";

    private CommandWords() {}

    static void define(CommandSpec model) {
        model.addPositional(Arguments.commandParameter(
                        0, "The program and its arguments, or with --image those of its entry point."))
                .addOption(Arguments.option(
                        ENTRYPOINT, "PROGRAM", "With --image, replaces its entry point and command. '' leaves none."));
    }

    static Command read(Arguments arguments, SandboxPolicy policy) {
        Optional<String> entrypoint = arguments.value(ENTRYPOINT);
        arguments.require(entrypoint.isEmpty() || policy.image().isPresent(), ENTRYPOINT + " needs --image");
        if (entrypoint.isEmpty() && policy.image().isPresent()) {
            return Command.entrypoint(arguments.rest().toArray(new String[0]));
        }
        List<String> words = new ArrayList<>(arguments.rest());
        entrypoint.filter(program -> !program.isEmpty()).ifPresent(program -> words.add(0, program));
        arguments.require(!words.isEmpty(), "no command was given");
        return Command.builder(words).build();
    }
}
