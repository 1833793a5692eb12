package cage.metrics.impl;

import cage.api.Ceiling;
import cage.api.CeilingException;
import cage.api.CommandNotExecutableException;
import cage.api.CommandNotFoundException;
import cage.api.Limit;
import cage.api.NameInUseException;
import cage.api.NoSuchSandboxException;
import cage.api.Outcome;
import cage.api.SandboxException;
import cage.api.SandboxUnavailableException;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The words in which meters and the flight recorder tell of ends, failures and refusals. */
final class TagValues {
    private static final String UNREADABLE = "unreadable";
    private static final List<Limit> LIMITS = List.of(
            Limit.TIMEOUT,
            Limit.CPU_TIME,
            Limit.MEMORY,
            Limit.MAX_OUTPUT,
            Limit.FILE_SIZE,
            Limit.COW_SIZE,
            Limit.REPLACED_PATH);
    private static final Map<Class<?>, String> CAUSES = Map.of(
            CommandNotFoundException.class, "not-found",
            CommandNotExecutableException.class, "not-executable",
            NameInUseException.class, "name-in-use",
            NoSuchSandboxException.class, "no-such-sandbox",
            SandboxUnavailableException.class, "unavailable");

    private TagValues() {}

    static List<String> outcomes() {
        return Stream.concat(
                        Stream.of("success", "error", "signal", "killed"),
                        LIMITS.stream().map(Limit::name))
                .toList();
    }

    static String outcome(Outcome outcome) {
        if (outcome.limit().isPresent()) {
            return outcome.limit().get().name();
        }
        if (outcome.killed()) {
            return "killed";
        }
        if (outcome.signal().isPresent()) {
            return "signal";
        }
        return outcome.succeeded() ? "success" : "error";
    }

    static List<String> causes() {
        return CAUSES.values().stream().sorted().toList();
    }

    static String cause(SandboxException failure) {
        return CAUSES.getOrDefault(failure.getClass(), Dimension.OTHER);
    }

    static List<String> keys() {
        return Stream.concat(Ceiling.keys().stream(), Stream.of(UNREADABLE)).toList();
    }

    static String key(CeilingException refusal) {
        return refusal.key().orElse(UNREADABLE);
    }
}
