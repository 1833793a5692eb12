package cage.backend.jnr.impl;

import cage.core.spi.Errno;
import cage.core.spi.Peer;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Optional;

/** A connection to an abstract socket. */
final class JnrPeer implements Peer {
    private static final int SO_PEERCRED = 17;
    private static final int CHUNK = 4096;

    private final Descriptor socket;
    private final int[] credentials = new int[3];
    private final ByteArrayOutputStream received = new ByteArrayOutputStream();

    JnrPeer(String address) throws IOException {
        byte[] name = address.getBytes(StandardCharsets.UTF_8);
        byte[] abstractAddress = ByteBuffer.allocate(3 + name.length)
                .put(new byte[] {Linux.AF_UNIX, 0, 0})
                .put(name)
                .array();
        int type = Linux.SOCK_STREAM | Linux.O_CLOEXEC | Linux.O_NONBLOCK;
        socket = new Descriptor(Linux.call("create a socket", () -> Linux.C.socket(Linux.AF_UNIX, type, 0)));
        try {
            socket.call("connect to " + address, fd -> Linux.C.connect(fd, abstractAddress, abstractAddress.length));
            int[] size = {credentials.length * Integer.BYTES};
            socket.call(
                    "ask who holds " + address,
                    fd -> Linux.C.getsockopt(fd, Linux.SOL_SOCKET, SO_PEERCRED, credentials, size));
        } catch (IOException e) {
            socket.close();
            throw e;
        }
    }

    @Override
    public int pid() {
        return credentials[0];
    }

    @Override
    public long uid() {
        return Integer.toUnsignedLong(credentials[1]);
    }

    @Override
    public Optional<byte[]> reply(Duration timeout) throws IOException {
        long start = System.nanoTime();
        byte[] chunk = new byte[CHUNK];
        while (received.size() < LONGEST_REPLY) {
            long count = socket.attempt(fd -> Linux.C.read(fd, ByteBuffer.wrap(chunk), CHUNK));
            if (count > 0) {
                received.write(chunk, 0, (int) count);
            } else if (count != -Errno.EAGAIN) {
                break;
            } else if (!socket.awaitReadable(timeout.minusNanos(System.nanoTime() - start))) {
                return Optional.empty();
            }
        }
        return Optional.of(received.toByteArray());
    }

    @Override
    public void close() {
        socket.close();
    }
}
