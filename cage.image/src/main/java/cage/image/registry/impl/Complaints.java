package cage.image.registry.impl;

import cage.api.Text;
import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Words a reply that is no success. A server may echo a request, so its text is cleared of secrets. */
final class Complaints {
    private static final int MOST_BYTES = 16 * 1024;
    private static final Set<Integer> PASSING = Set.of(408, 429, 500, 502, 503, 504, 520, 521, 522, 523, 524);

    /** A query, or a run as long as a piece of a token. */
    private static final String SUSPECT = "(?<=\\?)\\S+|(?<!sha256:)(?<![\\w+=%~-])[\\w+=%~-]{32,}";

    private final Set<String> secrets = ConcurrentHashMap.newKeySet();

    /** Returns the secret, which no later message will hold. */
    String hide(String secret) {
        if (!secret.isEmpty()) {
            secrets.add(secret);
        }
        return secret;
    }

    /** Returns what to throw for a registry's reply. The advice is for a refusal of the caller. */
    IOException about(WebClient.Arrival arrival, String advice) {
        return word(
                "",
                arrival,
                switch (arrival.reply().status()) {
                    case 401, 403 -> "; access is denied: " + advice;
                    case 404 -> "; it is not found: check the name and the tag";
                    case 429 -> "; its rate limit is reached, which a login may raise";
                    default -> "";
                });
    }

    /** OAuth 2 refuses a grant with 400. */
    IOException aboutToken(WebClient.Arrival arrival, String advice) {
        boolean denied = Set.of(400, 401, 403).contains(arrival.reply().status());
        return word("the token server ", arrival, denied ? "; access is denied: " + advice : "");
    }

    private IOException word(String role, WebClient.Arrival arrival, String remedy) {
        WebReply reply = arrival.reply();
        String message = role + reply.request().origin()
                + (arrival.atHome() ? "" : ", where a redirect leads,")
                + " answers " + reply.status()
                + (arrival.redirected() ? "" : quote(reply))
                + (arrival.atHome() ? remedy : "");
        return PASSING.contains(reply.status())
                ? new TransientFailure(reply.retryAfter(), message)
                : new IOException(message);
    }

    /** Takes the first error of the distribution specification, or that of a token server. */
    private String quote(WebReply reply) {
        JsonObject json;
        try {
            json = JsonFields.parse(reply.readAll(MOST_BYTES, "an error"));
        } catch (IOException e) {
            return ""; // the status says enough
        }
        if (json == null) {
            return "";
        }
        if (json.get("errors") instanceof JsonArray errors
                && !errors.isEmpty()
                && errors.get(0) instanceof JsonObject first) {
            json = first;
        }
        for (String field : List.of("message", "details", "error_description", "code", "error")) {
            String text = JsonFields.text(json, field);
            if (!text.isEmpty()) {
                return secrets.stream().anyMatch(text::contains)
                        ? ""
                        : " " + Text.quoted(text.replaceAll(SUSPECT, "..."));
            }
        }
        return "";
    }
}
