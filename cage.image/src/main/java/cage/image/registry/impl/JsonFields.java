package cage.image.registry.impl;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParseException;
import com.google.gson.JsonParser;
import com.google.gson.JsonPrimitive;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads JSON that may hold secrets, and so never says what it found. A field of another type counts as absent. */
final class JsonFields {
    private JsonFields() {}

    /** Returns null unless the bytes are an object or blank. */
    static @Nullable JsonObject parse(byte[] bytes) {
        try {
            JsonElement json = JsonParser.parseString(new String(bytes, UTF_8));
            return json instanceof JsonObject object ? object : json.isJsonNull() ? new JsonObject() : null;
        } catch (JsonParseException e) {
            return null;
        }
    }

    static JsonObject object(JsonObject parent, String name) {
        return field(parent, name) instanceof JsonObject object ? object : new JsonObject();
    }

    static String text(JsonObject parent, String name) {
        return field(parent, name) instanceof JsonPrimitive value && value.isString() ? value.getAsString() : "";
    }

    /** Docker and Podman match names in any case, as Go does, and files rely on it: {@code identityToken}. */
    private static @Nullable JsonElement field(JsonObject parent, String name) {
        for (Map.Entry<String, JsonElement> entry : parent.entrySet()) {
            if (entry.getKey().equalsIgnoreCase(name)) {
                return entry.getValue();
            }
        }
        return null;
    }
}
