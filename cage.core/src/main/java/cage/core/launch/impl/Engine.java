package cage.core.launch.impl;

import cage.api.Diagnosis;
import cage.api.HostPath;
import cage.api.RootCache;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.api.SandboxUnavailableException;
import cage.api.Text;
import cage.core.diagnosis.impl.Doctor;
import cage.core.plan.impl.Host;
import cage.core.plan.impl.Plan;
import cage.core.spi.Channel;
import cage.core.spi.Driver;
import cage.core.spi.Extensions;
import cage.core.spi.PidNamespace;
import cage.core.spi.Threads;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One backend in one JVM: its driver, its threads, and the jobs and pools that it follows. */
public final class Engine implements Closeable {
    /** Gets a channel from a driver. */
    interface Connector {
        Channel connect(Driver driver) throws IOException;
    }

    /** How often idle threads look whether they can end. An engine rests after two such spells without a use. */
    static final long QUIET_MILLIS = 4000;

    private static final Logger LOG = LoggerFactory.getLogger(Engine.class);

    private final String name;
    private final OnDemandDriver driver;
    private final boolean rests;
    private final Extensions extensions;
    private final Events events;
    private final Departures departures = new Departures();
    private final Janitor janitor;
    private final Worker refills;
    private final Set<Job> jobs = ConcurrentHashMap.newKeySet();
    private final Set<Pool> pools = ConcurrentHashMap.newKeySet();

    /** Read-held while a job is being connected, so that whoever stops the engine or a caller sees every job. */
    private final ReentrantReadWriteLock admission = new ReentrantReadWriteLock();

    private volatile boolean stopped;

    private Engine(String name, Driver.Factory factory, Extensions extensions, boolean rests) {
        this.name = name;
        this.extensions = extensions;
        this.rests = rests;
        driver = new OnDemandDriver(name, factory, new Attendants());
        events = new Events(name, extensions, this::isResting);
        janitor = new Janitor(name, this::restIfIdle);
        refills = new Worker(name + "-pools", Integer.MAX_VALUE, this::isResting);
    }

    /** Creates one that its owner will close, and starts nothing yet. */
    public static Engine owned(String name, Driver.Factory factory, Extensions extensions) {
        return new Engine(name, factory, extensions, false);
    }

    /**
     * Creates one that nobody closes. While it is idle it has no thread, process or descriptor, so that its class loader
     * can be discarded.
     */
    public static Engine shared(String name, Driver.Factory factory, Extensions extensions) {
        return new Engine(name, factory, extensions, true);
    }

    /** Returns the backend's name. */
    public String name() {
        return name;
    }

    /** Tries what this host allows. */
    public Diagnosis diagnose() {
        return new Doctor(this).diagnose();
    }

    /** Returns the driver, and throws if it cannot be opened. */
    public Driver driver() throws SandboxException {
        if (stopped) {
            throw stoppedException();
        }
        driver.wake();
        return driver;
    }

    /** Checks a policy against this host, and unpacks its root if that is an archive. */
    public Plan compile(SandboxPolicy policy) throws SandboxException {
        return compile(policy, new byte[0]);
    }

    Plan compile(SandboxPolicy policy, byte[] observedCalls) throws SandboxException {
        if (stopped) {
            throw stoppedException();
        }
        Host host = Host.current();
        try {
            return new Plan(policy, host, rootFolder(policy), observedCalls);
        } catch (IOException e) {
            throw asSandboxException(e);
        }
    }

    /** Returns the folder that is the policy's root now, or null for the default root. */
    @Nullable
    HostPath rootFolder(SandboxPolicy policy) throws SandboxException {
        HostPath root = policy.rootfs().orElse(null);
        if (root == null || Files.isDirectory(root.toPath()) || !Files.exists(root.toPath())) {
            return root;
        }
        if (!Files.isRegularFile(root.toPath())) {
            throw new SandboxException("the root " + Text.printable(root.toString())
                    + " is neither a folder nor a regular file; save an archive that comes through a pipe to a file");
        }
        RootCache cache = extensions
                .rootCache()
                .orElseThrow(() -> new SandboxException("the root " + Text.printable(root.toString())
                        + " is a file, not a folder; to use a tar file, install the module cage.archive"));
        // Unpacking can be interrupted, and starting cannot.
        boolean interrupted = false;
        try {
            while (true) {
                interrupted |= Thread.interrupted();
                try {
                    return HostPath.of(cache.unpack(root.toPath(), bytes -> {}));
                } catch (IOException e) {
                    if (!Thread.currentThread().isInterrupted()) {
                        throw asSandboxException(e);
                    }
                }
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** Ends what a bundle that has stopped had tied to itself. */
    public void dismiss(Caller caller) {
        closeAdmission(caller::stop);
        pools.stream().filter(pool -> caller.equals(pool.caller())).forEach(Pool::shutDown);
        end(jobs.stream()
                .filter(job -> caller.equals(job.caller()) && job.isTied())
                .toList());
    }

    /** Refuses new launches, kills what is tied, lets go of the rest, and releases everything. */
    @Override
    public void close() {
        closeAdmission(() -> stopped = true);
        pools.forEach(Pool::shutDown);
        refills.close();
        end(jobs.stream().filter(Job::isTied).toList());
        for (Job job : jobs) {
            job.settle();
            job.letGo("the backend " + name + " has stopped");
        }
        janitor.close();
        events.close();
        awaitDepartures();
        driver.close();
    }

    /** Connects a job. From then on the job owns the channel. */
    Job connect(Job.Terms terms, Connector connector) throws SandboxException {
        admission.readLock().lock();
        try {
            Caller caller = terms.caller();
            if (caller != null && caller.hasStopped()) {
                throw new SandboxUnavailableException(
                        "the bundle " + caller.bundle() + ", whose launcher this is, has stopped");
            }
            Driver current = driver();
            Job job = new Job(terms, current, connector.connect(current), this::forget);
            jobs.add(job);
            return job;
        } catch (IOException e) {
            throw asSandboxException(e);
        } finally {
            admission.readLock().unlock();
        }
    }

    Events events() {
        return events;
    }

    Janitor janitor() {
        return janitor;
    }

    Worker refills() {
        return refills;
    }

    Set<Pool> pools() {
        return pools;
    }

    SandboxException stoppedException() {
        return stoppedException(name);
    }

    static SandboxException stoppedException(String name) {
        return new SandboxUnavailableException("the backend " + name + " has stopped; get the launcher service again");
    }

    /** Gives any failure of input or output the API's type. */
    public static SandboxException asSandboxException(IOException e) {
        return e instanceof SandboxException known
                ? known
                : new SandboxException(Text.printable(String.valueOf(e.getMessage())), e);
    }

    private void forget(Job job) {
        job.departingInit().ifPresent(departures::add);
        jobs.remove(job);
    }

    private void awaitDepartures() {
        try {
            // On the machine's own PID 1 an orphan is in good hands, and an exit should not wait.
            if (driver.isOpen() && PidNamespace.isNested()) {
                departures.await(driver);
            }
        } catch (IOException | LinkageError e) {
            LOG.debug("Cannot wait for the last inits to exit", e);
        }
    }

    private boolean isResting() {
        return rests && !driver.isOpen();
    }

    private boolean restIfIdle() {
        if (rests && jobs.isEmpty() && admission.writeLock().tryLock()) {
            try {
                if (jobs.isEmpty()) {
                    driver.restIfIdle();
                }
            } finally {
                admission.writeLock().unlock();
            }
        }
        return isResting();
    }

    /** HotSpot puts off its exit for 300 ms while a thread is in a system call. Other hooks can still launch. */
    private void restForExit() {
        events.drain();
        awaitDepartures();
        closeAdmission(() -> {
            if (jobs.isEmpty()) {
                driver.rest();
            }
        });
    }

    private void closeAdmission(Runnable refusal) {
        admission.writeLock().lock();
        try {
            refusal.run();
        } finally {
            admission.writeLock().unlock();
        }
    }

    private static void end(List<Job> tied) {
        tied.forEach(Job::abort);
        tied.forEach(job -> job.awaitEnd(Threads.PATIENCE));
    }

    /** What goes with an open driver: the janitor, and for a shared engine a shutdown hook. */
    private final class Attendants implements OnDemandDriver.Owner {
        private final LateClasses lateClasses = new LateClasses();
        private @Nullable Thread hook;

        @Override
        public void opened(Driver fresh) throws SandboxException {
            janitor.start();
            try {
                if (rests) {
                    lateClasses.loadFrom(Engine.class, fresh.getClass());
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
