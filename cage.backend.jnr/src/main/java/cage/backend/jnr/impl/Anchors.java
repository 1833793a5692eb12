package cage.backend.jnr.impl;

import cage.core.spi.ProcessId;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The inits that a driver follows. One that is the JVM's child must be collected, however long it outlives its channel.
 * Most exit at once, so the latest few keep their pidfds. The rest were detached, and are looked at once a second, so
 * that any number of them take one descriptor.
 */
final class Anchors implements Closeable {
    private record Lingering(ProcessId init, Pidfd pidfd, EpollLoop.Watch watch) {}

    private static final Logger LOG = LoggerFactory.getLogger(Anchors.class);
    private static final int MOST_LINGERING = 16;
    private static final int CLOCK_MONOTONIC = 1;
    private static final long[] EVERY_SECOND = {1, 0, 1, 0};

    private final EpollLoop loop;
    private final Map<ProcessId, Pidfd> held = new ConcurrentHashMap<>();
    private final Deque<Lingering> lingering = new ArrayDeque<>();
    private final Set<ProcessId> polled = new HashSet<>();
    private EpollLoop.@Nullable Watch timer;

    Anchors(EpollLoop loop) {
        this.loop = loop;
    }

    /** Returns a pidfd that is held anyway, so that a kill needs no free descriptor. */
    @Nullable
    Pidfd get(ProcessId init) {
        return held.get(init);
    }

    /** Returns whether this is the first pidfd of that init. */
    boolean add(ProcessId init, Pidfd pidfd) {
        return held.putIfAbsent(init, pidfd) == null;
    }

    void remove(ProcessId init, Pidfd pidfd) {
        held.remove(init, pidfd);
    }

    /** Takes over the watch that collects a child, from a channel that closes. */
    synchronized void keep(ProcessId init, Pidfd pidfd, EpollLoop.Watch watch) {
        lingering.add(new Lingering(init, pidfd, watch));
        if (lingering.size() > MOST_LINGERING) {
            Lingering oldest = lingering.remove();
            if (held.remove(oldest.init(), oldest.pidfd())) {
                oldest.watch().close();
                poll(oldest.init());
            }
        }
    }

    /** Collects an init for which there is no pidfd, if it is this JVM's child. */
    synchronized void poll(ProcessId init) {
        polled.add(init);
        try {
            if (timer == null) {
                timer = startTimer();
            }
        } catch (IOException e) {
            LOG.warn("Process {} may stay a zombie until the backend stops", init.pid(), e);
        }
    }

    synchronized boolean isEmpty() {
        return held.isEmpty() && timer == null;
    }

    /** For a driver whose loop has ended. */
    @Override
    public synchronized void close() {
        polled.addAll(held.keySet());
        polled.forEach(Anchors::collectEventually);
    }

    private EpollLoop.Watch startTimer() throws IOException {
        Descriptor clock = new Descriptor(
                Linux.call("create a timer", () -> Linux.C.timerfd_create(CLOCK_MONOTONIC, Linux.O_CLOEXEC)));
        EpollLoop.Watch watch = loop.watch(clock, () -> {
            wind(clock);
            collectExited();
        });
        try {
            wind(clock);
            loop.start(watch);
            return watch;
        } catch (IOException e) {
            watch.close();
            throw e;
        }
    }

    private static void wind(Descriptor clock) {
        clock.attempt(fd -> Linux.C.timerfd_settime(fd, 0, EVERY_SECOND, 0));
    }

    private synchronized void collectExited() {
        polled.removeIf(init -> !Pidfd.isRunningChild(init.pid()) && collectEventually(init));
        if (polled.isEmpty() && timer != null) {
            timer.close();
            timer = null;
        }
    }

    /**
     * Collects a child now, or when it exits: the JDK can wait for any child, but collects only those that it started.
     * Returns false on a failure.
     */
    private static boolean collectEventually(ProcessId init) {
        try (Pidfd pidfd = Pidfd.open(init)) {
            if (pidfd == null || !pidfd.isChild()) {
                return true;
            }
            if (pidfd.descriptor().awaitReadable(Duration.ZERO)) {
                pidfd.collect();
            } else {
                var unused = init.toHandle().map(child -> child.onExit().thenRun(() -> collectEventually(init)));
            }
            return true;
        } catch (IOException e) {
            LOG.debug("Cannot collect process {}", init.pid(), e);
            return false;
        }
    }
}
