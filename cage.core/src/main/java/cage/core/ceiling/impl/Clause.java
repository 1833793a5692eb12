package cage.core.ceiling.impl;

import cage.api.CeilingException;
import cage.api.SandboxPolicy;

/** What one group of a ceiling's keys means for a policy. */
interface Clause {
    /**
     * Adds what the ceiling supplies or imposes.
     *
     * @param given the caller's policy
     * @param filled the same after the ceilings before this one, from which the builder starts
     */
    void fill(SandboxPolicy given, SandboxPolicy filled, SandboxPolicy.Builder policy);

    /** Refuses a policy that has more than is granted, or lacks what {@link #fill} imposes. */
    void check(SandboxPolicy policy) throws CeilingException;
}
