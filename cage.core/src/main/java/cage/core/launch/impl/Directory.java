package cage.core.launch.impl;

import cage.api.Command;
import cage.api.SandboxDirectory;
import cage.api.SandboxException;
import cage.api.SandboxInfo;
import cage.api.SandboxProcess;
import cage.core.explain.impl.Exceptions;
import cage.core.names.impl.Lookup;
import cage.core.sandbox.impl.Door;
import cage.core.sandbox.impl.Handle;
import cage.core.sandbox.impl.Owner;
import cage.core.spi.ProcessId;
import cage.core.spi.Threads;
import cage.core.wire.impl.Names;
import cage.core.wire.impl.Protocol;
import java.io.IOException;
import java.util.List;

/** Control by name. */
final class Directory implements SandboxDirectory {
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
            engine.driver().signal(supervisor, Protocol.SIGKILL);
            if (!engine.driver().awaitExit(supervisor, Threads.PATIENCE) || !lookup.awaitRelease(name, supervisor)) {
                throw new SandboxException(
                        "the sandbox " + name + " was killed but has not ended: one of its processes is"
                                + " stuck in the kernel, or its command's parent is stopped");
            }
        } catch (IOException e) {
            throw Exceptions.of(e);
        }
    }

    @Override
    public SandboxProcess exec(String name, Command command) throws SandboxException {
        Door door = Door.find(owner, lookupFor(name), name);
        return new Handle(door.start(command, false), name, command);
    }

    private Lookup lookupFor(String name) throws SandboxException {
        Names.check(name);
        return new Lookup(engine.driver());
    }
}
