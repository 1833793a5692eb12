package cage.image.registry.impl;

import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.http.HttpRequest;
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
            url = new URI(origin.uri() + target).resolve(new URI(escaped(reference)));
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

    HttpRequest toHttp() {
        HttpRequest.Builder http = HttpRequest.newBuilder(URI.create(origin.uri() + target))
                .header("User-Agent", "cage")
                .header("Accept-Encoding", "identity");
        headers.forEach(http::header);
        if (form != null) {
            http.header("Content-Type", "application/x-www-form-urlencoded")
                    .POST(HttpRequest.BodyPublishers.ofString(form));
        }
        return http.build();
    }

    @Override
    public String toString() {
        return "a request to " + origin;
    }
}
