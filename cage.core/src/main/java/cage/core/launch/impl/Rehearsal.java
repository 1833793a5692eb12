package cage.core.launch.impl;

import cage.api.SandboxException;
import cage.core.plan.impl.Plan;
import cage.core.wire.impl.Failure;
import org.jspecify.annotations.Nullable;

/**
 * The result of setting a sandbox up and ending it again, with no command.
 *
 * @param failure null if it worked
 */
public record Rehearsal(int features, @Nullable Failure failure) {
    /** Tries a plan. */
    public static Rehearsal of(Engine engine, Plan plan) throws SandboxException {
        Job job = Launch.prepare(engine, null, plan);
        try {
            if (job.awaitReady()) {
                return new Rehearsal(job.features(), null);
            }
            return new Rehearsal(0, job.failure().orElseThrow(job::unexplained));
        } finally {
            job.discard();
        }
    }
}
