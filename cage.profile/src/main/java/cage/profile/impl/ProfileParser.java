package cage.profile.impl;

import cage.api.SandboxPolicy;
import cage.api.Text;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.tomlj.Toml;
import org.tomlj.TomlArray;
import org.tomlj.TomlParseError;
import org.tomlj.TomlParseOptions;
import org.tomlj.TomlParseResult;
import org.tomlj.TomlPosition;
import org.tomlj.TomlTable;

/** Turns TOML into a policy, and says on which line it goes wrong. */
final class ProfileParser {
    private static final String BYTE_ORDER_MARK = "\uFEFF";

    /** Fixed, and not taken from the options, so that a new option cannot make a stored profile an error. */
    private static final Pattern LIKE_AN_OPTION = Pattern.compile("[a-z]+(-[a-z]+)+"
            + "|cgroup|chdir|cow|env|grace|hostname|memory|network|processes|ro|rootfs|rw|stack|timeout|tmpfs|user");

    /** A variable has always been able to have these names, but not with a list or beside a filtered network. */
    private static final Set<String> LIKE_A_RULE = Set.of("publish", "secret");

    private final Settings settings;
    private int line = 1;

    private ProfileParser(Path base) {
        settings = new Settings(base);
    }

    static SandboxPolicy parse(String text, String source, Path base) throws IOException {
        String clean = (text.startsWith(BYTE_ORDER_MARK) ? text.substring(1) : text).replace("\r\n", "\n");
        TomlParseResult toml = Toml.parse(clean, TomlParseOptions.sourceless());
        if (toml.hasErrors()) {
            TomlParseError error = toml.errors().get(0);
            throw new IOException(source + ", line " + error.position().line() + ", column "
                    + error.position().column() + ": " + explain(error, clean));
        }
        ProfileParser parser = new ProfileParser(base);
        try {
            return parser.policy(toml);
        } catch (IllegalArgumentException e) {
            throw new IOException(source + ", line " + parser.line + ": " + e.getMessage(), e);
        }
    }

    private SandboxPolicy policy(TomlTable toml) {
        SandboxPolicy policy = SandboxPolicy.defaults();
        for (Map.Entry<String, Object> entry : toml.entrySet()) {
            String key = entry.getKey();
            at(toml.inputPositionOf(List.of(key)));
            if (entry.getValue() instanceof TomlTable table && key.equals(Settings.ENV)) {
                variables(table);
            } else if (entry.getValue() instanceof TomlArray array) {
                settings.setAll(key, array.toList(), index -> at(array.inputPositionOf(index)));
            } else {
                settings.set(key, entry.getValue());
            }
            // Built after each key, so that two mounts on one target are reported at the second.
            policy = settings.build();
        }
        return policy;
    }

    private void variables(TomlTable table) {
        for (Map.Entry<String, Object> variable : table.entrySet()) {
            String name = variable.getKey();
            at(table.inputPositionOf(List.of(name)));
            // In TOML a table runs to the end of the file, so a limit appended to a profile would silently not apply.
            if (LIKE_AN_OPTION.matcher(name).matches() || isRule(name, variable.getValue())) {
                throw new IllegalArgumentException(name + " stands in the table [env], where it would be a variable;"
                        + " move it above [env], or for a variable of that name write env = [\"" + name + "=...\"]");
            }
            settings.setVariable(name, variable.getValue());
        }
    }

    private boolean isRule(String name, Object value) {
        return LIKE_A_RULE.contains(name)
                && (value instanceof TomlArray || settings.build().network().isFiltered());
    }

    private void at(@Nullable TomlPosition position) {
        if (position != null) {
            line = position.line();
        }
    }

    /** The library quotes the text that it stumbled over, which may be a secret. */
    private static String explain(TomlParseError error, String text) {
        String message = String.valueOf(error.getMessage());
        if (message.startsWith("Unexpected '")) {
            int c = text.split("\n", -1)[error.position().line() - 1]
                    .codePoints()
                    .skip(error.position().column() - 1L)
                    .findFirst()
                    .orElse(' ');
            // A no-break space, a curly quote or a lone CR looks right in an editor.
            return (c < ' ' || c > '~') && !Character.isLetterOrDigit(c)
                    ? "not valid TOML: remove or retype the character U+%04X, %s".formatted(c, Character.getName(c))
                    : "not valid TOML; write key = \"value\", with text, sizes and times in quotes";
        }
        return "not valid TOML: " + Text.printable(message);
    }
}
