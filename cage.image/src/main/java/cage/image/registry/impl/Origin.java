package cage.image.registry.impl;

import java.net.URI;
import java.net.URISyntaxException;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A scheme, a host in lower case and a port. An IPv6 address is in brackets. */
record Origin(boolean tls, String host, int port) {
    /** {@link URI} finds no host in a name with an underscore, as containers and buckets have. */
    private static final Pattern AUTHORITY =
            Pattern.compile("(\\[[0-9a-f:.]{2,45}]|[a-z0-9_][a-z0-9_.-]{0,254})(?::([0-9]{1,5})?)?");

    /** Returns null unless the authority is a host, with or without a port. */
    static @Nullable Origin of(boolean tls, String authority) {
        Matcher parts = AUTHORITY.matcher(authority.toLowerCase(Locale.ROOT));
        if (!parts.matches() || !fitsInUrl(authority)) {
            return null;
        }
        int port = parts.group(2) == null ? usualPort(tls) : Integer.parseInt(parts.group(2));
        return port == 0 || port > 0xffff ? null : new Origin(tls, parts.group(1), port);
    }

    private static boolean fitsInUrl(String authority) {
        try {
            return new URI("//" + authority).getRawAuthority() != null;
        } catch (URISyntaxException e) {
            return false;
        }
    }

    private static int usualPort(boolean tls) {
        return tls ? 443 : 80;
    }

    /** Returns the host as a resolver or a certificate has it. */
    String bareHost() {
        return host.startsWith("[") ? host.substring(1, host.length() - 1) : host;
    }

    String url() {
        return (tls ? "https://" : "http://") + this;
    }

    // A record's own equals and hashCode cost a cold JVM tens of milliseconds.
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Origin that && tls == that.tls && port == that.port && host.equals(that.host);
    }

    @Override
    public int hashCode() {
        return host.hashCode() + port;
    }

    /** Returns the host, with the port unless that is the scheme's own. */
    @Override
    public String toString() {
        return port == usualPort(tls) ? host : host + ":" + port;
    }
}
