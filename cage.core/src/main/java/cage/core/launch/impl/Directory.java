package cage.core.launch.impl;

import cage.api.Command;
import cage.api.Outcome;
import cage.api.SandboxDirectory;
import cage.api.SandboxException;
import cage.api.SandboxInfo;
import cage.api.SandboxProcess;
import cage.core.explain.impl.Exceptions;
import cage.core.history.impl.Past;
import cage.core.history.impl.Vigil;
import cage.core.names.impl.Lookup;
import cage.core.sandbox.impl.Door;
import cage.core.sandbox.impl.Handle;
import cage.core.sandbox.impl.Owner;
import cage.core.spi.ProcessId;
import cage.core.spi.Threads;
import cage.core.wire.impl.Names;
import cage.core.wire.impl.Protocol;
import java.io.IOException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;

/** Control by name. */
final class Directory implements SandboxDirectory {
    private static final Duration TIME_TO_LOG = Duration.ofSeconds(10);

    private final Engine engine;
    private final Owner owner;

    Directory(Engine engine, Owner owner) {
        this.engine = engine;
        this.owner = owner;
    }

    @Override
    public List<SandboxInfo> list() throws SandboxException {
        return new Lookup(engine.driver()).list();
    }

    @Override
    public SandboxInfo inspect(String name) throws SandboxException {
        return lookupFor(name).inspect(name).toValue();
    }

    @Override
    public void terminate(String name) throws SandboxException {
        ProcessId supervisor = lookupFor(name).supervisor(name);
        try {
            engine.driver().signal(supervisor, Protocol.SIGTERM);
        } catch (IOException e) {
            throw Exceptions.of(e);
        }
    }

    @Override
    public void kill(String name) throws SandboxException {
        Lookup lookup = lookupFor(name);
        ProcessId supervisor = lookup.supervisor(name);
        try {
            Optional<ProcessId> keeper = lookup.keeper(name, supervisor);
            Runnable noteEnd = new Past(lookup).beforeKill(name);
            engine.driver().signal(supervisor, Protocol.SIGKILL);
            if (!engine.driver().awaitExit(supervisor, Threads.PATIENCE) || !lookup.awaitRelease(name, supervisor)) {
                throw new SandboxException(
                        "the sandbox " + name + " was killed but has not ended: one of its processes is"
                                + " stuck in the kernel, or its command's parent is stopped");
            }
            if (keeper.isPresent()) {
                end(keeper.get());
            }
            noteEnd.run();
        } catch (IOException e) {
            throw Exceptions.of(e);
        }
    }

    @Override
    public SandboxProcess exec(String name, Command command) throws SandboxException {
        Door.Finder door = () -> Door.find(owner, lookupFor(name), name, command);
        return new Handle(owner.enter(name, door, command, false), name, command);
    }

    @Override
    public Outcome await(String name) throws SandboxException, InterruptedException {
        return await(name, ChronoUnit.FOREVER.getDuration()).orElseThrow();
    }

    @Override
    public Optional<Outcome> await(String name, Duration timeout) throws SandboxException, InterruptedException {
        try {
            return new Vigil(engine::driver, Names.check(name), timeout).await();
        } catch (IOException e) {
            throw Exceptions.of(e);
        }
    }

    @Override
    public List<SandboxInfo> ended() throws SandboxException {
        try {
            return new Past(new Lookup(engine.driver())).list();
        } catch (IOException e) {
            throw Exceptions.of(e);
        }
    }

    /** By itself it would first deliver what the sandbox has sent. After SIGTERM it only completes its log. */
    private void end(ProcessId keeper) throws IOException {
        engine.driver().signal(keeper, Protocol.SIGTERM);
        if (!engine.driver().awaitExit(keeper, TIME_TO_LOG)) {
            engine.driver().signal(keeper, Protocol.SIGKILL);
            if (!engine.driver().awaitExit(keeper, Threads.PATIENCE)) {
                throw new SandboxException(
                        "the sandbox has ended, but its gateway, process " + keeper.pid() + ", is stuck in the kernel");
            }
        }
    }

    private Lookup lookupFor(String name) throws SandboxException {
        Names.check(name);
        return new Lookup(engine.driver());
    }
}
