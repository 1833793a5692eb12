package cage.core.launch.impl;

import cage.api.SandboxException;
import cage.core.sandbox.impl.Janitor;
import cage.core.sandbox.impl.Owner;
import cage.core.sandbox.impl.Roster;
import cage.core.spi.Driver;
import cage.core.spi.Extensions;
import cage.core.spi.Threads;
import java.io.Closeable;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** One backend in one JVM: its driver, its threads, its pools and its roster. */
public final class Engine implements Closeable {
    private final String name;
    private final OnDemandDriver driver;

    /** Null for an engine that its owner closes. Any other rests while it is idle. */
    private final @Nullable Class<?> late;

    private final Events events;
    private final Janitor janitor;
    private final Roster roster;
    private final Gate gate;
    private final Worker refills;
    private final Set<Pool> pools = ConcurrentHashMap.newKeySet();
    private final Extensions extensions;

    private Engine(String name, Driver.Factory factory, Extensions extensions, @Nullable Class<?> late) {
        this.name = name;
        this.late = late;
        driver = new OnDemandDriver(name, factory, new Attendants());
        this.extensions = extensions;
        events = new Events(name, extensions, this::isResting);
        janitor = new Janitor(name, this::restIfIdle);
        roster = new Roster(name, driver, janitor);
        gate = new Gate(name, roster, extensions);
        refills = new Worker(name + "-pools", Integer.MAX_VALUE, this::isResting);
    }

    /** Creates one that its owner will close, and starts nothing yet. */
    public static Engine owned(String name, Driver.Factory factory, Extensions extensions) {
        return new Engine(name, factory, extensions, null);
    }

    /**
     * Creates one that nobody closes. While it is idle it has no thread, process or descriptor, so that its class loader
     * can be discarded.
     *
     * @param late a class above the engine that must still work after its loader has stopped; see {@link LateClasses}
     */
    public static Engine shared(String name, Driver.Factory factory, Extensions extensions, Class<?> late) {
        return new Engine(name, factory, extensions, late);
    }

    /** Returns the backend's name. */
    public String name() {
        return name;
    }

    /** Returns the driver, and throws if it cannot be opened. */
    public Driver driver() throws SandboxException {
        roster.requireRunning();
        driver.wake();
        return driver;
    }

    public Gate gate() {
        return gate;
    }

    /** Returns a new owner for a bundle's symbolic name, or for "" outside OSGi. */
    public Owner newOwner(String bundle) {
        return new Owner(roster, new Entrance(gate, events), bundle);
    }

    /** Ends what a bundle that has stopped had tied to itself. */
    public void dismiss(Owner owner) {
        roster.stop(owner);
        pools.stream().filter(pool -> owner.equals(pool.owner())).forEach(Pool::shutDown);
        roster.end(owner);
    }

    /** Refuses new launches, kills what is tied, lets go of the rest, and releases everything. */
    @Override
    public void close() {
        roster.stop();
        pools.forEach(Pool::shutDown);
        refills.close();
        roster.endAll();
        janitor.close();
        events.close();
        awaitDepartures();
        driver.close();
    }

    Events events() {
        return events;
    }

    Worker refills() {
        return refills;
    }

    Set<Pool> pools() {
        return pools;
    }

    private void awaitDepartures() {
        if (driver.isOpen()) {
            roster.awaitDepartures();
        }
    }

    private boolean isResting() {
        return late != null && !driver.isOpen();
    }

    private boolean restIfIdle() {
        if (late != null) {
            roster.ifIdle(driver::restIfIdle);
        }
        return isResting();
    }

    /** HotSpot puts off its exit for 300 ms while a thread is in a system call. Other hooks can still launch. */
    private void restForExit() {
        events.drain();
        awaitDepartures();
        roster.ifEmpty(driver::rest);
    }

    /** What goes with an open driver: the janitor, and for a shared engine a shutdown hook. */
    private final class Attendants implements OnDemandDriver.Watcher {
        private final LateClasses lateClasses = new LateClasses();
        private @Nullable Thread hook;

        @Override
        public void opened(Driver fresh) throws SandboxException {
            janitor.start();
            try {
                if (late != null) {
                    lateClasses.loadFrom(Engine.class, late, fresh.getClass());
                    lateClasses.loadGateway(extensions);
                    hook = Threads.daemon(name + "-exit", Engine.this::restForExit);
                    Runtime.getRuntime().addShutdownHook(hook);
                }
            } catch (IllegalStateException e) {
                // The JVM is already exiting.
            }
        }

        @Override
        public void closed() {
            try {
                if (hook != null) {
                    Runtime.getRuntime().removeShutdownHook(hook);
                    hook = null;
                }
            } catch (IllegalStateException e) {
                // The JVM is already exiting.
            }
        }
    }
}
