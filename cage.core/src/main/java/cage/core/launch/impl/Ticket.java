package cage.core.launch.impl;

import cage.api.Command;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.core.ceiling.impl.Capacity;
import cage.core.plan.impl.CommandLimits;
import cage.core.sandbox.impl.Owner;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A launch's leave to go ahead: it is within the ceilings, and has its seat. Its holder must release that. */
record Ticket(Clearance clearance, Capacity.Seat seat, Duration queueTime) {
    /** @param command null for a sandbox without a main command */
    record Request(SandboxPolicy policy, @Nullable Command command) {}

    /** Why there are none. */
    static final class Denial extends Exception {
        private static final long serialVersionUID = 1L;

        final SandboxException failure;

        /** The index of the request that was refused, or 0 if it was all of them. */
        final int request;

        final Duration queueTime;

        private Denial(SandboxException failure, int request, Duration queueTime) {
            super(null, null, false, false);
            this.failure = failure;
            this.request = request;
            this.queueTime = queueTime;
        }
    }

    /** Waits until all can start, since two pipelines that each held half of the seats would wait for ever. */
    static List<Ticket> forAll(Gate gate, Owner owner, List<Request> requests) throws Denial {
        Application application = new Application(gate, owner, requests);
        try {
            List<Capacity.Seat> seats = Capacity.OF_JVM.take(application);
            List<Ticket> tickets = new ArrayList<>();
            for (int i = 0; i < seats.size(); i++) {
                tickets.add(new Ticket(application.cleared.get(i), seats.get(i), application.queueTime()));
            }
            return tickets;
        } catch (SandboxException e) {
            throw new Denial(e, application.refused(), application.queueTime());
        }
    }

    private static final class Application implements Capacity.Applicant {
        private final Gate gate;
        private final Owner owner;
        private final List<Request> requests;
        private final List<Clearance> cleared = new ArrayList<>();
        private @Nullable Long queuedAt;

        Application(Gate gate, Owner owner, List<Request> requests) {
            this.gate = gate;
            this.owner = owner;
            this.requests = requests;
        }

        @Override
        public Capacity.Demand demand() throws SandboxException {
            cleared.clear();
            owner.requireRunning();
            List<SandboxPolicy> policies = new ArrayList<>();
            for (Request request : requests) {
                Clearance clearance = gate.clear(request.policy(), request.command());
                policies.add(CommandLimits.tighten(clearance.policy, request.command()));
                cleared.add(clearance);
            }
            return new Capacity.Demand(
                    policies, cleared.get(cleared.size() - 1).bounds.caps());
        }

        @Override
        public void queued() {
            queuedAt = System.nanoTime();
        }

        int refused() {
            return cleared.size() < requests.size() ? cleared.size() : 0;
        }

        Duration queueTime() {
            return queuedAt == null ? Duration.ZERO : Duration.ofNanos(System.nanoTime() - queuedAt);
        }
    }
}
