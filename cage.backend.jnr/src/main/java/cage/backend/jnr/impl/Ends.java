package cage.backend.jnr.impl;

import cage.core.spi.Errno;
import cage.core.spi.StreamSource;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

/** The descriptors of one command: the far ends, which go to the init, and the near ones, which stay. */
final class Ends implements Closeable {
    /** Where the channel follows the three streams. */
    static final int CHANNEL = 3;

    private static final int O_PATH = 0x200000;
    private static final int F_SETFL = 4;
    private static final int F_DUPFD_CLOEXEC = 1030;

    private final int[] far = {-1, -1, -1, -1};
    private final int[] near = {-1, -1, -1, -1};

    void open(List<StreamSource> streams) throws IOException {
        for (int i = 0; i < CHANNEL; i++) {
            long result = open(i, streams.get(i));
            if (result < 0) {
                throw streams.get(i).failure(i, (int) -result);
            }
        }
        int[] pair = new int[2];
        Linux.call(
                "create a channel",
                () -> Linux.C.socketpair(Linux.AF_UNIX, Linux.SOCK_STREAM | Linux.O_CLOEXEC, 0, pair));
        near[CHANNEL] = pair[0];
        far[CHANNEL] = pair[1];
    }

    /** Returns a far end, or -1 if there is none. */
    int far(int index) {
        return far[index];
    }

    /** Hands over a near end. */
    Optional<Descriptor> takeNear(int index) {
        int number = near[index];
        near[index] = -1;
        return number < 0 ? Optional.empty() : Optional.of(new Descriptor(number));
    }

    /** Closes all that was not handed over. */
    @Override
    public void close() {
        for (int i = 0; i <= CHANNEL; i++) {
            takeNear(i).ifPresent(Descriptor::close);
            if (far[i] >= 0) {
                Linux.C.close(far[i]);
            }
        }
    }

    private long open(int i, StreamSource source) {
        return switch (source.kind()) {
            case NONE -> 0;
            case PIPE -> openPipe(i);
            case INHERIT -> keep(i, Linux.attempt(() -> Linux.C.fcntl(i, F_DUPFD_CLOEXEC, 0)));
            case READ -> openFile(i, source, 0);
            case WRITE -> openFile(i, source, Linux.O_WRONLY | Linux.O_CREAT);
            case APPEND -> openFile(i, source, Linux.O_WRONLY | Linux.O_CREAT | Linux.O_APPEND);
        };
    }

    private long openPipe(int i) {
        int[] pipe = new int[2];
        long result = Linux.attempt(() -> Linux.C.pipe2(pipe, Linux.O_CLOEXEC));
        if (result == 0) {
            far[i] = pipe[i == 0 ? 0 : 1];
            near[i] = pipe[i == 0 ? 1 : 0];
        }
        return result;
    }

    private long openFile(int i, StreamSource source, int flags) {
        byte[] path = Linux.terminated(source.path());
        int all = flags | Linux.O_CLOEXEC | Linux.O_NOCTTY | Linux.O_NONBLOCK;
        long result = keep(i, Linux.attempt(() -> Linux.C.open(path, all, 0666)));
        if (result == -Errno.ENXIO && flags != 0) {
            return keep(i, Linux.attempt(() -> Linux.C.open(path, O_PATH | Linux.O_CLOEXEC, 0)));
        }
        return result < 0 ? result : Linux.attempt(() -> Linux.C.fcntl(far[i], F_SETFL, flags));
    }

    private long keep(int i, long result) {
        far[i] = (int) Math.max(result, -1);
        return result;
    }
}
