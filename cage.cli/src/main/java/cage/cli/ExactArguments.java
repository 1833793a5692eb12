package cage.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The arguments as the kernel has them. The JVM decodes them by the locale, and replaces what does not fit. */
final class ExactArguments {
    private ExactArguments() {}

    static List<String> of(String[] decoded) throws IOException {
        for (String word : decoded) {
            if (word.getBytes(UTF_8).length != word.length()) {
                return last(decoded.length, Files.readAllBytes(Path.of("/proc/self/cmdline")));
            }
        }
        return List.of(decoded);
    }

    /** Returns the last words of a command line in which a NUL ends each. */
    static List<String> last(int count, byte[] commandLine) {
        String[] raw = new String(commandLine, StandardCharsets.ISO_8859_1).split("\0", -1);
        List<String> words = new ArrayList<>();
        for (int i = raw.length - 1 - count; i < raw.length - 1; i++) {
            ByteBuffer bytes = StandardCharsets.ISO_8859_1.encode(raw[i]);
            try {
                words.add(UTF_8.newDecoder().decode(bytes).toString());
            } catch (CharacterCodingException e) {
                throw new IllegalArgumentException(
                        "argument " + (words.size() + 1) + " is not UTF-8, so it cannot be passed on exactly", e);
            }
        }
        return words;
    }
}
