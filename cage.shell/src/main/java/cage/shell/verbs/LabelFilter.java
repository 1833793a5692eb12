package cage.shell.verbs;

import cage.api.SandboxInfo;
import cage.api.SandboxPolicy;
import java.util.function.Predicate;
import picocli.CommandLine.Model.OptionSpec;

/** The option by which a listing chooses sandboxes by their labels. */
final class LabelFilter {
    private static final String OPTION = "--label";

    private LabelFilter() {}

    static OptionSpec option() {
        return Arguments.option(
                OPTION, "KEY[=VALUE]", "Shows only sandboxes with this label. Repeatable, and all must match.");
    }

    static Predicate<SandboxInfo> read(Arguments arguments) {
        return arguments.values(OPTION).stream().map(LabelFilter::parse).reduce(sandbox -> true, Predicate::and);
    }

    private static Predicate<SandboxInfo> parse(String text) {
        String[] parts = text.split("=", 2);
        String key = parts[0];
        try {
            // A label that no sandbox can have is a slip, which an empty list would hide.
            SandboxPolicy.builder().label(key, parts.length < 2 ? "" : parts[1]);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("--" + e.getMessage(), e);
        }
        return parts.length < 2
                ? sandbox -> sandbox.labels().containsKey(key)
                : sandbox -> parts[1].equals(sandbox.labels().get(key));
    }
}
