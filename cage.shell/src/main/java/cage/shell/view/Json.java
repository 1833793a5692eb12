package cage.shell.view;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import java.util.regex.Pattern;

/** DTOs as JSON. */
public final class Json {
    private static final Gson GSON = new GsonBuilder()
            .serializeNulls()
            .setPrettyPrinting()
            .disableHtmlEscaping()
            .create();

    /** What JSON allows in a string as it is, although it steers a terminal or has no UTF-8 form. */
    private static final Pattern UNSAFE = Pattern.compile("[\\x7f-\\x9f\\p{Cf}\\p{Cs}&&[\\x00-\\uffff]]");

    private Json() {}

    public static String write(Object value) {
        return UNSAFE.matcher(GSON.toJson(value))
                .replaceAll(unsafe -> String.format("\\\\u%04x", unsafe.group().codePointAt(0)));
    }
}
