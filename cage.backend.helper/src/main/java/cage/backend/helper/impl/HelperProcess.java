package cage.backend.helper.impl;

import cage.core.host.NativeFiles;
import cage.core.host.SystemProperties;
import cage.core.spi.Errno;
import cage.core.spi.Threads;
import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** One run of {@code cage-helper}. */
final class HelperProcess implements Closeable {
    private static final int RENDEZVOUS_FD = 9;
    private static final long POLL_NANOS = TimeUnit.MICROSECONDS.toNanos(200);

    private final Process process;
    private final UnixDomainSocketAddress address;

    private HelperProcess(Process process) {
        this.process = process;
        address = UnixDomainSocketAddress.of(descriptor(RENDEZVOUS_FD).toPath());
    }

    /** Returns once the helper takes requests. By then it needs none of its files. */
    static HelperProcess start() throws IOException {
        try (NativeFiles files = new NativeFiles()) {
            ProcessBuilder builder = new ProcessBuilder(
                    files.file(HelperProcess.class, "/cage/backend/helper/native/", "cage-helper")
                            .toString(),
                    Long.toString(ProcessHandle.current().pid()),
                    files.init().toString(),
                    SystemProperties.temporaryFolder().toString(),
                    "/dev/shm",
                    "/tmp");
            builder.environment().clear();
            HelperProcess helper = new HelperProcess(NativeFiles.start(builder.inheritIO(), "cage-helper"));
            helper.awaitListening();
            return helper;
        }
    }

    /** The helper's streams are the JVM's, for commands to inherit, so it has none on which to say that it is ready. */
    private void awaitListening() throws IOException {
        long deadline = System.nanoTime() + Threads.PATIENCE.toNanos();
        while (true) {
            try {
                connect().close();
                return;
            } catch (IOException e) {
                if (!process.isAlive()) {
                    int status = process.exitValue();
                    throw new IOException(
                            "cage-helper exited with "
                                    + (status > 128 ? "signal " + (status - 128) : Errno.describe(status))
                                    + "; it needs a writable folder for an instant, which the system property cage.tmpdir can name",
                            e);
                }
                if (System.nanoTime() - deadline > 0) {
                    close();
                    throw new IOException("cannot connect to cage-helper at " + address + ": " + e.getMessage(), e);
                }
                LockSupport.parkNanos(POLL_NANOS);
            }
        }
    }

    /** The socket does not block, so an interrupt cannot close it. */
    SocketChannel connect() throws IOException {
        if (!process.isAlive()) {
            throw new IOException("cage-helper has exited");
        }
        SocketChannel socket = SocketChannel.open(StandardProtocolFamily.UNIX);
        try {
            socket.configureBlocking(false);
            socket.connect(address);
            return socket;
        } catch (IOException e) {
            socket.close();
            throw e;
        }
    }

    /** Returns whether the helper is dead or dying, which a failed connection alone does not prove. */
    boolean isGone() {
        return !process.isAlive() || !descriptor(RENDEZVOUS_FD).exists();
    }

    boolean hasChildren() {
        return process.children().findAny().isPresent();
    }

    /** Returns the path that opens one of the helper's descriptors anew. */
    File descriptor(int number) {
        return new File("/proc/" + process.pid() + "/fd/" + number);
    }

    @Override
    public void close() {
        process.destroyForcibly();
        Threads.uninterruptibly(Threads.PATIENCE, nanos -> process.waitFor(nanos, TimeUnit.NANOSECONDS));
    }
}
