package cage.image.registry.impl;

import java.net.URI;
import java.net.URISyntaxException;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** A scheme, a host in lower case and a port. An IPv6 address is in brackets. */
record Origin(boolean tls, String host, int port) {
    /** Returns null unless the authority is a host, with or without a port. */
    static @Nullable Origin of(boolean tls, String authority) {
        try {
            URI url = new URI("//" + authority.toLowerCase(Locale.ROOT));
            int port = url.getPort() < 0 ? usualPort(tls) : url.getPort();
            return url.getHost() == null || url.getRawUserInfo() != null || port == 0 || port > 0xffff
                    ? null
                    : new Origin(tls, url.getHost(), port);
        } catch (URISyntaxException e) {
            return null;
        }
    }

    private static int usualPort(boolean tls) {
        return tls ? 443 : 80;
    }

    URI uri() {
        return URI.create((tls ? "https://" : "http://") + this);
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
