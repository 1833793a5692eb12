package cage.core.launch.impl;

import cage.api.SandboxException;
import cage.api.SandboxUnavailableException;
import cage.core.explain.impl.Exceptions;
import cage.core.host.Host;
import cage.core.spi.Channel;
import cage.core.spi.Driver;
import cage.core.spi.HeldPipe;
import cage.core.spi.Peer;
import cage.core.spi.ProcessId;
import cage.core.spi.StreamSource;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * A driver that is opened when it is needed, and can be put to rest between uses. It counts the calls and peers that
 * are under way. The roster knows of the channels.
 */
final class OnDemandDriver implements Driver {
    /** Told of each opening and closing, under the driver's lock. */
    interface Watcher {
        void opened(Driver driver) throws SandboxException;

        void closed();
    }

    private interface Call<T> {
        T on(Driver driver) throws IOException;
    }

    private final String backend;
    private final Factory factory;
    private final Watcher watcher;
    private final Lock lock = new ReentrantLock();
    private volatile @Nullable Driver open;
    private int users;
    private boolean usedLately;
    private boolean stopped;

    OnDemandDriver(String backend, Factory factory, Watcher watcher) {
        this.backend = backend;
        this.factory = factory;
        this.watcher = watcher;
    }

    /** Opens it now. A failure is not remembered, since its cause may pass. */
    void wake() throws SandboxException {
        acquire();
        release();
    }

    /** Closes it, unless it has children to collect or was in use at any time since the last call of this. */
    void restIfIdle() {
        lock.lock();
        try {
            if (!usedLately && !hasChildren()) {
                rest();
            }
            usedLately = false;
        } finally {
            lock.unlock();
        }
    }

    /** Closes it until the next use, unless it is in use. */
    void rest() {
        lock.lock();
        try {
            if (users == 0) {
                closeOpen();
            }
        } finally {
            lock.unlock();
        }
    }

    boolean isOpen() {
        return open != null;
    }

    @Override
    public Channel spawn(List<StreamSource> streams) throws IOException {
        return call(driver -> driver.spawn(streams));
    }

    @Override
    public Channel enter(ProcessId init, List<StreamSource> streams) throws IOException {
        return call(driver -> driver.enter(init, streams));
    }

    @Override
    public HeldPipe openPipe() throws IOException {
        return call(Driver::openPipe);
    }

    @Override
    public void signal(ProcessId process, int signal) throws IOException {
        Driver driver = acquire();
        try {
            driver.signal(process, signal);
        } finally {
            release();
        }
    }

    @Override
    public boolean awaitExit(ProcessId process, Duration timeout) throws IOException {
        return call(driver -> driver.awaitExit(process, timeout));
    }

    @Override
    public Peer dial(String address) throws IOException {
        Driver driver = acquire();
        try {
            return new CountedPeer(driver.dial(address));
        } catch (IOException | RuntimeException e) {
            release();
            throw e;
        }
    }

    @Override
    public boolean hasChildren() {
        Driver driver = open;
        return driver != null && driver.hasChildren();
    }

    @Override
    public void close() {
        lock.lock();
        try {
            stopped = true;
            closeOpen();
        } finally {
            lock.unlock();
        }
    }

    private <T> T call(Call<T> call) throws IOException {
        Driver driver = acquire();
        try {
            return call.on(driver);
        } finally {
            release();
        }
    }

    private Driver acquire() throws SandboxException {
        lock.lock();
        try {
            if (stopped) {
                throw Exceptions.stopped(backend);
            }
            Driver driver = open;
            if (driver == null) {
                driver = openNew();
            }
            users++;
            return driver;
        } finally {
            lock.unlock();
        }
    }

    private void release() {
        lock.lock();
        try {
            users--;
            usedLately = true;
        } finally {
            lock.unlock();
        }
    }

    private Driver openNew() throws SandboxException {
        Host.current();
        Driver driver;
        try {
            driver = factory.open();
        } catch (SandboxUnavailableException e) {
            throw e;
        } catch (IOException | LinkageError e) {
            throw new SandboxUnavailableException("the backend " + backend + " cannot start: " + e.getMessage(), e);
        }
        open = driver;
        try {
            watcher.opened(driver);
        } catch (SandboxException e) {
            closeOpen();
            throw e;
        }
        return driver;
    }

    private void closeOpen() {
        Driver driver = open;
        if (driver != null) {
            open = null;
            watcher.closed();
            driver.close();
        }
    }

    private final class CountedPeer implements Peer {
        private final Peer peer;
        private final AtomicBoolean closed = new AtomicBoolean();

        CountedPeer(Peer peer) {
            this.peer = peer;
        }

        @Override
        public int pid() {
            return peer.pid();
        }

        @Override
        public long uid() {
            return peer.uid();
        }

        @Override
        public Optional<byte[]> reply(Duration timeout) throws IOException {
            return peer.reply(timeout);
        }

        @Override
        public void close() {
            if (!closed.getAndSet(true)) {
                peer.close();
                release();
            }
        }
    }
}
