package cage.image.manifest.impl;

import java.io.IOException;
import java.util.Locale;

/** What an image runs on, in Go's words. A part that is not stated is empty, and so is a processor's first variant. */
public record ImagePlatform(String os, String architecture, String variant) {
    public static final ImagePlatform UNSTATED = new ImagePlatform("", "", "");

    /** Takes the other spellings that Docker knows. */
    static ImagePlatform of(String os, String architecture, String variant) {
        String processor =
                switch (architecture) {
                    case "x86_64", "x86-64" -> "amd64";
                    case "aarch64" -> "arm64";
                    default -> architecture;
                };
        boolean first = (processor + "/" + variant).matches("amd64/v1|arm64/v?8(\\.0)?");
        return new ImagePlatform(os, processor, first ? "" : variant);
    }

    static ImagePlatform read(JsonValue json) throws IOException {
        return of(word(json, "os"), word(json, "architecture"), word(json, "variant"));
    }

    @Override
    public String toString() {
        return os + "/" + architecture + (variant.isEmpty() ? "" : "/" + variant);
    }

    private static String word(JsonValue json, String name) throws IOException {
        return json.get(name).text().toLowerCase(Locale.ROOT);
    }
}
