package cage.core.launch.impl;

import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.core.explain.impl.Exceptions;
import cage.core.host.Host;
import cage.core.plan.impl.Confinement;
import cage.core.plan.impl.Root;
import cage.core.plan.impl.SandboxPlan;
import cage.core.sandbox.impl.Roster;
import cage.core.spi.Extensions;
import java.io.IOException;

/**
 * The one way from a policy to a plan, for launches, pools and the doctor alike. What comes after it reads only
 * {@link SandboxPlan#policy()}, never the policy that a caller gave.
 */
public final class Gate {
    private final Roster roster;
    private final Extensions extensions;

    Gate(Roster roster, Extensions extensions) {
        this.roster = roster;
        this.extensions = extensions;
    }

    /**
     * Checks a policy against this host, and unpacks its root if that is an archive.
     *
     * @param needs what the launch asks of the isolation, beyond what the policy does
     */
    public SandboxPlan admit(SandboxPolicy policy, Confinement.Ability... needs) throws SandboxException {
        return admit(policy, new byte[0], needs);
    }

    /** The same for a launch in which the init reports the calls in a table. */
    public SandboxPlan admit(SandboxPolicy policy, byte[] observedCalls, Confinement.Ability... needs)
            throws SandboxException {
        Confinement confinement = Confinement.of(policy);
        for (Confinement.Ability need : needs) {
            confinement.require(need);
        }
        roster.requireRunning();
        Host host = Host.current();
        try {
            return new SandboxPlan(policy, host, confinement, () -> Root.of(policy, extensions), observedCalls);
        } catch (IOException e) {
            throw Exceptions.of(e);
        }
    }
}
