package cage.image.manifest.impl;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * An image's configuration, as Docker reads it.
 *
 * @param diffIds the digest of each layer once it is decompressed
 */
public record ImageConfiguration(ImagePlatform platform, List<Digest> diffIds, RunDefaults defaults) {
    public static ImageConfiguration parse(byte[] bytes) throws IOException {
        JsonValue json = JsonValue.parse("the configuration", bytes);
        JsonValue type = json.get("rootfs").get("type");
        if (!type.text().equals("layers")) {
            throw type.invalid("must be \"layers\"");
        }
        List<Digest> diffIds = new ArrayList<>();
        for (JsonValue id : json.get("rootfs").get("diff_ids").items()) {
            diffIds.add(id.digest());
        }
        return new ImageConfiguration(ImagePlatform.read(json), List.copyOf(diffIds), defaults(json.get("config")));
    }

    private static RunDefaults defaults(JsonValue json) throws IOException {
        List<String> entrypoint = words(json.get("Entrypoint"));
        return new RunDefaults(
                env(json.get("Env").texts()),
                absolute(json.get("WorkingDir").text()),
                json.get("User").text(),
                // This is how a Dockerfile drops the entry point of its base.
                entrypoint.equals(List.of("")) ? List.of() : entrypoint,
                words(json.get("Cmd")));
    }

    /** A lone string is one word, and no shell splits it. */
    private static List<String> words(JsonValue json) throws IOException {
        return json.isText() ? List.of(json.text()) : json.texts();
    }

    /** The last value of a name counts, and a name without one sets nothing. */
    private static Map<String, String> env(List<String> assignments) {
        Map<String, String> env = new LinkedHashMap<>();
        for (String assignment : assignments) {
            int equals = assignment.indexOf('=');
            if (equals > 0) {
                env.put(assignment.substring(0, equals), assignment.substring(equals + 1));
            }
        }
        return env;
    }

    /** A {@code Path} could not hold every name under every locale. */
    private static String absolute(String directory) {
        Deque<String> names = new ArrayDeque<>();
        for (String name : directory.split("/", -1)) {
            if (name.equals("..")) {
                names.pollLast();
            } else if (!name.isEmpty() && !name.equals(".")) {
                names.add(name);
            }
        }
        return directory.isEmpty() ? "" : "/" + String.join("/", names);
    }
}
