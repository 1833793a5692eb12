package cage.api;

import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A token that a sandbox can use and cannot read. Its variable holds a placeholder, which the gateway replaces in one
 * header of HTTPS requests to one host.
 */
public final class Secret {
    private static final Pattern SYNTAX =
            Pattern.compile("([A-Za-z_]\\w*)@([^:@\\s]+)(?::([0-9]+))?(?::([A-Za-z][\\w.-]*))?");

    /** They say where a request goes or where it ends. */
    private static final Set<String> RESERVED =
            Set.of("host", "content-length", "transfer-encoding", "connection", "upgrade");

    private final String variable;
    private final HostRule host;
    private final String header;
    private final @Nullable String value;

    private Secret(String variable, HostRule host, String header, @Nullable String value) {
        this.variable = variable;
        this.host = host;
        this.header = header;
        this.value = value;
    }

    static Secret parse(String text, @Nullable String value) {
        Matcher rule = SYNTAX.matcher(text.strip());
        if (!rule.matches() || text.contains("=") || text.contains("/")) {
            // The text is not repeated, since it may hold the token.
            throw new IllegalArgumentException(
                    "expected VARIABLE@HOST[:PORT][:HEADER], with the name of a variable and not its value");
        }
        HostRule host = HostRule.allowing(rule.group(2) + (rule.group(3) == null ? "" : ":" + rule.group(3)));
        if (host.host().startsWith("*")) {
            throw new IllegalArgumentException("a secret goes to one host, not to " + host.host() + "; name each");
        }
        String header = Objects.requireNonNullElse(rule.group(4), "Authorization");
        if (RESERVED.contains(header.toLowerCase(Locale.ROOT))) {
            throw new IllegalArgumentException("the header " + header + " cannot carry a secret; name another");
        }
        return new Secret(rule.group(1), host, header, value);
    }

    /** Returns the name of the variable that holds the placeholder. */
    public String variable() {
        return variable;
    }

    /** Returns the one host that gets the value. */
    public String host() {
        return host.host();
    }

    /** Returns that host's port. */
    public int port() {
        return host.port().orElseThrow();
    }

    /** Returns the name of the header. */
    public String header() {
        return header;
    }

    /** Returns the value, or empty if it is that of the caller's variable of the same name. */
    public Optional<String> value() {
        return Optional.ofNullable(value);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Secret that && toString().equals(that.toString()) && Objects.equals(value, that.value);
    }

    @Override
    public int hashCode() {
        return toString().hashCode();
    }

    /** Returns {@code VARIABLE@HOST:PORT:HEADER}, and never the value. */
    @Override
    public String toString() {
        return variable + "@" + host + ":" + header;
    }
}
