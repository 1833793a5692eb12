package cage.image.registry.impl;

import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.Proxy;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.time.Duration;

/**
 * A socket whose reads end at a deadline or an interrupt. It lies under TLS, so neither a record that drips nor a flood
 * of empty ones can hold a thread.
 */
final class DeadlineSocket extends Socket {
    private final Waits waits;
    private final Duration stall;
    private long deadline;

    /** The proxy is a SOCKS proxy or none. */
    DeadlineSocket(Proxy proxy, Waits waits, Duration stall) {
        super(proxy);
        this.waits = waits;
        this.stall = stall;
    }

    /** Moves the deadline to one stall from now. */
    void extend() {
        extend(stall);
    }

    void extend(Duration time) {
        deadline = System.nanoTime() + time.toNanos();
    }

    @Override
    public InputStream getInputStream() throws IOException {
        setSoTimeout(Waits.GLANCE_MILLIS);
        return new FilterInputStream(super.getInputStream()) {
            @Override
            public int read() throws IOException {
                byte[] one = new byte[1];
                return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
            }

            @Override
            public int read(byte[] bytes, int offset, int length) throws IOException {
                while (System.nanoTime() - deadline < 0) {
                    waits.check();
                    try {
                        return in.read(bytes, offset, length);
                    } catch (SocketTimeoutException e) {
                        // Only a glance has passed.
                    }
                }
                throw new SocketTimeoutException("stalled for " + ClientTimeouts.words(stall));
            }
        };
    }
}
