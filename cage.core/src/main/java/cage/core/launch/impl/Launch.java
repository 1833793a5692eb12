package cage.core.launch.impl;

import cage.api.Command;
import cage.api.Outcome;
import cage.api.RunResult;
import cage.api.SandboxEvent;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.core.ceiling.impl.Capacity;
import cage.core.explain.impl.Exceptions;
import cage.core.sandbox.impl.Capture;
import cage.core.sandbox.impl.Execution;
import cage.core.sandbox.impl.Handle;
import cage.core.sandbox.impl.MainCommand;
import cage.core.sandbox.impl.Owner;
import cage.core.spi.ProcessId;
import cage.core.wire.impl.Names;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One launch of a main command as its caller, the ceilings and the listeners see it, whichever sandbox it gets. */
public final class Launch {
    /** Gets the command to a sandbox, and returns once it is executing. */
    public interface Delivery {
        Execution start(Clearance clearance, MainCommand main) throws IOException;
    }

    private final Engine engine;
    private final Owner owner;
    private final Announcer announcer;
    private final String name;
    private final SandboxPolicy policy;
    private final @Nullable Command command;

    /**
     * Creates one.
     *
     * @param command null for a sandbox without a main command
     */
    public Launch(Engine engine, Owner owner, String name, SandboxPolicy policy, @Nullable Command command) {
        this.engine = engine;
        this.owner = owner;
        this.name = Names.check(name);
        this.policy = Objects.requireNonNull(policy, "policy");
        this.command = command;
        announcer = engine.events().about(name, owner, policy, command);
    }

    /** Starts the command once it has its turn, and returns its handle. */
    public SandboxProcess start(Delivery delivery) throws SandboxException {
        return start(awaitTicket(), delivery);
    }

    /** Runs the command to its end, with its output captured. */
    public RunResult run(Delivery delivery) throws SandboxException, InterruptedException {
        return Capture.run(() -> started(awaitTicket(), delivery, true));
    }

    SandboxProcess start(Ticket ticket, Delivery delivery) throws SandboxException {
        return new Handle(started(ticket, delivery, false), name, command);
    }

    /** Says how the command is about to get to its sandbox. */
    void goes(SandboxEvent.Route route) {
        announcer.goes(route);
    }

    /** Tells of a launch that got no ticket, and returns what to throw. */
    SandboxException deny(Ticket.Denial denial) {
        announcer.waited(denial.queueTime);
        return fail(denial.failure);
    }

    /** Tells of a failure before any clearance, and returns it. */
    SandboxException fail(SandboxException failure) {
        announcer.labelled(engine.gate().labelsOf(policy));
        announcer.failed(failure);
        return failure;
    }

    private Ticket awaitTicket() throws SandboxException {
        try {
            return Ticket.forAll(engine.gate(), owner, List.of(new Ticket.Request(policy, command)))
                    .get(0);
        } catch (Ticket.Denial denial) {
            throw deny(denial);
        }
    }

    private Execution started(Ticket ticket, Delivery delivery, boolean captured) throws SandboxException {
        Execution execution = null;
        try {
            announcer.waited(ticket.queueTime());
            announcer.labelled(ticket.clearance().policy.labels());
            engine.events().prepare();
            // The seat is free before anyone hears of the end.
            List<MainCommand.Observer> observers = List.of(new Occupant(ticket.seat()), announcer);
            execution = delivery.start(ticket.clearance(), new MainCommand(name, command, captured, observers));
            return execution;
        } catch (IOException e) {
            SandboxException failure = Exceptions.of(e);
            announcer.failed(failure);
            throw failure;
        } finally {
            if (execution == null) {
                ticket.seat().release();
            }
        }
    }

    private record Occupant(Capacity.Seat seat) implements MainCommand.Observer {
        @Override
        public void ended(Outcome outcome) {
            seat.release();
        }

        @Override
        public void detached(ProcessId last) {
            seat.releaseAfter(last);
        }
    }
}
