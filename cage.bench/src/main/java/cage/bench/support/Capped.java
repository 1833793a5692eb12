package cage.bench.support;

import cage.api.Ceiling;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** This JVM's ceiling, until it is closed. */
public final class Capped implements Closeable {
    private final Path file = Files.createTempFile("ceiling", ".toml");

    /** Caps the live sandboxes, and grants either isolation and one writable folder. */
    public Capped(int cap, int queue, Path folder) throws IOException {
        Files.writeString(
                file,
                "max-sandboxes = " + cap + "\nqueue-size = " + queue + "\nrw = ['" + folder
                        + "']\nisolation = 'auto'\n");
        System.setProperty(Ceiling.PROPERTY, file.toString());
    }

    @Override
    public void close() throws IOException {
        System.clearProperty(Ceiling.PROPERTY);
        Files.delete(file);
    }
}
