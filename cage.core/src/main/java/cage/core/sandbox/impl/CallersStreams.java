package cage.core.sandbox.impl;

import cage.api.Command;
import cage.api.Redirect;
import cage.core.wire.impl.Protocol;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * Tells which of a command's streams need a stage: work outside the sandbox, which an init that already runs cannot do.
 * The stage looks again at what was really opened, so a wrong answer here is never unsafe.
 */
final class CallersStreams {
    private CallersStreams() {}

    /** Returns whether stdin is a file that is too large for the init to copy. See {@code standin.h}. */
    static boolean haveLargeFile(Command command) {
        Redirect stdin = command.stdin();
        if (!isInherited(stdin) && stdin.file().isEmpty()) {
            return false;
        }
        try {
            Path file = isInherited(stdin) ? own(0) : stdin.file().orElseThrow().toPath();
            return Files.size(file) > Protocol.LARGEST_SMALL_INPUT;
        } catch (IOException e) {
            return false; // Opening it will fail too, and say why.
        }
    }

    /** Returns whether the command may get the caller's terminal, which then needs a keeper. See {@code keeper.h}. */
    static boolean haveTerminal(Command command) {
        List<Redirect> streams = List.of(command.stdin(), command.stdout(), command.stderr());
        for (int i = 0; i < streams.size() && command.terminal().isEmpty(); i++) {
            Redirect stream = streams.get(i);
            String name = isInherited(stream)
                    ? targetOf(own(i))
                    : stream.file().map(Object::toString).orElse("");
            if (name.startsWith("/dev/pts/") || name.startsWith("/dev/tty") || name.equals("/dev/console")) {
                return true;
            }
        }
        return false;
    }

    private static boolean isInherited(Redirect stream) {
        return stream.kind().equals(Redirect.Kind.INHERIT);
    }

    private static Path own(int stream) {
        return Path.of("/proc/self/fd", Integer.toString(stream));
    }

    private static String targetOf(Path descriptor) {
        try {
            return Files.readSymbolicLink(descriptor).toString();
        } catch (IOException closed) {
            return "";
        }
    }
}
