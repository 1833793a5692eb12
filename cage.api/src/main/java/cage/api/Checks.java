package cage.api;

import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The argument checks that builders share. Each quotes the value that it refuses. */
final class Checks {
    private Checks() {}

    /** Text that can reach the kernel exactly. */
    static String text(String what, String value) {
        String fault = fault(Objects.requireNonNull(value, what));
        if (fault != null) {
            throw new IllegalArgumentException(what + " contains " + fault + ": " + Text.quoted(value));
        }
        return value;
    }

    static String name(String what, String value) {
        if (!value.matches("[A-Za-z0-9][A-Za-z0-9._-]{0,63}")) {
            throw new IllegalArgumentException(what
                    + " must be 1 to 64 of A-Z a-z 0-9 . _ - and start with a letter or digit: " + Text.quoted(value));
        }
        return value;
    }

    static String variableName(String name) {
        // What follows an equals sign is a value that was put in the wrong place, and may be a secret.
        String shown = name.contains("=") ? name.substring(0, name.indexOf('=')) + "=..." : name;
        if (text("a variable's name", shown).isEmpty() || name.contains("=")) {
            throw new IllegalArgumentException(
                    "a variable's name must not be empty or contain '=': " + Text.quoted(shown));
        }
        return name;
    }

    /** Like {@link #text}, but the value may be a secret and is never quoted. */
    static String variableValue(String name, String value) {
        String fault = fault(Objects.requireNonNull(value, name));
        if (fault != null) {
            throw new IllegalArgumentException("the value of " + Text.quoted(name) + " contains " + fault);
        }
        return value;
    }

    /** An absolute path inside the sandbox, returned without "." and repeated or trailing slashes. */
    static String sandboxPath(String what, String path) {
        if (!text(what, path).startsWith("/")) {
            throw new IllegalArgumentException(
                    what + " must be an absolute path, not a relative one: " + Text.quoted(path));
        }
        StringBuilder clean = new StringBuilder();
        for (String part : path.split("/", -1)) {
            if (part.equals("..")) {
                throw new IllegalArgumentException(what + " must not contain '..': " + Text.quoted(path));
            }
            if (!part.isEmpty() && !part.equals(".")) {
                clean.append('/').append(part);
            }
        }
        return clean.isEmpty() ? "/" : clean.toString();
    }

    /** Like {@link #sandboxPath}, but a relative path stays one. The root is refused. */
    static String relativeOrAbsolute(String what, String path) {
        boolean absolute = text(what, path).startsWith("/");
        if (List.of(path.split("/", -1)).contains("..")) {
            throw new IllegalArgumentException(what + " must not contain '..': " + Text.quoted(path));
        }
        String clean = sandboxPath(what, "/" + path);
        if (path.isEmpty() || (absolute && clean.equals("/"))) {
            throw new IllegalArgumentException(what + " must name a file or folder, not " + Text.quoted(path));
        }
        return absolute ? clean : clean.equals("/") ? "." : clean.substring(1);
    }

    static Duration positive(String what, Duration value) {
        if (value.isNegative() || value.isZero()) {
            throw new IllegalArgumentException(what + " must be positive: " + value);
        }
        if (value.compareTo(Duration.ofNanos(Long.MAX_VALUE)) > 0) {
            throw new IllegalArgumentException(what + " must be at most 292 years: " + value);
        }
        return value;
    }

    static long positive(String what, long value) {
        if (value <= 0) {
            throw new IllegalArgumentException(what + " must be positive: " + value);
        }
        return value;
    }

    static int range(String what, int value, int least, int most) {
        if (value < least || value > most) {
            throw new IllegalArgumentException(what + " must be from " + least + " to " + most + ": " + value);
        }
        return value;
    }

    private static @Nullable String fault(String value) {
        for (int at = 0; at < value.length(); ) {
            int c = value.codePointAt(at);
            if (c == 0) {
                return "a NUL character";
            }
            if (Character.getType(c) == Character.SURROGATE) {
                return "half of a surrogate pair, which UTF-8 cannot express";
            }
            at += Character.charCount(c);
        }
        return null;
    }
}
