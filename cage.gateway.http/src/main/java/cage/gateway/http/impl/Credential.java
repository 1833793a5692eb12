package cage.gateway.http.impl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import cage.api.SandboxException;
import cage.api.Secret;
import cage.gateway.spi.DeniedException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A secret whose value is fit for a header, and the placeholder that stands for it. */
final class Credential {
    /** A shorter one would turn up in responses by chance, and could be guessed from what is masked. */
    static final int SHORTEST = 8;

    static final int LONGEST = 8192;

    /** Each makes the request longer than what the sandbox sent. */
    private static final int MOST_USES = 4;

    private static final String BASIC = "Basic ";

    private final Secret secret;
    private final String value;
    private final String placeholder;

    private Credential(Secret secret, String value, String placeholder) {
        this.secret = secret;
        this.value = value;
        this.placeholder = placeholder;
    }

    static Credential of(Secret secret, Map<String, String> placeholders) throws SandboxException {
        String value = secret.value().orElse("");
        String fault = faultOf(value);
        if (fault != null) {
            throw new SandboxException("the value of the secret " + secret.variable() + " " + fault);
        }
        String placeholder = placeholders.get(secret.variable());
        if (placeholder == null) {
            throw new SandboxException("the sandbox was not started with the secret " + secret.variable());
        }
        return new Credential(secret, value, placeholder);
    }

    private static @Nullable String faultOf(String value) {
        if (value.isEmpty()) {
            return "is empty; set it to the token";
        }
        if (value.endsWith("\n") || value.endsWith("\r")) {
            return "ends with a line break, as one read from a file does; remove that";
        }
        if (value.startsWith(" ") || value.endsWith(" ")) {
            return "starts or ends with a space, which a header would lose; remove that";
        }
        if (value.chars().anyMatch(c -> c < ' ' || c > '~')) {
            return "has a character that is not printable ASCII, and so cannot go into a header";
        }
        if (value.length() < SHORTEST) {
            return "has fewer than " + SHORTEST + " characters, too few to be found in responses; use a longer token";
        }
        return value.length() > LONGEST ? "has more than " + LONGEST + " characters, too many for a header" : null;
    }

    Secret secret() {
        return secret;
    }

    String value() {
        return value;
    }

    String placeholder() {
        return placeholder;
    }

    boolean isFor(String host, int port) {
        return secret.host().equals(host) && secret.port() == port;
    }

    /** Replaces each placeholder in its secret's header, and nowhere else. */
    static void insertAll(List<Credential> credentials, HeaderList request) throws DeniedException {
        Map<String, List<Credential>> byHeader = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        for (Credential credential : credentials) {
            credential.checkUses(request);
            byHeader.computeIfAbsent(credential.secret.header(), header -> new ArrayList<>())
                    .add(credential);
        }
        byHeader.forEach((header, own) -> request.replace(header, text -> filled(own, text)));
    }

    private void checkUses(HeaderList request) throws DeniedException {
        int uses = 0;
        for (String text : request.all(secret.header())) {
            uses += usesIn(text) + usesIn(basicCredentialsIn(text));
        }
        if (uses > MOST_USES) {
            throw new DeniedException(
                    "a request has the placeholder of " + secret.variable() + " more than " + MOST_USES + " times");
        }
    }

    /** Only the sandbox's own text is ever decoded. A value that was decoded and encoded again would escape the mask. */
    private static String filled(List<Credential> credentials, String text) {
        String basic = basicCredentialsIn(text);
        boolean isBasic = credentials.stream().anyMatch(credential -> basic.contains(credential.placeholder));
        String filled = isBasic ? basic : text;
        for (Credential credential : credentials) {
            filled = filled.replace(credential.placeholder, credential.value);
        }
        return isBasic ? BASIC + Base64.getEncoder().encodeToString(filled.getBytes(ISO_8859_1)) : filled;
    }

    private int usesIn(String text) {
        return (text.length() - text.replace(placeholder, "").length()) / placeholder.length();
    }

    /** Returns {@code USER:PASSWORD}, or "" for a header of another kind. */
    private static String basicCredentialsIn(String text) {
        if (!text.regionMatches(true, 0, BASIC, 0, BASIC.length())) {
            return "";
        }
        try {
            return new String(
                    Base64.getDecoder().decode(text.substring(BASIC.length()).strip()), ISO_8859_1);
        } catch (IllegalArgumentException e) {
            return ""; // such as the placeholder itself, for a value that is encoded already
        }
    }
}
