package cage.cli;

import cage.shell.verbs.Arguments;
import java.util.List;
import java.util.regex.Pattern;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** What can be completed, read from the labels in a command's model. Bash and Gogo both go by this. */
public final class Completion {
    private static final Pattern CHOICES = Pattern.compile("[a-z]+(\\|[a-z]+)+|KILL\\|TERM");
    private static final Pattern PATH = Pattern.compile("FILE|DIR|SRC");

    private Completion() {}

    /** Returns the words that an option takes, or none if it takes any. */
    public static List<String> choices(OptionSpec option) {
        String label = option.paramLabel();
        return CHOICES.matcher(label).matches() ? List.of(label.split("\\|", -1)) : List.of();
    }

    /** Returns whether an option takes a path. */
    public static boolean takesPath(OptionSpec option) {
        return PATH.matcher(option.paramLabel()).find();
    }

    /** Returns whether a command takes the name of a live sandbox. */
    public static boolean takesSandbox(CommandSpec model) {
        return takes(model, Arguments.SANDBOX);
    }

    /** Returns the options with which {@code ps} lists the names that such a command takes. */
    public static String sandboxListing(CommandSpec model) {
        boolean ended = model.positionalParameters().stream()
                .anyMatch(parameter -> List.of(parameter.description()).contains(Arguments.LIVE_OR_ENDED));
        return ended ? "--quiet --all" : "--quiet";
    }

    /** Returns whether a command takes the name of a kept set of changes. */
    public static boolean takesSet(CommandSpec model) {
        return takes(model, Arguments.KEPT);
    }

    /** Returns whether an option takes the label of one of that set's checkpoints. */
    public static boolean takesCheckpoint(OptionSpec option) {
        return option.paramLabel().equals(Arguments.CHECKPOINT);
    }

    /** Returns whether a command takes images. */
    public static boolean takesImage(CommandSpec model) {
        return takes(model, Arguments.IMAGE);
    }

    /** Returns whether an option takes an image. */
    public static boolean takesImage(OptionSpec option) {
        return option.paramLabel().equals(Arguments.IMAGE);
    }

    static boolean takes(CommandSpec model, String label) {
        return model.positionalParameters().stream()
                .anyMatch(parameter -> parameter.paramLabel().equals(label));
    }
}
