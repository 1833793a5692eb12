package cage.backend.helper.impl;

import cage.api.SandboxUnavailableException;
import cage.core.spi.Channel;
import cage.core.spi.Driver;
import cage.core.spi.FrameWriter;
import cage.core.spi.HeldPipe;
import cage.core.spi.Peer;
import cage.core.spi.ProcessId;
import cage.core.spi.StreamSource;
import cage.core.spi.SystemCallException;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes each system call through the helper, and starts a new helper when it finds the last one dead. */
final class HelperDriver implements Driver {
    /** A use of one connection, which it closes or keeps if it returns. */
    private interface Exchange<T> {
        T on(HelperConnection connection) throws IOException;
    }

    private static final Logger LOG = LoggerFactory.getLogger(HelperDriver.class);
    private static final int TRIES = 3;

    private final SocketLoop loop;
    private final Spare spare;
    private final Lock replacing = new ReentrantLock();
    private volatile HelperProcess helper;
    private volatile boolean closed;

    private HelperDriver(HelperProcess helper, SocketLoop loop) {
        this.helper = helper;
        this.loop = loop;
        spare = new Spare(loop);
    }

    static Driver open() throws IOException {
        HelperProcess helper = HelperProcess.start();
        try {
            return new HelperDriver(helper, new SocketLoop());
        } catch (IOException e) {
            helper.close();
            throw e;
        }
    }

    @Override
    public Channel spawn(List<StreamSource> streams) throws IOException {
        return open(streams, () -> new FrameWriter().begin(HelperConnection.SPAWN));
    }

    @Override
    public Channel enter(ProcessId init, List<StreamSource> streams) throws IOException {
        return open(streams, () -> about(HelperConnection.ENTER, init));
    }

    @Override
    public HeldPipe openPipe() throws IOException {
        return exchange(connection -> {
            try (connection) {
                return new HelperChannel(this, connection).openPipe();
            }
        });
    }

    @Override
    public void signal(ProcessId process, int signal) throws IOException {
        exchange(connection -> {
            try (connection) {
                return succeeded(
                        "signal",
                        process,
                        connection.ask(about(HelperConnection.SIGNAL, process).putInt(signal)));
            }
        });
    }

    @Override
    public boolean awaitExit(ProcessId process, Duration timeout) throws IOException {
        return exchange(connection -> {
            try (connection) {
                Optional<HelperConnection.Response> reply =
                        connection.ask(about(HelperConnection.WATCH, process), timeout);
                return reply.isPresent() && succeeded("wait for", process, reply.get());
            }
        });
    }

    @Override
    public Peer dial(String address) throws IOException {
        return exchange(connection -> new HelperPeer(connection, address));
    }

    @Override
    public boolean hasChildren() {
        return helper.hasChildren();
    }

    @Override
    public void close() {
        replacing.lock();
        try {
            closed = true;
            helper.close();
        } finally {
            replacing.unlock();
        }
        spare.drop();
        loop.close();
    }

    void renewSpare() {
        spare.renew(helper);
    }

    /** Runs an action on the loop's thread once a process has exited. Does not wait. */
    void afterExit(ProcessId process, Runnable action) {
        try {
            exchange(connection -> connection
                    .send(about(HelperConnection.WATCH, process))
                    .whenComplete((reply, lost) -> {
                        connection.close();
                        if (lost == null) {
                            action.run();
                        } else {
                            afterExit(process, action);
                        }
                    }));
        } catch (IOException e) {
            if (!closed) {
                LOG.warn(
                        "Cannot wait for process {}, which has closed its channel and is taken to have exited",
                        process.pid(),
                        e);
            }
            action.run();
        }
    }

    private Channel open(List<StreamSource> streams, Supplier<FrameWriter> handOver) throws IOException {
        return exchange(
                spare.take(streams), connection -> new HelperChannel(this, connection).open(streams, handOver.get()));
    }

    private <T> T exchange(Exchange<T> exchange) throws IOException {
        return exchange(Optional.empty(), exchange);
    }

    private <T> T exchange(Optional<HelperConnection> first, Exchange<T> exchange) throws IOException {
        for (int tries = 1; ; tries++) {
            HelperConnection connection = tries == 1 && first.isPresent() ? first.get() : connect();
            try {
                return exchange.on(connection);
            } catch (IOException e) {
                connection.close();
                if (!(e instanceof HelperConnection.LostException) || tries == TRIES) {
                    throw e;
                }
            }
        }
    }

    private HelperConnection connect() throws IOException {
        replacing.lock();
        try {
            return connectOrReplace();
        } finally {
            replacing.unlock();
        }
    }

    private HelperConnection connectOrReplace() throws IOException {
        if (closed) {
            throw new SandboxUnavailableException("the backend helper has stopped");
        }
        try {
            return new HelperConnection(helper, loop);
        } catch (IOException e) {
            if (!helper.isGone()) {
                throw new IOException("connect to cage-helper: " + e.getMessage(), e);
            }
        }
        LOG.warn("cage-helper has died, and a new one is started; running sandboxes are not affected");
        spare.drop();
        helper.close();
        helper = HelperProcess.start();
        return new HelperConnection(helper, loop);
    }

    private static FrameWriter about(int request, ProcessId process) {
        return new FrameWriter().begin(request).putInt(process.pid()).putLong(process.startTime());
    }

    private static boolean succeeded(String action, ProcessId process, HelperConnection.Response reply)
            throws IOException {
        if (reply.errno() != 0) {
            throw new SystemCallException(action + " process " + process.pid(), reply.errno());
        }
        return true;
    }
}
