package cage.core.spi;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;

/**
 * A pipe of which this JVM holds the reading end and no writing end.
 *
 * @param path opens either end anew, as a {@link StreamSource} too, until this is closed
 */
public record HeldPipe(Path path, Closeable readingEnd) implements Closeable {
    @Override
    public void close() throws IOException {
        readingEnd.close();
    }
}
