package cage.core.ceiling.impl;

import cage.api.Load;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.core.spi.ProcessId;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Counts live sandboxes, and has launches past the caps wait in the order in which they came. It counts without a
 * ceiling too, so that one which comes later knows of them. It has no thread: those who wait do the work.
 */
public final class Capacity {
    /** Sandboxes that start together or not at all, and the caps in force. */
    public record Demand(List<SandboxPolicy> policies, Caps caps) {}

    /** Asked anew while a launch waits, since the ceiling can change and the backend stop. */
    public interface Applicant {
        Demand demand() throws SandboxException;

        /** It has to wait from now on. */
        void queued();
    }

    /** All backends of a JVM count here. */
    public static final Capacity OF_JVM = new Capacity();

    /** How soon the first in the queue learns what nobody signals: a detached sandbox's end, or a new ceiling. */
    private static final long FIRST_LOOKS_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

    private static final long OTHERS_LOOK_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final int FEWEST_TO_SWEEP = 64;

    private final Lock lock = new ReentrantLock();
    private final Set<Condition> queue = new LinkedHashSet<>();
    private final Map<Seat, ProcessId> detached = new HashMap<>();
    private final AtomicInteger spares = new AtomicInteger();
    private int sweepAt = FEWEST_TO_SWEEP;
    private int live;

    /** It cannot overflow, since each limit counts with at most {@link Seat#LARGEST}. */
    private long memory;

    /** One sandbox's share. Only the first call of a method counts. */
    public final class Seat {
        private static final long LARGEST = 1L << 46;

        private final long bytes;
        private boolean held = true;

        private Seat(long bytes) {
            this.bytes = bytes;
        }

        /** The sandbox has ended, or will never start. */
        public void release() {
            lock.lock();
            try {
                if (held) {
                    held = false;
                    live--;
                    memory -= bytes;
                    detached.remove(this);
                    wakeFirst();
                }
            } finally {
                lock.unlock();
            }
        }

        /** Nobody will tell of the sandbox's end, so it counts until this process has exited. */
        public void releaseAfter(ProcessId last) {
            lock.lock();
            try {
                if (held) {
                    detached.put(this, last);
                }
            } finally {
                lock.unlock();
            }
        }
    }

    /**
     * Returns a seat for each policy of the applicant's last demand, once all of them fit. An interrupt ends the wait,
     * and the thread keeps its interrupt status.
     */
    public List<Seat> take(Applicant applicant) throws SandboxException {
        Demand demand = ask(applicant);
        Condition place;
        if (isDueForSweep(demand)) {
            sweep();
        }
        lock.lock();
        try {
            if (queue.isEmpty() && fits(demand)) {
                return seat(demand);
            }
            if (queue.size() >= demand.caps().queueSize()) {
                throw demand.caps().queueFull(present(), demand.policies().size());
            }
            place = lock.newCondition();
            queue.add(place);
        } finally {
            lock.unlock();
        }
        try {
            applicant.queued();
            return await(applicant, demand, place);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            String message = "the launch was interrupted while it waited for its turn under the ceiling";
            throw new SandboxException(message, new InterruptedIOException(message));
        } finally {
            leave(place);
        }
    }

    /**
     * Counts one more sandbox that waits in a pool, and returns false if there are as many as seats already. More could
     * never be wanted at once.
     */
    public boolean addSpare(Caps caps) {
        return spares.getAndUpdate(count -> count < caps.sandboxes() ? count + 1 : count) < caps.sandboxes();
    }

    public void removeSpare() {
        spares.decrementAndGet();
    }

    public Load load() {
        sweep();
        lock.lock();
        try {
            return present();
        } finally {
            lock.unlock();
        }
    }

    /** A launch is seated only on a demand that it made after its last sleep. */
    private List<Seat> await(Applicant applicant, Demand first, Condition place)
            throws SandboxException, InterruptedException {
        long since = System.nanoTime();
        for (Demand demand = first; ; demand = ask(applicant)) {
            boolean looks;
            lock.lock();
            try {
                boolean isFirst = queue.iterator().next().equals(place);
                if (isFirst && fits(demand)) {
                    return seat(demand);
                }
                long left = demand.caps().queueNanos() - (System.nanoTime() - since);
                if (left <= 0) {
                    throw demand.caps().timedOut(present(), demand.policies().size());
                }
                boolean woken = place.await(
                        Math.min(left, isFirst ? FIRST_LOOKS_NANOS : OTHERS_LOOK_NANOS), TimeUnit.NANOSECONDS);
                looks = isFirst && !woken;
            } finally {
                lock.unlock();
            }
            if (looks) {
                sweep();
            }
        }
    }

    private static Demand ask(Applicant applicant) throws SandboxException {
        Demand demand = applicant.demand();
        demand.caps().check(demand.policies());
        return demand;
    }

    private Load present() {
        return Load.of(live, memory, queue.size());
    }

    private boolean fits(Demand demand) {
        long asked = 0;
        for (SandboxPolicy policy : demand.policies()) {
            asked += bytesOf(policy);
        }
        return demand.policies().size() <= demand.caps().sandboxes() - live
                && asked <= demand.caps().memory() - memory;
    }

    private List<Seat> seat(Demand demand) {
        List<Seat> seats = new ArrayList<>();
        for (SandboxPolicy policy : demand.policies()) {
            seats.add(new Seat(bytesOf(policy)));
            live++;
            memory += bytesOf(policy);
        }
        return seats;
    }

    private static long bytesOf(SandboxPolicy policy) {
        return Math.min(policy.memory().orElse(0), Seat.LARGEST);
    }

    private void leave(Condition place) {
        lock.lock();
        try {
            queue.remove(place);
            wakeFirst();
        } finally {
            lock.unlock();
        }
    }

    private void wakeFirst() {
        if (!queue.isEmpty()) {
            queue.iterator().next().signal();
        }
    }

    /** Without a cap that is reached, sweeps only keep the table from growing for ever. */
    private boolean isDueForSweep(Demand demand) {
        lock.lock();
        try {
            return detached.size() >= sweepAt || (!detached.isEmpty() && queue.isEmpty() && !fits(demand));
        } finally {
            lock.unlock();
        }
    }

    /** It reads /proc, so it must not hold the lock that the drivers' threads take. */
    private void sweep() {
        Map<Seat, ProcessId> known;
        lock.lock();
        try {
            known = new HashMap<>(detached);
            sweepAt = Math.max(FEWEST_TO_SWEEP, 2 * known.size());
        } finally {
            lock.unlock();
        }
        known.forEach((seat, last) -> {
            if (isGone(last)) {
                seat.release();
            }
        });
    }

    private static boolean isGone(ProcessId process) {
        try {
            return process.hasExited() || !process.isCurrent();
        } catch (IOException e) {
            return false; // out of descriptors, perhaps; the next sweep asks again
        }
    }
}
