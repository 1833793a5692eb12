package library;

import java.io.IOException;
import java.io.InputStream;

public final class Greeting {
    private Greeting() {}

    public static String text() throws IOException {
        try (InputStream in = Greeting.class.getResourceAsStream("greeting.txt")) {
            return new String(in.readAllBytes()).strip();
        }
    }
}
