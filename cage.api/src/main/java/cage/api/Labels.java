package cage.api;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The labels of a policy, and their text form {@code KEY=VALUE}. They are bounded, so that a listing never cuts one. */
final class Labels {
    static final String OPTION = "label";

    private static final int MOST = 32;
    private static final int LONGEST_VALUE = 255;

    private Labels() {}

    static Map<String, String> with(Map<String, String> labels, String key, String value) {
        if (!key.matches("[A-Za-z0-9][A-Za-z0-9._/-]{0,63}")) {
            throw new IllegalArgumentException(
                    "label must have a key of 1 to 64 of A-Z a-z 0-9 . _ / - that starts with a letter or digit: "
                            + Text.quoted(key));
        }
        if (Checks.text("label " + key, value).length() > LONGEST_VALUE) {
            throw new IllegalArgumentException(
                    "label " + key + " must have at most " + LONGEST_VALUE + " characters, not " + value.length());
        }
        Map<String, String> more = new TreeMap<>(labels);
        more.put(key, value);
        if (more.size() > MOST) {
            throw new IllegalArgumentException("label " + key + " is one too many: a policy has at most " + MOST);
        }
        return Collections.unmodifiableMap(more);
    }

    static void add(SandboxPolicy.Builder policy, String text) {
        String[] parts = text.split("=", 2);
        if (parts.length < 2) {
            throw new IllegalArgumentException("expected KEY=VALUE, not " + Text.quoted(text));
        }
        policy.label(parts[0], parts[1]);
    }

    static List<String> format(Map<String, String> labels) {
        return labels.entrySet().stream()
                .map(label -> label.getKey() + "=" + label.getValue())
                .toList();
    }

    static Map<String, String> in(Map<String, List<String>> options) {
        Map<String, String> labels = new TreeMap<>();
        for (String text : options.getOrDefault(OPTION, List.of())) {
            String[] parts = text.split("=", 2);
            labels.put(parts[0], parts.length < 2 ? "" : parts[1]);
        }
        return Collections.unmodifiableMap(labels);
    }
}
