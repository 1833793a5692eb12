package cage.itest.contract.landlock;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Sockets, IPC objects and a terminal that belong to no sandbox. See {@code reach-socket.c}. */
final class OutsideServer implements AutoCloseable {
    private final Process process;
    private final Path folder;
    private final String name;
    private final List<String> numbers;

    OutsideServer(Process process, Path folder, String name) throws IOException {
        this.process = process;
        this.folder = folder;
        this.name = name;
        numbers = List.of(process.inputReader(UTF_8).readLine().split(" "));
    }

    /** The probe that tries a table of routes to this server. */
    List<String> client(String table) throws Exception {
        return GuardBase.joined(GuardBase.probe("reach-socket", table, folder, name), numbers);
    }

    String abstractName() {
        return "@" + name + "-stream";
    }

    /** The objects that anyone has connected to or written to. */
    List<String> touched() throws IOException {
        process.getOutputStream().write('\n');
        process.getOutputStream().flush();
        return Stream.of(process.inputReader(UTF_8).readLine().split(" "))
                .filter(word -> !word.isEmpty())
                .toList();
    }

    /** Lets the server remove its IPC objects, which would outlast a kill. */
    @Override
    public void close() throws IOException {
        process.getOutputStream().close();
        process.onExit().join();
    }
}
