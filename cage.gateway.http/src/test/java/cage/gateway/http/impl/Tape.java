package cage.gateway.http.impl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Random;

/** Records bytes as text, with a character for each. */
final class Tape implements Sink {
    private final StringBuilder text = new StringBuilder();

    static ByteBuffer bytes(String text) {
        return ByteBuffer.wrap(text.getBytes(ISO_8859_1));
    }

    /** Feeds a text in pieces that the seed decides. */
    static void play(String text, long seed, Sink sink) throws IOException {
        Random random = new Random(seed);
        int longest = 1 + random.nextInt(40);
        for (int at = 0; at < text.length(); ) {
            int end = Math.min(text.length(), at + 1 + random.nextInt(longest));
            sink.write(bytes(text.substring(at, end)));
            at = end;
        }
    }

    @Override
    public void write(ByteBuffer bytes) {
        text.append(ISO_8859_1.decode(bytes));
    }

    /** Returns what has come since the last call. */
    String take() {
        String taken = text.toString();
        text.setLength(0);
        return taken;
    }
}
