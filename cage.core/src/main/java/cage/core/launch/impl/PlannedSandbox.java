package cage.core.launch.impl;

import cage.api.Isolation;
import cage.api.SandboxException;
import cage.core.explain.impl.Explanation;
import cage.core.explain.impl.Prohibitions;
import cage.core.launch.impl.IsolationChoice.Grant;
import cage.core.plan.impl.SandboxPlan;
import cage.core.sandbox.impl.Execution;
import cage.core.sandbox.impl.MainCommand;
import cage.core.sandbox.impl.Owner;
import cage.core.sandbox.impl.Sandbox;
import cage.core.sandbox.impl.WaitingSandbox;
import cage.core.wire.impl.Failure;
import java.io.IOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A policy that has passed the gate, good for one sandbox. Where the host refuses its isolation, the error also says
 * how things stand with the other.
 */
public final class PlannedSandbox {
    private final IsolationChoice choice;
    private final Clearance clearance;
    private final SandboxPlan plan;
    private final FailedStep seen = new FailedStep();

    PlannedSandbox(IsolationChoice choice, Clearance clearance, SandboxPlan plan) {
        this.choice = choice;
        this.clearance = clearance;
        this.plan = plan;
    }

    public SandboxPlan plan() {
        return plan;
    }

    /** Sets the sandbox up, and returns once its command is executing. */
    public Execution launch(Owner owner, MainCommand main) throws IOException {
        try {
            return Sandbox.launch(owner, plan, main.with(seen));
        } catch (SandboxException e) {
            Failure failure = seen.failure;
            throw failure == null ? e : withOtherIsolation(failure).orElse(e);
        }
    }

    /** Returns whether its launch has failed only because its root was cleared from a cache meanwhile. */
    boolean lostItsRoot() {
        Failure failure = seen.failure;
        return failure != null && Explanation.isClearedRoot(failure, plan);
    }

    /** Sets the sandbox up, and returns once it waits for a command. */
    WaitingSandbox prepare(Owner owner) throws SandboxException {
        WaitingSandbox sandbox = WaitingSandbox.prepare(owner, plan);
        Failure failure = sandbox.awaitSetUp().orElse(null);
        if (failure != null) {
            throw withOtherIsolation(failure).orElseGet(() -> Explanation.toException(failure, plan, null));
        }
        return sandbox;
    }

    /** Returns false once a change of the ceilings, of a link or of the default isolation would give another sandbox. */
    boolean serves(Clearance now) {
        return clearance.isLike(now);
    }

    private Optional<SandboxException> withOtherIsolation(Failure failure) {
        Grant grant = clearance.grant;
        Explanation whyNotNamespaces = grant.whyNotNamespaces();
        if (whyNotNamespaces != null && Prohibitions.ofLandlock(failure)) {
            return Optional.of(Explanation.ofSetUp(failure, plan)
                    .afterFallingBack(whyNotNamespaces)
                    .toException());
        }
        if (grant.wish().isolation().equals(Isolation.namespaces())
                && Prohibitions.ofNamespaces(failure, plan)
                && choice.wouldFallBack(clearance.given)) {
            return Optional.of(Explanation.ofSetUp(failure, plan)
                    .offeringLandlock(choice.tryLandlock().explanation())
                    .toException());
        }
        return Optional.empty();
    }

    private static final class FailedStep implements MainCommand.Observer {
        volatile @Nullable Failure failure;

        @Override
        public void stepFailed(Failure reported) {
            failure = reported;
        }
    }
}
