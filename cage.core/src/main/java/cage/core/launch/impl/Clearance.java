package cage.core.launch.impl;

import cage.api.SandboxPolicy;
import cage.core.ceiling.impl.Bounds;
import cage.core.launch.impl.IsolationChoice.Grant;

/**
 * A policy that the ceilings allow, with its isolation settled. Only the {@link Gate} makes one.
 */
public final class Clearance {
    final SandboxPolicy given;
    final SandboxPolicy policy;
    final Grant grant;
    final Bounds bounds;

    Clearance(SandboxPolicy given, SandboxPolicy policy, Grant grant, Bounds bounds) {
        this.given = given;
        this.policy = policy;
        this.grant = grant;
        this.bounds = bounds;
    }

    /** Returns whether a sandbox that was set up for the other is one that this would get. */
    boolean isLike(Clearance other) {
        return bounds.bind() == other.bounds.bind() && policy.equals(other.policy);
    }
}
