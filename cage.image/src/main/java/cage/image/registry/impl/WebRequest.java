package cage.image.registry.impl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A GET, or the POST of a form.
 *
 * @param target the path and query, encoded
 */
record WebRequest(
        Origin origin,
        String target,
        Map<String, String> headers,
        @Nullable String form) {
    static final String AUTHORIZATION = "Authorization";

    static WebRequest get(Origin origin, String target) {
        return new WebRequest(origin, target, Map.of(), null);
    }

    /** Returns this request with a header, or without it if the value is null. */
    WebRequest with(String name, @Nullable String value) {
        Map<String, String> changed = new LinkedHashMap<>(headers);
        changed.compute(name, (key, old) -> value);
        return new WebRequest(origin, target, changed, form);
    }

    WebRequest posting(String fields) {
        return new WebRequest(origin, target, headers, fields);
    }

    /**
     * Returns the same request to a place that this one's server named. What it tells of the caller stays behind if the
     * origin is another.
     *
     * @param location a URL or a relative reference
     */
    WebRequest movedTo(String location) throws IOException {
        // URI follows RFC 2396, where a lone query drops the last name of the path.
        String reference = location.startsWith("?") ? target.split("\\?", 2)[0] + location : location;
        URI url;
        try {
            url = new URI(origin.url() + target).resolve(new URI(escaped(reference)));
        } catch (URISyntaxException e) {
            throw noUrl(); // without the cause, which quotes it
        }
        boolean tls = "https".equalsIgnoreCase(url.getScheme());
        Origin next = Origin.of(tls, Objects.requireNonNullElse(url.getRawAuthority(), ""));
        if (next == null || !(tls || "http".equalsIgnoreCase(url.getScheme()))) {
            throw noUrl();
        }
        if (origin.tls() && !tls) {
            throw new IOException(origin + " points from HTTPS to plain HTTP at " + next
                    + ", which is refused; the registry must give an https URL");
        }
        String path = url.getRawPath().isEmpty() ? "/" : url.getRawPath();
        String moved = url.getRawQuery() == null ? path : path + "?" + url.getRawQuery();
        return next.equals(origin)
                ? new WebRequest(next, moved, headers, form)
                : new WebRequest(next, moved, headers, null).with(AUTHORIZATION, null);
    }

    private IOException noUrl() {
        return new IOException(origin + " points to something that is no http or https URL of a host");
    }

    /** Escapes what servers leave bare although no URL may hold it. Each character is a byte of a header. */
    private static String escaped(String url) {
        StringBuilder out = new StringBuilder();
        for (int at = 0; at < url.length(); at++) {
            char c = url.charAt(at);
            if (c <= ' ' || c > '~' || "\"<>\\^`{|}".indexOf(c) >= 0) {
                out.append('%').append(HexFormat.of().withUpperCase().toHexDigits((byte) c));
            } else {
                out.append(c);
            }
        }
        return out.toString();
    }

    byte[] toBytes() {
        StringBuilder text = new StringBuilder(form == null ? "GET " : "POST ");
        text.append(target).append(" HTTP/1.1\r\nHost: ").append(origin);
        text.append("\r\nUser-Agent: cage\r\nAccept-Encoding: identity\r\n");
        headers.forEach((name, value) -> text.append(name + ": " + value + "\r\n"));
        if (form != null) {
            text.append("Content-Type: application/x-www-form-urlencoded\r\nContent-Length: " + form.length() + "\r\n");
        }
        return (text + "\r\n" + Objects.requireNonNullElse(form, "")).getBytes(ISO_8859_1);
    }

    @Override
    public String toString() {
        return "a request to " + origin;
    }
}
