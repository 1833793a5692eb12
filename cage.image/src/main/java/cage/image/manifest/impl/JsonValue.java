package cage.image.manifest.impl;

import static java.nio.charset.StandardCharsets.UTF_8;

import cage.api.Text;
import cage.api.Units;
import com.google.gson.Strictness;
import com.google.gson.stream.JsonReader;
import com.google.gson.stream.JsonToken;
import com.google.gson.stream.MalformedJsonException;
import java.io.EOFException;
import java.io.IOException;
import java.io.StringReader;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A place in a JSON document. As in Docker, a field's name has any case, and what is null or absent is empty. A field
 * that is there twice cannot be read, since programs differ on which one counts.
 */
public final class JsonValue {
    /** The size of the largest document, which is also the largest manifest that registries are asked to take. */
    public static final int MAX_BYTES = 4 << 20;

    private static final int MAX_DEPTH = 64;
    private static final int MAX_VALUES = 200_000;
    private static final Object TWICE = new Object();

    private record Numeral(String text) {}

    private final String document;
    private final String place;
    private final @Nullable Object value;

    private JsonValue(String document, String place, @Nullable Object value) {
        this.document = document;
        this.place = place;
        this.value = value;
    }

    /** Reads a document, which messages call by the given name. */
    public static JsonValue parse(String document, byte[] bytes) throws IOException {
        checkSize(document, bytes.length);
        try (JsonReader in = new JsonReader(new StringReader(new String(bytes, UTF_8)))) {
            in.setStrictness(Strictness.STRICT);
            Object value = new TreeReader(document, in).read(0);
            if (in.peek() != JsonToken.END_DOCUMENT) {
                throw new MalformedJsonException("more follows");
            }
            return new JsonValue(document, "", value);
        } catch (MalformedJsonException | EOFException e) {
            throw new IOException(document + " is not valid JSON", e);
        }
    }

    /** Refuses a document before it is read. */
    public static void checkSize(String document, long size) throws IOException {
        if (size > MAX_BYTES) {
            throw new IOException(document + " is larger than " + Units.formatSize(MAX_BYTES));
        }
    }

    public boolean isPresent() {
        return value != null;
    }

    public boolean isText() {
        return value instanceof String;
    }

    public JsonValue get(String name) throws IOException {
        Object found = as(Map.class, "an object", Map.of()).get(name);
        JsonValue field = new JsonValue(document, place.isEmpty() ? name : place + "." + name, found);
        if (TWICE.equals(found)) {
            throw field.invalid("is there twice");
        }
        return field;
    }

    public List<JsonValue> items() throws IOException {
        List<JsonValue> items = new ArrayList<>();
        for (Object item : as(List.class, "a list", List.of())) {
            items.add(new JsonValue(document, place + "[" + items.size() + "]", item));
        }
        return items;
    }

    public String text() throws IOException {
        String text = as(String.class, "a string", "");
        if (text.indexOf(0) >= 0) {
            throw invalid("holds a NUL");
        }
        return text;
    }

    public List<String> texts() throws IOException {
        List<String> texts = new ArrayList<>();
        for (JsonValue item : items()) {
            texts.add(item.text());
        }
        return List.copyOf(texts);
    }

    /** Returns a whole number that is present, not negative, and small enough to be added to another. */
    public long count() throws IOException {
        if (value instanceof Numeral number && number.text().matches("[0-9]{1,18}")) {
            return Long.parseLong(number.text());
        }
        throw invalid("must be a whole number of up to 18 digits");
    }

    public Digest digest() throws IOException {
        if (!Digest.isValid(text())) {
            throw invalid("must be a sha256 or sha512 digest, not " + Text.quoted(text()));
        }
        return Digest.parse(text());
    }

    /** Returns an error about this place. */
    public IOException invalid(String problem) {
        return new IOException(document + " is invalid: " + (place.isEmpty() ? "it" : place) + " " + problem);
    }

    private <T> T as(Class<T> type, String kind, T empty) throws IOException {
        if (value != null && !type.isInstance(value)) {
            throw invalid("must be " + kind);
        }
        return value == null ? empty : type.cast(value);
    }

    /** Gson's own tree has no bound on its size, and hides a field that is there twice. */
    private static final class TreeReader {
        private final String document;
        private final JsonReader in;
        private int values;

        TreeReader(String document, JsonReader in) {
            this.document = document;
            this.in = in;
        }

        @Nullable
        Object read(int depth) throws IOException {
            if (depth > MAX_DEPTH) {
                throw new IOException(document + " is nested more than " + MAX_DEPTH + " deep");
            }
            if (++values > MAX_VALUES) {
                throw new IOException(document + " has more than " + MAX_VALUES + " values");
            }
            JsonToken token = in.peek();
            return switch (token) {
                case BEGIN_OBJECT -> fields(depth + 1);
                case BEGIN_ARRAY -> items(depth + 1);
                case STRING -> in.nextString();
                case NUMBER -> new Numeral(in.nextString());
                case BOOLEAN -> in.nextBoolean();
                default -> {
                    in.nextNull();
                    yield null;
                }
            };
        }

        private Object fields(int depth) throws IOException {
            Map<String, @Nullable Object> fields = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
            for (in.beginObject(); in.hasNext(); ) {
                String name = in.nextName();
                Object field = read(depth);
                fields.put(name, fields.containsKey(name) ? TWICE : field);
            }
            in.endObject();
            return fields;
        }

        private Object items(int depth) throws IOException {
            List<@Nullable Object> items = new ArrayList<>();
            for (in.beginArray(); in.hasNext(); ) {
                items.add(read(depth));
            }
            in.endArray();
            return items;
        }
    }
}
