package cage.gateway.http.impl;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.UnaryOperator;

/** The headers or trailers of a message, in their order and their case. A character stands for a byte. */
final class HeaderList {
    private record Field(String name, String value) {}

    private final List<Field> fields = new ArrayList<>();

    void add(String name, String value) {
        fields.add(new Field(name, value));
    }

    void set(String name, String value) {
        remove(name);
        add(name, value);
    }

    void remove(String... names) {
        for (String name : names) {
            fields.removeIf(field -> field.name().equalsIgnoreCase(name));
        }
    }

    void replace(String name, UnaryOperator<String> change) {
        fields.replaceAll(field ->
                field.name().equalsIgnoreCase(name) ? new Field(field.name(), change.apply(field.value())) : field);
    }

    int size() {
        return fields.size();
    }

    boolean has(String name) {
        return !all(name).isEmpty();
    }

    List<String> all(String name) {
        List<String> values = new ArrayList<>();
        for (Field field : fields) {
            if (field.name().equalsIgnoreCase(name)) {
                values.add(field.value());
            }
        }
        return values;
    }

    /** Returns the members of a list with commas, in lower case. */
    List<String> members(String name) {
        List<String> members = new ArrayList<>();
        for (String member : String.join(",", all(name)).split(",", -1)) {
            if (!member.isBlank()) {
                members.add(member.strip().toLowerCase(Locale.ROOT));
            }
        }
        return members;
    }

    /** Returns the lines, and the empty one that ends them. */
    String lines() {
        StringBuilder lines = new StringBuilder();
        for (Field field : fields) {
            lines.append(field.name()).append(": ").append(field.value()).append("\r\n");
        }
        return lines.append("\r\n").toString();
    }
}
