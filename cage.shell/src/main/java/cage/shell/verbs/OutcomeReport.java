package cage.shell.verbs;

import cage.shell.VerbCaller;
import cage.shell.dto.OutcomeDTO;
import cage.shell.view.Json;
import java.io.Closeable;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.Optional;

/** Where {@code --report} puts the outcome. */
interface OutcomeReport extends Closeable {
    /** Opens the destination. Without one, the report goes nowhere. */
    static OutcomeReport open(Optional<Path> file, VerbCaller caller) throws IOException {
        if (file.isEmpty()) {
            return outcome -> {};
        }
        // Opened again, a stream would have an offset of its own, and a socket or another user's pipe would refuse.
        return switch (file.get().toString()) {
            case "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1" -> to(caller.out());
            case "/dev/stderr", "/dev/fd/2", "/proc/self/fd/2" -> to(caller.err());
            default -> ReportFile.reserve(file.get());
        };
    }

    void write(OutcomeDTO outcome) throws IOException;

    @Override
    default void close() throws IOException {}

    private static OutcomeReport to(PrintStream stream) {
        return outcome -> {
            stream.println(Json.write(outcome));
            if (stream.checkError()) {
                throw new IOException("--report: the stream is closed, or its disk is full");
            }
        };
    }
}
