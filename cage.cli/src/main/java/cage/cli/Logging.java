package cage.cli;

import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Chooses SLF4J's provider before anything logs. Logback costs start-up time, so it is loaded only when asked for. */
final class Logging {
    static final String VARIABLE = "CAGE_LOG";

    private static final String CONFIGURATION = "logback.configurationFile";
    private static final List<String> LEVELS = List.of("error", "warn", "info", "debug", "trace");

    private Logging() {}

    static void configure(@Nullable String asked) {
        if (System.getProperty(CONFIGURATION) != null) {
            return;
        }
        String level = asked == null ? "" : asked.strip().toLowerCase(Locale.ROOT);
        if (level.isEmpty() || level.equals("off")) {
            System.setProperty("slf4j.provider", "org.slf4j.helpers.NOP_FallbackServiceProvider");
            System.setProperty("slf4j.internal.verbosity", "WARN");
            // Netty turns from a provider that logs nothing to the JDK's logging, which would write to stderr.
            System.getProperties().putIfAbsent("java.util.logging.config.file", "/dev/null");
        } else if (LEVELS.contains(level)) {
            System.setProperty("cage.cli.level", level);
            System.setProperty(CONFIGURATION, "cage/cli/logback.xml");
        } else {
            throw new IllegalArgumentException(VARIABLE + ": expected off or one of " + LEVELS + ", not " + asked);
        }
    }
}
