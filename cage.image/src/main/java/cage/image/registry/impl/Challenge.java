package cage.image.registry.impl;

import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** One way to authenticate that a server offers (RFC 9110, 11.6.1). */
final class Challenge {
    /** A scheme, or a parameter with its value. Some servers leave a URL unquoted. */
    private static final Pattern PART = Pattern.compile(
            "[\\s,]*+([^\\s,=\"]++)(?:\\s*+=\\s*+(?:\"((?:[^\"\\\\]++|\\\\.)*+)\"|([^\\s,\"]*+)))?", Pattern.DOTALL);

    private final Map<String, String> parameters = new HashMap<>();

    private Challenge() {}

    /** Returns the first challenge with a scheme. Each header may hold several. */
    static @Nullable Challenge find(String scheme, List<String> headers) {
        Challenge found = null;
        String text = String.join(",", headers);
        Matcher part = PART.matcher(text);
        for (int at = 0; part.region(at, text.length()).lookingAt(); at = part.end()) {
            String name = part.group(1).toLowerCase(Locale.ROOT);
            String value = part.group(2) == null ? part.group(3) : part.group(2).replaceAll("(?s)\\\\(.)", "$1");
            if (found == null) {
                found = value == null && name.equals(scheme) ? new Challenge() : null;
            } else if (value == null) {
                break;
            } else {
                found.parameters.putIfAbsent(name, value);
            }
        }
        return found;
    }

    /** Returns the value of a parameter that is named in lower case, or "". */
    String parameter(String name) {
        return parameters.getOrDefault(name, "");
    }
}
