package cage.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import cage.api.PolicyOption;
import cage.shell.verbs.Arguments;
import cage.shell.verbs.Verb;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** Writes the man page and the bash completion from the commands' models. The build runs it. */
public final class Manual {
    private Manual() {}

    /** Takes the distribution's {@code share} folder and the version. */
    public static void main(String[] arguments) throws IOException {
        Path share = Path.of(arguments[0]);
        write(share.resolve("man/man1/cage.1"), manPage(arguments[1]));
        write(share.resolve("bash-completion/completions/cage"), completion());
    }

    static String manPage(String version) throws IOException {
        StringBuilder synopsis = new StringBuilder();
        StringBuilder commands = new StringBuilder();
        for (Verb verb : Main.verbs()) {
            synopsis.append(".B cage " + verb.name() + "\n" + roff(verb.synopsis()) + "\n.br\n");
            commands.append(".SS " + verb.name() + "\n" + roff(verb.summary()) + "\n");
            boolean likeRun = !verb.name().equals("run") && verb.model().findOption("--profile") != null;
            commands.append(
                    likeRun ? roff("With a command it also takes the options of run that make a policy.") + "\n" : "");
            for (OptionSpec option : verb.model().options()) {
                if (!option.usageHelp()
                        && !(likeRun
                                && PolicyOption.named(option.longestName().substring(2))
                                        .isPresent())) {
                    String value = option.typeInfo().isBoolean() ? "" : " \\fI" + roff(option.paramLabel()) + "\\fR";
                    commands.append(".TP\n\\fB" + roff(option.longestName()) + "\\fR" + value + "\n")
                            .append(roff(String.join(" ", option.description())) + "\n");
                }
            }
        }
        return template("cage.1")
                .replace("@VERSION@", version)
                .replace("@SYNOPSIS@\n", synopsis)
                .replace("@COMMANDS@\n", commands);
    }

    static String completion() throws IOException {
        StringJoiner names = new StringJoiner(" ");
        StringBuilder table = new StringBuilder();
        for (Verb verb : Main.verbs()) {
            CommandSpec model = verb.model();
            StringJoiner options = new StringJoiner(" ");
            for (OptionSpec option : model.options()) {
                options.add("[" + option.longestName() + "]='" + valueOf(option) + "'");
            }
            names.add(verb.name());
            table.append("    " + verb.name() + ")\n        options=(" + options + ")\n")
                    .append(
                            Completion.takesSandbox(model)
                                    ? "        sandbox='" + Completion.sandboxListing(model) + "'\n"
                                    : "")
                    .append(Completion.takesSet(model) ? "        kept=1\n" : "")
                    .append(Completion.takesImage(model) ? "        image=1\n" : "")
                    .append(Completion.takes(model, Arguments.COMMAND) ? "        program=1\n" : "")
                    .append("        ;;\n");
        }
        return template("completion.bash").replace("@NAMES@", names.toString()).replace("    # @TABLE@\n", table);
    }

    /** Describes an option's value as the completion script reads it. */
    private static String valueOf(OptionSpec option) {
        if (option.typeInfo().isBoolean()) {
            return "";
        }
        if (Completion.takesCheckpoint(option)) {
            return "@";
        }
        if (Completion.takesImage(option)) {
            return "%";
        }
        List<String> choices = Completion.choices(option);
        return Completion.takesPath(option) ? "/" : choices.isEmpty() ? "*" : String.join(" ", choices);
    }

    private static String roff(String text) {
        return "\\&" + text.replace("\\", "\\e").replace("-", "\\-");
    }

    private static String template(String name) throws IOException {
        try (InputStream in = Objects.requireNonNull(Manual.class.getResourceAsStream(name), name)) {
            return new String(in.readAllBytes(), UTF_8);
        }
    }

    private static void write(Path file, String text) throws IOException {
        Files.createDirectories(Objects.requireNonNull(file.getParent()));
        Files.writeString(file, text);
    }
}
