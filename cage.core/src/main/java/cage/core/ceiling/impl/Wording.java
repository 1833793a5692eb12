package cage.core.ceiling.impl;

import cage.api.Ceiling;
import cage.api.CeilingException;
import cage.api.HostPath;
import cage.api.PolicyOption;
import cage.api.SandboxPolicy;
import cage.api.Text;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;

/** One ceiling's entries as values, and the words for a refusal. It knows which keys no rule has asked for. */
final class Wording {
    private static final int MOST_SHOWN = 8;

    private final Ceiling ceiling;
    private final Set<String> read = new HashSet<>();

    Wording(Ceiling ceiling) {
        this.ceiling = ceiling;
    }

    Path base() {
        return ceiling.base();
    }

    /** Parses each value of a key that takes a list. */
    <T> List<T> all(String key, Function<String, T> parser) throws CeilingException {
        read.add(key);
        List<T> values = new ArrayList<>();
        for (Ceiling.Entry entry : entries(key)) {
            if (!entry.value().isEmpty()) {
                values.add(parse(entry, entry.value(), parser));
            }
        }
        return values;
    }

    /** Parses the value of a key that takes one. */
    <T> Optional<T> one(String key, Function<String, T> parser) throws CeilingException {
        read.add(key);
        List<Ceiling.Entry> entries = entries(key);
        if (entries.isEmpty()) {
            return Optional.empty();
        }
        boolean joins = PolicyOption.named(key)
                .filter(option -> option.syntax().contains("[,"))
                .isPresent();
        if (entries.size() > 1 && !joins) {
            throw invalid(entries.get(1), key + " takes one value, not a list");
        }
        String text = entries.stream().map(Ceiling.Entry::value).collect(Collectors.joining(","));
        return Optional.of(parse(entries.get(0), text, parser));
    }

    /** Like {@link #all}, and each value is read as a profile's: into a policy that has no other setting. */
    List<SandboxPolicy> policies(String key) throws CeilingException {
        return all(key, value -> policyWith(key, value));
    }

    /** Like {@link #one}, read in the same way. */
    Optional<SandboxPolicy> policy(String key) throws CeilingException {
        return one(key, value -> policyWith(key, value));
    }

    /** Returns whether a flag is there and true. */
    boolean isOn(String key) throws CeilingException {
        return policy(key)
                .filter(policy -> !policy.equals(SandboxPolicy.defaults()))
                .isPresent();
    }

    /** Refuses the first entry that no rule has asked for, so that none is ever ignored. */
    void requireAllRead() throws CeilingException {
        for (Ceiling.Entry entry : ceiling.entries()) {
            if (!read.contains(entry.key())) {
                throw invalid(entry, Text.printable(entry.key()) + " bounds nothing in a ceiling; " + insteadOf(entry));
            }
        }
    }

    /** @param asked what the launch has, such as "memory 2G" */
    CeilingException refusal(String key, String asked) {
        return refusal(key, asked, "ask for less, or have the operator change that");
    }

    CeilingException refusal(String key, String asked, String remedy) {
        return new CeilingException(
                key, Text.printable("the ceiling refuses " + asked + ": " + cite(key) + "; " + remedy));
    }

    /** Says where the ceiling has a key and with which values, or that it lacks it. */
    String cite(String key) {
        List<Ceiling.Entry> entries = entries(key);
        if (entries.isEmpty()) {
            return ceiling.source() + " has no key " + key + " that grants it";
        }
        String values = entries.stream()
                .limit(MOST_SHOWN)
                .filter(entry -> !entry.value().isEmpty())
                .map(entry -> "\"" + entry.value() + "\"")
                .collect(Collectors.joining(", ", "", entries.size() > MOST_SHOWN ? ", ..." : ""));
        Ceiling.Entry first = entries.get(0);
        return placeOf(first) + (first.line().isPresent() ? "," : "") + " has " + key + " = "
                + (entries.size() > 1 || values.isEmpty() ? "[" + values + "]" : values);
    }

    /** For a key that is there, and does not go with another. */
    CeilingException contradiction(String key, String problem) {
        return invalid(entries(key).get(0), problem);
    }

    /** For a policy that cannot take what the ceiling adds. Only these keys add something that can fail. */
    CeilingException clash(String problem) {
        String key = problem.startsWith("label")
                ? "label"
                : problem.contains("rules") ? "deny-host" : problem.contains("secret") ? "env" : "hostname";
        return refusal(key, "a policy that does not go with its " + key, problem);
    }

    /** Returns the ceiling's own file, if it has one. */
    Optional<Path> file() {
        return Optional.of(ceiling.source())
                .filter(name -> name.startsWith("/"))
                .map(name -> HostPath.of(name).toPath());
    }

    boolean has(String key) {
        return !entries(key).isEmpty();
    }

    private static String insteadOf(Ceiling.Entry entry) {
        return switch (entry.key()) {
            case "hide", "protect" -> "a policy picks the paths inside, so grant only the folders beside it";
            case "tmpfs" -> "remove it, since memory covers every tmpfs";
            default -> "remove it";
        };
    }

    private SandboxPolicy policyWith(String key, String value) {
        SandboxPolicy.Builder policy = SandboxPolicy.builder();
        PolicyOption.named(key).orElseThrow().apply(policy, value, ceiling.base());
        return policy.build();
    }

    private <T> T parse(Ceiling.Entry entry, String text, Function<String, T> parser) throws CeilingException {
        try {
            return parser.apply(text);
        } catch (IllegalArgumentException e) {
            String message = String.valueOf(e.getMessage());
            throw invalid(entry, message.startsWith(entry.key()) ? message : entry.key() + ": " + message);
        }
    }

    private CeilingException invalid(Ceiling.Entry entry, String problem) {
        return new CeilingException(
                Text.printable("no sandbox starts until the ceiling is corrected: " + placeOf(entry) + ": " + problem),
                new IllegalArgumentException(problem));
    }

    private String placeOf(Ceiling.Entry entry) {
        return ceiling.source()
                + (entry.line().isPresent() ? ", line " + entry.line().getAsInt() : "");
    }

    private List<Ceiling.Entry> entries(String key) {
        return ceiling.entries().stream()
                .filter(entry -> entry.key().equals(key))
                .toList();
    }
}
