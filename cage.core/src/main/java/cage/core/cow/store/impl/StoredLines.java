package cage.core.cow.store.impl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.format.DateTimeParseException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;

/** A file of a kept set that has words on each line. Its last line is {@code end}, so one that was cut short is noticed. */
public final class StoredLines {
    private static final String END = "end";

    private StoredLines() {}

    public static void write(Path file, Disk.Content lines) throws IOException {
        Disk.replace(file, out -> {
            lines.writeTo(out);
            out.write(END + "\n");
        });
    }

    /** Replaces a file that need not survive a loss of power. Several processes may do so at once. */
    public static void jot(Path file, Disk.Content lines) throws IOException {
        Path next =
                file.resolveSibling(Long.toHexString(ThreadLocalRandom.current().nextLong()) + ".new");
        try {
            try (Writer out = Files.newBufferedWriter(next)) {
                lines.writeTo(out);
                out.write(END + "\n");
            }
            Files.move(next, file, ATOMIC_MOVE);
        } finally {
            Files.deleteIfExists(next);
        }
    }

    /** The reader may throw what parsing and indexing throw. */
    public static void read(Path file, Consumer<String[]> reader) throws IOException {
        int number = 1;
        try (BufferedReader in = Files.newBufferedReader(file, ISO_8859_1)) {
            for (String line = in.readLine(); line != null; line = in.readLine(), number++) {
                if (line.strip().equals(END)) {
                    return;
                }
                reader.accept(line.split(" ", -1));
            }
            throw Failures.damaged(file, new IllegalArgumentException("it is cut short"));
        } catch (IllegalArgumentException | IndexOutOfBoundsException | DateTimeParseException e) {
            throw Failures.damaged(file, new IllegalArgumentException("line " + number + " cannot be read", e));
        }
    }
}
