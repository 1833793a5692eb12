package cage.core.explain.impl;

import cage.core.plan.impl.ProcessorView;
import cage.core.plan.impl.SandboxPlan;
import cage.core.spi.Errno;
import cage.core.wire.impl.Failure;
import java.util.BitSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Says why a sandbox could not have its processors. */
final class Pinning {
    private Pinning() {}

    /** @param plan null for a further command, whose sandbox has had them */
    static Explanation explain(Failure failure, @Nullable SandboxPlan plan) {
        if (plan == null || plan.policy().cpus().isEmpty()) {
            return Explanation.of(
                    "pin the command", failure, "the host has taken away a processor of the sandbox's cpus");
        }
        Set<Integer> missing = new TreeSet<>(plan.policy().cpus());
        String action = "pin the sandbox to cpus " + ProcessorView.list(missing);
        if (failure.errno() != Errno.EINVAL) {
            return Explanation.of(action, failure, "the caller's own seccomp filter must allow sched_setaffinity");
        }
        List<Integer> available = BitSet.valueOf(HexFormat.of().parseHex(failure.path())).stream()
                .boxed()
                .toList();
        available.forEach(missing::remove);
        return new Explanation(
                action + ": the host lacks " + (missing.size() == 1 ? "processor " : "processors ")
                        + ProcessorView.list(missing) + ", or the cpuset forbids "
                        + (missing.size() == 1 ? "it" : "them"),
                "choose from " + ProcessorView.list(available)
                        + "; cpus names processors by their numbers, and is no count",
                false);
    }
}
