package cage.core.sandbox.impl;

import cage.api.SandboxException;
import cage.core.explain.impl.Exceptions;
import cage.core.host.PidNamespace;
import cage.core.spi.Driver;
import cage.core.spi.ProcessId;
import cage.core.spi.Threads;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The executions that one backend follows. Whoever stops the backend or an owner finds every one of them here. */
public final class Roster {
    /** Gets a channel from a driver, and makes the execution that owns it from then on. */
    interface Connector<E extends Execution> {
        E connect(Driver driver) throws IOException;
    }

    private static final Logger LOG = LoggerFactory.getLogger(Roster.class);

    private final String backend;
    private final Driver driver;
    private final Janitor janitor;
    private final Departures departures = new Departures();
    private final Set<Execution> executions = ConcurrentHashMap.newKeySet();

    /** Read-held while an execution is being connected. */
    private final ReentrantReadWriteLock admission = new ReentrantReadWriteLock();

    private volatile boolean stopped;

    /** Creates an empty one. */
    public Roster(String backend, Driver driver, Janitor janitor) {
        this.backend = backend;
        this.driver = driver;
        this.janitor = janitor;
    }

    /** Throws once the backend has stopped. */
    public void requireRunning() throws SandboxException {
        if (stopped) {
            throw Exceptions.stopped(backend);
        }
    }

    /** Refuses all further executions. */
    public void stop() {
        alone(() -> stopped = true);
    }

    /** Refuses an owner's further executions. */
    public void stop(Owner owner) {
        alone(owner::stop);
    }

    /** Kills what is tied to an owner, and waits for it. The rest will leave records, since nobody awaits their ends. */
    public void end(Owner owner) {
        endTied(owner::equals);
        executions.stream().filter(execution -> owner.equals(execution.owner)).forEach(Execution::keepRecord);
    }

    /** Kills all that is tied, and lets go of the rest. */
    public void endAll() {
        endTied(owner -> true);
        for (Execution execution : executions) {
            execution.awaitAnswer(Threads.PATIENCE); // Its launch may be under way.
            execution.keepRecord();
            execution.letGo("the backend " + backend + " has stopped");
        }
    }

    /** Runs something if there is no execution, and admits none meanwhile. It waits for those being connected. */
    public void ifEmpty(Runnable work) {
        alone(() -> {
            if (executions.isEmpty()) {
                work.run();
            }
        });
    }

    /** Like {@link #ifEmpty}, but it gives up at once while an execution is being connected. */
    public void ifIdle(Runnable work) {
        if (executions.isEmpty() && admission.writeLock().tryLock()) {
            try {
                ifEmpty(work);
            } finally {
                admission.writeLock().unlock();
            }
        }
    }

    /** Gives the inits of the sandboxes that ended last a moment to exit. */
    public void awaitDepartures() {
        try {
            // On the machine's own PID 1 an orphan is in good hands, and an exit should not wait.
            if (PidNamespace.isNested()) {
                departures.await(driver);
            }
        } catch (IOException | LinkageError e) {
            LOG.debug("Cannot wait for the last inits to exit", e);
        }
    }

    <E extends Execution> E connect(Owner owner, Connector<E> connector) throws SandboxException {
        admission.readLock().lock();
        try {
            owner.requireRunning();
            E execution = connector.connect(driver);
            executions.add(execution);
            return execution;
        } catch (IOException e) {
            throw Exceptions.of(e);
        } finally {
            admission.readLock().unlock();
        }
    }

    void forget(Execution execution) {
        executions.remove(execution);
    }

    /** Notes an init that has nothing left to do but exit. */
    void departs(ProcessId init) {
        departures.add(init);
    }

    String backend() {
        return backend;
    }

    Driver driver() {
        return driver;
    }

    Janitor janitor() {
        return janitor;
    }

    private void endTied(Predicate<Owner> whose) {
        List<Execution> tied = executions.stream()
                .filter(execution -> whose.test(execution.owner) && execution.isTied())
                .toList();
        tied.forEach(Execution::kill);
        tied.forEach(execution -> execution.awaitEnd(Threads.PATIENCE));
    }

    private void alone(Runnable work) {
        admission.writeLock().lock();
        try {
            work.run();
        } finally {
            admission.writeLock().unlock();
        }
    }
}
