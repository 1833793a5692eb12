package cage.shell.verbs;

import cage.api.HostPath;
import cage.api.SandboxLauncher;
import cage.api.Units;
import cage.shell.Services;
import cage.shell.VerbCaller;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Model.PositionalParamSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;

/** The parsed words of one command, and the kinds of option that a command can define. All values are text. */
public final class Arguments {
    /** The label of a parameter that names a live sandbox. */
    public static final String SANDBOX = "NAME";
    /** The description of such a parameter that can also name one that has ended. */
    public static final String LIVE_OR_ENDED = "The sandbox, live or recently ended.";
    /** The label of a parameter that names a kept set of changes. */
    public static final String KEPT = "SET";
    /** The label of an option that names a checkpoint of that set. */
    public static final String CHECKPOINT = "LABEL";
    /** The label of a parameter or an option that names an image. */
    public static final String IMAGE = "REF";
    /** The label of the parameter that takes a program and its arguments. */
    public static final String COMMAND = "COMMAND";

    private final ParseResult parsed;

    record Given(String option, String value) {}

    Arguments(ParseResult parsed) {
        this.parsed = parsed;
    }

    /** Returns an option without a value. */
    public static OptionSpec flag(String name, String help) {
        return OptionSpec.builder(name).type(boolean.class).description(help).build();
    }

    /** Returns an option with a value. */
    public static OptionSpec option(String name, String label, String help) {
        return OptionSpec.builder(name)
                .type(String.class)
                .paramLabel(label)
                .description(help)
                .build();
    }

    static OptionSpec backendOption() {
        return option("--backend", "helper|jnr", "Uses this backend in place of the selected one.");
    }

    static OptionSpec jsonOption() {
        return flag("--json", "Prints JSON.");
    }

    static PositionalParamSpec sandboxParameter(String help) {
        return PositionalParamSpec.builder()
                .index("0")
                .arity("1")
                .required(true)
                .type(String.class)
                .paramLabel(SANDBOX)
                .description(help)
                .build();
    }

    /** Returns a parameter that takes one word or more. */
    static PositionalParamSpec listParameter(String label, String help) {
        return PositionalParamSpec.builder()
                .arity("1..*")
                .required(true)
                .type(List.class)
                .auxiliaryTypes(String.class)
                .paramLabel(label)
                .description(help)
                .build();
    }

    /** Returns a parameter that takes its word and all that follow, so that none is read as an option of cage. */
    static PositionalParamSpec commandParameter(int index, String help) {
        return PositionalParamSpec.builder()
                .index(index + "..*")
                .arity("0..*")
                .type(List.class)
                .auxiliaryTypes(String.class)
                .paramLabel(COMMAND)
                .description(help + " The options of cage end here.")
                .parameterConsumer((stack, parameter, model) -> {
                    List<String> words = new ArrayList<>(stack);
                    Collections.reverse(words);
                    stack.clear();
                    parameter.setValue(words);
                })
                .build();
    }

    /** Returns whether a flag is on. */
    public boolean has(String flag) {
        return parsed.matchedOptionValue(flag, false);
    }

    /** Returns the last value given to an option. */
    public Optional<String> value(String option) {
        return Optional.ofNullable(parsed.matchedOptionValue(option, null));
    }

    /** Returns the last value given to an option that takes a time. */
    Optional<Duration> time(String option) {
        try {
            return value(option).map(Units::parseDuration);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(option + ": " + e.getMessage(), e);
        }
    }

    /** Returns every value given to an option. */
    List<String> values(String option) {
        return inOrder().stream()
                .filter(given -> given.option().equals(option))
                .map(Given::value)
                .toList();
    }

    /** Returns each use of an option, as they were typed. A flag always has its last value. */
    List<Given> inOrder() {
        Map<String, Iterator<String>> values = new HashMap<>();
        List<Given> all = new ArrayList<>();
        for (OptionSpec option : parsed.matchedOptions()) {
            String name = option.longestName();
            Iterator<String> typed = values.computeIfAbsent(
                    name, key -> option.originalStringValues().iterator());
            all.add(new Given(name, option.typeInfo().isBoolean() ? String.valueOf(has(name)) : typed.next()));
        }
        return all;
    }

    String sandbox() {
        return parsed.matchedPositionalValue(0, "");
    }

    /** Returns the first parameter, if it was given. */
    Optional<String> first() {
        return Optional.ofNullable(parsed.matchedPositionalValue(0, null));
    }

    /** Returns the words of the last parameter. */
    List<String> rest() {
        List<PositionalParamSpec> parameters = parsed.commandSpec().positionalParameters();
        List<String> words = parameters.get(parameters.size() - 1).getValue();
        return words == null ? List.of() : words;
    }

    SandboxLauncher launcher(Services services) {
        Optional<String> backend = value("--backend");
        return backend.isPresent() ? services.launcher(backend.get()) : services.launcher();
    }

    /** Returns the absolute host path that an option names. */
    Optional<Path> path(String option, VerbCaller caller) throws IOException {
        Optional<String> value = value(option);
        if (value.isEmpty()) {
            return Optional.empty();
        }
        require(!value.get().isEmpty(), option + " needs the name of a file");
        require(!value.get().equals("-"), option + " needs the name of a file, such as /dev/stdout or ./-");
        // HostPath can make a Path of any text in any locale; as an absolute one it leaves the JVM's own folder out.
        Path root = Path.of("/");
        Path path = HostPath.of("/" + value.get()).toPath();
        boolean relative = !value.get().startsWith("/") && !path.equals(root);
        return Optional.of(relative ? caller.directory().resolve(path.subpath(0, path.getNameCount())) : path);
    }

    /** Refuses {@code option} together with {@code other}. */
    void exclude(String option, String other, String reason) {
        require(!(isGiven(option) && isGiven(other)), option + " cannot be used with " + other + ": " + reason);
    }

    /** Refuses any two of these together. */
    void atMostOne(List<String> options) {
        List<String> given = options.stream().filter(this::isGiven).toList();
        require(given.size() <= 1, "give only one of " + String.join(" and ", given));
    }

    /** Refuses a second use of {@code option}. */
    void once(String option, String reason) {
        require(values(option).size() <= 1, option + " can be given only once: " + reason);
    }

    /** Refuses {@code option} without {@code other}. */
    void imply(String option, String other) {
        require(!isGiven(option) || isGiven(other), option + " needs " + other);
    }

    void require(boolean condition, String problem) {
        if (!condition) {
            throw new ParameterException(parsed.commandSpec().commandLine(), problem);
        }
    }

    boolean isGiven(String option) {
        OptionSpec matched = parsed.matchedOption(option);
        return matched != null && !Boolean.FALSE.equals(matched.getValue());
    }
}
