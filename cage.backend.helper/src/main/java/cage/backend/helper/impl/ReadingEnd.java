package cage.backend.helper.impl;

import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;

/** The JVM's end of a pipe from a command. It keeps callers from FileInputStream's own bulk reads, which seek. */
final class ReadingEnd extends FilterInputStream {
    private final Path name;

    private ReadingEnd(Path name, File descriptor) throws IOException {
        super(new FileInputStream(descriptor));
        this.name = name;
    }

    /** Opens one of the helper's descriptors anew. */
    static ReadingEnd open(File descriptor) throws IOException {
        return new ReadingEnd(Files.readSymbolicLink(descriptor.toPath()), descriptor);
    }

    OutputStream openWritingEnd() throws IOException {
        return new FileOutputStream(descriptor(), true);
    }

    /** Java does not tell a descriptor's number, so it is found by the kernel's name for the pipe. */
    File descriptor() throws IOException {
        for (File descriptor : Objects.requireNonNullElse(new File("/proc/self/fd").listFiles(), new File[0])) {
            if (isThisPipe(descriptor)) {
                return descriptor;
            }
        }
        throw new IOException("cannot find " + name + " in /proc/self/fd");
    }

    private boolean isThisPipe(File descriptor) {
        try {
            return Files.readSymbolicLink(descriptor.toPath()).equals(name);
        } catch (IOException closedMeanwhile) {
            return false;
        }
    }
}
