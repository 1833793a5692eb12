package cage.core.launch.impl;

import cage.api.Ceiling;
import cage.api.CeilingException;
import cage.api.Command;
import cage.api.Isolation;
import cage.api.PolicyOption;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.api.SandboxUnavailableException;
import cage.core.ceiling.impl.Bounds;
import cage.core.ceiling.impl.Ceilings;
import cage.core.explain.impl.Exceptions;
import cage.core.explain.impl.Explanation;
import cage.core.explain.impl.Prohibitions;
import cage.core.host.Host;
import cage.core.launch.impl.IsolationChoice.Grant;
import cage.core.plan.impl.CommandLimits;
import cage.core.plan.impl.Confinement;
import cage.core.plan.impl.FilteredNetwork;
import cage.core.plan.impl.Root;
import cage.core.plan.impl.SandboxPlan;
import cage.core.sandbox.impl.Execution;
import cage.core.sandbox.impl.MainCommand;
import cage.core.sandbox.impl.Owner;
import cage.core.sandbox.impl.Roster;
import cage.core.seccomp.impl.PidScope;
import cage.core.spi.Extensions;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The one way from a policy to a plan, for launches, pools and the doctor alike: a {@link Clearance} from the ceilings,
 * then a {@link PlannedSandbox} for this host. What comes after it reads only {@link SandboxPlan#policy()}, never the
 * policy that a caller gave. There the isolation is settled: it is never auto, and a policy that names none has
 * namespaces.
 */
public final class Gate {
    private static final int MOST_TRIES = 6;
    private static final List<String> WHAT_HOSTS_REFUSE =
            List.of("isolation", "no-proc", "no-pid-namespace", "host-user");

    private final Roster roster;
    private final Extensions extensions;
    private final IsolationChoice choice;
    private final Ceilings ceilings;
    private final Derivations filled = new Derivations();
    private final Derivations settled = new Derivations();
    private volatile @Nullable Bounds bounds;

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

    /** Returns what the ceilings in force mean, and throws if one cannot be read or understood. */
    @SuppressWarnings("ReferenceEquality") // the list is the same until a ceiling changes
    public Bounds bounds() throws CeilingException {
        List<Ceiling> current = ceilings.current();
        Bounds known = bounds;
        if (known == null || known.ceilings() != current) {
            known = new Bounds(current);
            bounds = known;
        }
        return known;
    }

    /**
     * Adds the ceilings' defaults to a policy, settles its isolation, and judges it.
     *
     * @param command null for none
     */
    public Clearance clear(SandboxPolicy given, @Nullable Command command) throws SandboxException {
        Bounds now = bounds();
        SandboxPolicy full = now.bind() ? filled.of(given, now, () -> now.fill(given)) : given;
        Grant grant = choice.grant(full);
        SandboxPolicy judged = now.judge(settle(full, grant.isolation()));
        if (command != null) {
            now.judge(command);
        }
        return new Clearance(full, judged, grant, now);
    }

    /**
     * Checks a cleared policy against this host, and gets its root ready.
     *
     * @param main the command whose own limits become the sandbox's, if it is known
     * @param needs what the launch asks of the isolation, beyond what the policy does
     */
    public PlannedSandbox plan(Clearance clearance, @Nullable Command main, Confinement.Ability... needs)
            throws SandboxException {
        return plan(clearance, main, new byte[0], needs);
    }

    /** The same for a launch in which the init reports the calls in a table. */
    public PlannedSandbox plan(
            Clearance clearance, @Nullable Command main, byte[] observedCalls, Confinement.Ability... needs)
            throws SandboxException {
        try {
            SandboxPolicy policy = CommandLimits.tighten(clearance.policy, main);
            return new PlannedSandbox(
                    choice, clearance, compile(policy, clearance.bounds.bind(), observedCalls, needs));
        } catch (IOException e) {
            throw explain(e, clearance.grant);
        }
    }

    /** Plans a sandbox, and returns once its command is executing. Only its init can keep a cached root from a prune. */
    Execution launch(Clearance clearance, Owner owner, MainCommand main) throws IOException {
        for (int tries = 1; ; tries++) {
            PlannedSandbox planned = plan(clearance, main.command());
            try {
                return planned.launch(owner, main);
            } catch (SandboxException e) {
                if (tries == MOST_TRIES || !planned.lostItsRoot()) {
                    throw e;
                }
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(1L << tries));
            }
        }
    }

    /** Refuses what a launch would before it turns to the policy's root, and returns the policy that it would get. */
    public SandboxPolicy check(SandboxPolicy given) throws SandboxException {
        Clearance clearance = clear(given, null);
        SandboxPolicy policy = clearance.policy;
        clearance.bounds.caps().check(List.of(policy));
        try {
            Confinement.of(policy);
        } catch (SandboxException e) {
            throw explain(e, clearance.grant);
        }
        SandboxPolicy.Builder empty = SandboxPolicy.builder();
        for (String key : WHAT_HOSTS_REFUSE) {
            for (String value : PolicyOption.describe(policy).getOrDefault(key, List.of())) {
                PolicyOption.named(key).orElseThrow().apply(empty, value, Path.of("/"));
            }
        }
        try {
            planTrial(empty.build()).prepare(trialsOwner()).discard();
        } catch (SandboxUnavailableException e) {
            throw e;
        } catch (SandboxException e) {
            // It may be the fault of the default root, which the real one can do without.
        }
        return policy.toBuilder().isolation(clearance.grant.isolation()).build();
    }

    /** Returns the labels of a launch that got no clearance. */
    Map<String, String> labelsOf(SandboxPolicy given) {
        try {
            return bounds().labelsOf(given);
        } catch (CeilingException unreadable) {
            return given.labels();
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

    /** Sets a sandbox up, and discards it. It gets no command, so no ceiling applies. */
    public Trial attempt(SandboxPolicy policy) throws SandboxException {
        return Trial.of(trialsOwner(), planTrial(policy).plan());
    }

    private PlannedSandbox planTrial(SandboxPolicy policy) throws SandboxException {
        Grant grant = choice.grant(policy);
        return plan(new Clearance(policy, settle(policy, grant.isolation()), grant, new Bounds(List.of())), null);
    }

    private Owner trialsOwner() {
        return new Owner(
                roster,
                (owner, name, door, command, captured) -> {
                    throw new SandboxException("a trial takes no command");
                },
                "");
    }

    private SandboxPlan compile(
            SandboxPolicy policy, boolean judged, byte[] observedCalls, Confinement.Ability... needs)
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
                judged,
                observedCalls);
    }

    private SandboxPolicy settle(SandboxPolicy given, Isolation isolation) throws SandboxException {
        return given.isolation().orElse(Isolation.namespaces()).equals(isolation)
                ? given
                : settled.of(
                        given,
                        isolation,
                        () -> given.toBuilder().isolation(isolation).build());
    }

    private static SandboxException explain(IOException e, Grant grant) {
        Explanation whyNotNamespaces = grant.whyNotNamespaces();
        return whyNotNamespaces != null && Prohibitions.isRefusedSetting(e)
                ? new Explanation(String.valueOf(e.getMessage()), "", false)
                        .afterFallingBack(whyNotNamespaces)
                        .toException()
                : Exceptions.of(e);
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
