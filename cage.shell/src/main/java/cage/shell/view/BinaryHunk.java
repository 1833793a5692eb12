package cage.shell.view;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.function.Consumer;
import java.util.zip.DeflaterInputStream;

/** A file's content as git writes it in a binary patch: deflated, in base 85, each line led by a letter for its length. */
final class BinaryHunk {
    private static final String LENGTHS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    private static final String DIGITS = "0123456789" + LENGTHS + "!#$%&()*+-;<=>?@^_`{|}~";
    private static final int PER_LINE = LENGTHS.length();

    private BinaryHunk() {}

    static void write(InputStream content, Consumer<String> lines) throws IOException {
        try (InputStream in = new DeflaterInputStream(content)) {
            for (byte[] bytes = in.readNBytes(PER_LINE); bytes.length > 0; bytes = in.readNBytes(PER_LINE)) {
                StringBuilder line = new StringBuilder().append(LENGTHS.charAt(bytes.length - 1));
                ByteBuffer words = ByteBuffer.wrap(Arrays.copyOf(bytes, (bytes.length + 3) / 4 * 4));
                while (words.hasRemaining()) {
                    long word = Integer.toUnsignedLong(words.getInt());
                    for (long place = 85 * 85 * 85 * 85; place > 0; place /= 85) {
                        line.append(DIGITS.charAt((int) (word / place % 85)));
                    }
                }
                lines.accept(line.toString());
            }
        }
    }
}
