package cage.core.launch.impl;

import cage.api.SandboxException;
import cage.core.explain.impl.Explanation;
import cage.core.explain.impl.Prohibitions;
import cage.core.plan.impl.SandboxPlan;
import cage.core.sandbox.impl.Owner;
import cage.core.sandbox.impl.WaitingSandbox;
import cage.core.wire.impl.Failure;
import cage.core.wire.impl.Step;
import org.jspecify.annotations.Nullable;

/**
 * A set-up that was tried. Its sandbox got no command and no name, so nobody saw it.
 *
 * @param features the {@code FEATURE_} flags of one that worked
 * @param step the one that failed, if the init reported it
 * @param explanation null if it worked
 * @param forbidsNamespaces whether the host refused something that namespaces need, and will again
 */
public record Trial(
        int features, @Nullable Step step, @Nullable Explanation explanation, boolean forbidsNamespaces) {
    static Trial of(Owner owner, SandboxPlan plan) throws SandboxException {
        WaitingSandbox sandbox = WaitingSandbox.prepare(owner, plan);
        Failure failure = sandbox.awaitSetUp().orElse(null);
        if (failure != null) {
            return new Trial(
                    0, failure.step(), Explanation.ofSetUp(failure, plan), Prohibitions.ofNamespaces(failure, plan));
        }
        sandbox.discard();
        return new Trial(sandbox.features(), null, null, false);
    }

    /** Returns one that ended before the init could report on it. */
    public static Trial failed(SandboxException e) {
        return new Trial(0, null, new Explanation(String.valueOf(e.getMessage()), "", false), false);
    }

    public boolean passed() {
        return explanation == null;
    }
}
