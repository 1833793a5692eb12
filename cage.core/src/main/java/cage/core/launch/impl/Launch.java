package cage.core.launch.impl;

import cage.api.Command;
import cage.api.RunResult;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.core.explain.impl.Exceptions;
import cage.core.sandbox.impl.Capture;
import cage.core.sandbox.impl.Execution;
import cage.core.sandbox.impl.Handle;
import cage.core.sandbox.impl.MainCommand;
import cage.core.wire.impl.Names;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One launch of a main command as its caller and the listeners see it, whichever sandbox it gets. */
public final class Launch {
    /** Gets the command to a sandbox, and returns once it is executing. */
    public interface Route {
        Execution start(MainCommand main) throws IOException;
    }

    private final Events events;
    private final Events.Announcer announcer;
    private final String name;
    private final @Nullable Command command;

    /**
     * Creates one.
     *
     * @param policy only for the listeners
     * @param command null for a sandbox without a main command
     */
    public Launch(Engine engine, String name, SandboxPolicy policy, @Nullable Command command) {
        this.name = Names.check(name);
        this.command = command;
        events = engine.events();
        announcer = events.about(name, Objects.requireNonNull(policy, "policy"), command);
    }

    /** Starts the command, and returns its handle. */
    public SandboxProcess start(Route route) throws SandboxException {
        return new Handle(started(route, false), name, command);
    }

    /** Runs the command to its end, with its output captured. */
    public RunResult run(Route route) throws SandboxException, InterruptedException {
        return Capture.run(() -> started(route, true));
    }

    private Execution started(Route route, boolean captured) throws SandboxException {
        events.prepare();
        try {
            return route.start(new MainCommand(name, command, captured, List.of(announcer)));
        } catch (IOException e) {
            SandboxException failure = Exceptions.of(e);
            announcer.failed(failure);
            throw failure;
        }
    }
}
