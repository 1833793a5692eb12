package cage.api;

import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** The hosts and ports that one rule of a filtered {@link Network} allows or denies. */
public final class HostRule {
    /** The port of an allowed host that names none. */
    public static final int DEFAULT_PORT = 443;

    private static final String WILDCARD = "*.";

    private final String host;
    private final OptionalInt port;

    private HostRule(String host, OptionalInt port) {
        this.host = host;
        this.port = port;
    }

    static HostRule allowing(String text) {
        HostRule rule = parse(text, OptionalInt.of(DEFAULT_PORT));
        if (HostNames.isLocal(rule.host)) {
            throw new IllegalArgumentException(Text.quoted(text)
                    + " is the sandbox's own loopback; show it a port of the host's with host-service localhost:PORT");
        }
        return rule;
    }

    static HostRule denying(String text) {
        return parse(text, OptionalInt.empty());
    }

    private static HostRule parse(String text, OptionalInt usualPort) {
        String[] fields = HostNames.fields(HostNames.rule(text));
        if (fields.length > 2) {
            throw HostNames.malformed("HOST or HOST:PORT", text);
        }
        String prefix = fields[0].startsWith(WILDCARD) ? WILDCARD : "";
        return new HostRule(
                prefix + HostNames.name(fields[0].substring(prefix.length())),
                fields.length == 2 ? OptionalInt.of(HostNames.port(fields[1])) : usualPort);
    }

    /** Returns a name, or {@code *.} and the name beneath which all count. It is in ASCII and lower case. */
    public String host() {
        return host;
    }

    /** Returns the port, or empty for a denial of all. */
    public OptionalInt port() {
        return port;
    }

    /** Returns whether it covers a name, given in ASCII and lower case and with no dot at its end. */
    public boolean covers(String name) {
        return host.startsWith(WILDCARD) ? name.endsWith(host.substring(1)) : name.equals(host);
    }

    /** Returns whether it covers that port of the name. */
    public boolean covers(String name, int atPort) {
        return port.orElse(atPort) == atPort && covers(name);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof HostRule && toString().equals(other.toString());
    }

    @Override
    public int hashCode() {
        return toString().hashCode();
    }

    /** Returns {@code HOST[:PORT]}. */
    @Override
    public String toString() {
        return port.isPresent() ? host + ":" + port.getAsInt() : host;
    }
}
