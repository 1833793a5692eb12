package cage.api;

import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The text forms of option values. In a mount, a colon separates the parts, and a backslash makes a following colon or
 * backslash part of the path.
 */
final class OptionValues {
    private OptionValues() {}

    static void addBind(SandboxPolicy.Builder policy, Mount.Kind kind, String value, Path base) {
        List<String> parts = parts(value, "SRC or SRC:DEST");
        String source = resolve(parts.get(0), base);
        policy.bind(kind, HostPath.of(source), parts.size() == 2 ? parts.get(1) : withoutParents(source));
    }

    static void addTmpfs(SandboxPolicy.Builder policy, String value) {
        List<String> parts = parts(value, "DEST or DEST:SIZE");
        policy.tmpfs(
                parts.get(0), parts.size() == 2 ? Units.parseSize(parts.get(1)) : SandboxPolicy.DEFAULT_TMPFS_SIZE);
    }

    static List<String> mounts(SandboxPolicy policy, Mount.Kind kind) {
        return policy.mounts().stream()
                .filter(mount -> mount.kind().equals(kind))
                .map(mount -> mount.source()
                        .map(source -> escape(absolute(source)) + ":" + escape(mount.target()))
                        .orElseGet(() -> escape(mount.target()) + ":"
                                + Units.formatSize(mount.size().orElseThrow())))
                .toList();
    }

    static void addVariable(SandboxPolicy.Builder policy, String value) {
        int equals = value.indexOf('=');
        if (equals < 0) {
            // The text is not repeated, since it may hold a secret.
            throw new IllegalArgumentException("expected KEY=VALUE; keep-env passes on one of the caller's");
        }
        policy.env(value.substring(0, equals), value.substring(equals + 1));
    }

    static Network network(String mode) {
        return switch (mode.strip().toLowerCase(Locale.ROOT)) {
            case "none" -> Network.none();
            case "host" -> Network.host();
            case "filtered" -> Network.filtered();
            default -> throw new IllegalArgumentException("expected none, host or filtered, not " + Text.quoted(mode));
        };
    }

    static int[] parsePorts(String value) {
        return value.isBlank() || value.strip().equalsIgnoreCase("none")
                ? new int[0]
                : words(value).mapToInt(OptionValues::number).toArray();
    }

    static String formatPorts(List<Integer> ports) {
        return ports.isEmpty() ? "none" : ports.stream().map(Object::toString).collect(Collectors.joining(","));
    }

    static Stream<String> words(String value) {
        return Arrays.stream(value.split(",", -1)).map(String::strip);
    }

    static boolean truth(String value) {
        return switch (value.strip().toLowerCase(Locale.ROOT)) {
            case "true" -> true;
            case "false" -> false;
            default -> throw new IllegalArgumentException("expected true or false, not " + Text.quoted(value));
        };
    }

    static int number(String value) {
        try {
            return Integer.parseInt(value.strip());
        } catch (NumberFormatException e) {
            throw new IllegalArgumentException("expected a whole number, not " + Text.quoted(value), e);
        }
    }

    /** Joins as text, because under some locales a Path cannot hold the name. */
    static String resolve(String path, Path base) {
        if (HostPath.of(path).toString().startsWith("/")) {
            return path;
        }
        String folder = HostPath.of(base.toAbsolutePath()).toString();
        return (folder + "/" + path).replaceAll("/(\\.?/)+", "/").replaceFirst("(?<=.)/\\.$", "");
    }

    static String absolute(HostPath path) {
        return resolve(path.toString(), Path.of(""));
    }

    static String withoutParents(String path) {
        Deque<String> kept = new ArrayDeque<>();
        for (String part : path.split("/", -1)) {
            if (part.equals("..")) {
                kept.pollLast();
            } else if (!part.isEmpty() && !part.equals(".")) {
                kept.addLast(part);
            }
        }
        return "/" + String.join("/", kept);
    }

    static String escape(String path) {
        return path.replace("\\", "\\\\").replace(":", "\\:");
    }

    static List<String> split(String value) {
        List<String> parts = new ArrayList<>();
        StringBuilder part = new StringBuilder();
        int at = 0;
        while (at < value.length()) {
            char c = value.charAt(at++);
            if (c == '\\' && (value.startsWith(":", at) || value.startsWith("\\", at))) {
                part.append(value.charAt(at++));
            } else if (c == ':') {
                parts.add(part.toString());
                part.setLength(0);
            } else {
                part.append(c);
            }
        }
        parts.add(part.toString());
        return parts;
    }

    private static List<String> parts(String value, String expected) {
        List<String> parts = split(value);
        if (parts.size() > 2 || parts.contains("")) {
            String remedy = value.endsWith(":ro") || value.endsWith(":rw")
                    ? "the option's name says whether it is writable, so leave the last part out"
                    : "write a colon in a path as \\:";
            throw new IllegalArgumentException("expected " + expected + ", not " + Text.quoted(value) + "; " + remedy);
        }
        return parts;
    }
}
