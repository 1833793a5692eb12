package cage.core.launch.impl;

import cage.api.Isolation;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.core.ceiling.impl.Ceilings;
import cage.core.explain.impl.Exceptions;
import cage.core.explain.impl.Explanation;
import cage.core.explain.impl.Prohibitions;
import cage.core.host.Host;
import cage.core.launch.impl.IsolationChoice.Grant;
import cage.core.plan.impl.Confinement;
import cage.core.plan.impl.FilteredNetwork;
import cage.core.plan.impl.Root;
import cage.core.plan.impl.SandboxPlan;
import cage.core.sandbox.impl.Owner;
import cage.core.sandbox.impl.Roster;
import cage.core.seccomp.impl.PidScope;
import cage.core.spi.Extensions;
import java.io.IOException;
import java.lang.ref.WeakReference;

/**
 * The one way from a policy to a plan, for launches, pools and the doctor alike. What comes after it reads only
 * {@link SandboxPlan#policy()}, never the policy that a caller gave. There the isolation is settled: it is never auto,
 * and a policy that names none has namespaces.
 */
public final class Gate {
    private record Settled(SandboxPolicy given, Isolation isolation, SandboxPolicy policy) {}

    private final Roster roster;
    private final Extensions extensions;
    private final IsolationChoice choice;
    private final Ceilings ceilings;

    /** A policy works out its description once, which a new copy for each launch would undo. */
    private volatile WeakReference<Settled> latest = new WeakReference<>(null);

    Gate(String backend, Roster roster, Extensions extensions) {
        this.roster = roster;
        this.extensions = extensions;
        choice = new IsolationChoice(backend, new OwnTrials());
        ceilings = new Ceilings(extensions::profileFormat);
    }

    public Ceilings ceilings() {
        return ceilings;
    }

    public IsolationChoice choice() {
        return choice;
    }

    /**
     * Settles a policy's isolation, checks it against this host, and unpacks its root if that is an archive.
     *
     * @param needs what the launch asks of the isolation, beyond what the policy does
     */
    public Admission admit(SandboxPolicy policy, Confinement.Ability... needs) throws SandboxException {
        return admit(policy, new byte[0], needs);
    }

    /** The same for a launch in which the init reports the calls in a table. */
    public Admission admit(SandboxPolicy policy, byte[] observedCalls, Confinement.Ability... needs)
            throws SandboxException {
        Grant grant = choice.grant(policy);
        try {
            return new Admission(choice, policy, grant, plan(settle(policy, grant.isolation()), observedCalls, needs));
        } catch (IOException e) {
            Explanation whyNotNamespaces = grant.whyNotNamespaces();
            throw whyNotNamespaces != null && Prohibitions.isRefusedSetting(e)
                    ? new Explanation(String.valueOf(e.getMessage()), "", false)
                            .afterFallingBack(whyNotNamespaces)
                            .toException()
                    : Exceptions.of(e);
        }
    }

    /** Returns whether a policy, whose isolation is settled, has a setting that this refuses. */
    public boolean cannotEnforce(SandboxPolicy policy) {
        try {
            Confinement.of(policy);
            return false;
        } catch (SandboxException e) {
            return Prohibitions.isRefusedSetting(e);
        }
    }

    /** Sets a sandbox up, and discards it. */
    public Trial attempt(SandboxPolicy policy) throws SandboxException {
        return Trial.of(new Owner(roster, ""), admit(policy).plan());
    }

    private SandboxPlan plan(SandboxPolicy policy, byte[] observedCalls, Confinement.Ability... needs)
            throws IOException {
        Confinement confinement = Confinement.of(policy);
        for (Confinement.Ability need : needs) {
            confinement.require(need);
        }
        roster.requireRunning();
        return new SandboxPlan(
                policy,
                Host.current(),
                confinement,
                () -> Root.of(policy, extensions),
                FilteredNetwork.of(policy.network(), extensions),
                observedCalls);
    }

    @SuppressWarnings("ReferenceEquality") // equal policies can have their variables in another order
    private SandboxPolicy settle(SandboxPolicy given, Isolation isolation) {
        if (given.isolation().orElse(Isolation.namespaces()).equals(isolation)) {
            return given;
        }
        Settled settled = latest.get();
        if (settled == null || settled.given() != given || !settled.isolation().equals(isolation)) {
            settled = new Settled(
                    given, isolation, given.toBuilder().isolation(isolation).build());
            latest = new WeakReference<>(settled);
        }
        return settled.policy();
    }

    private static boolean mountsFreshProc(SandboxPolicy policy) throws SandboxException {
        return policy.mountProc() && Confinement.of(policy).pids() != PidScope.HOST;
    }

    private final class OwnTrials implements IsolationChoice.Trials {
        @Override
        public Trial of(SandboxPolicy policy) throws SandboxException {
            return attempt(policy);
        }

        @Override
        public boolean needsFreshProc(SandboxPolicy policy) throws SandboxException {
            return mountsFreshProc(
                    policy.toBuilder().isolation(Isolation.namespaces()).build());
        }
    }
}
