package cage.core.examination.impl;

import cage.api.Command;
import cage.api.Examination;
import cage.api.Finding;
import cage.api.RunResult;
import cage.api.SandboxPolicy;
import cage.api.SyscallGroup;
import cage.core.filter.impl.Architecture;
import cage.core.plan.impl.Plan;
import cage.core.wire.impl.Failure;
import cage.core.wire.impl.Fields;
import cage.core.wire.impl.Step;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Listens to one observed launch, and writes the report when that has ended. */
public final class Examiner {
    /** A report has at most so many findings of each kind that are suggested, as many withheld, and as many minor. */
    static final int MOST_OF_A_KIND = 20;

    private static final Set<Step> COMMANDS_OWN =
            Set.of(Step.DIRECTORY, Step.LOOKUP, Step.EXEC, Step.INTERPRETER, Step.LOADER, Step.FOREIGN_PROGRAM);

    private final Plan plan;
    private final View view;
    private final Observations seen;

    /** Creates one for a plan that was compiled with {@link #callsToObserve}. */
    public Examiner(Plan plan, Command command) {
        this.plan = plan;
        view = new View(plan.policy(), plan.directory(), command, Outside.current());
        seen = new Observations(new Calls(plan.filterSpec(true).architecture()), plan, view);
    }

    /** Returns what the init is to report. A process has one tracer, so that is nothing if the policy allows another. */
    public static byte[] callsToObserve(SandboxPolicy policy, Architecture architecture) {
        return allowsTracers(policy) ? new byte[0] : new Calls(architecture).toTable();
    }

    /** Returns whether a launch failed for something about its command, and not its policy or the host. */
    public static boolean explains(Failure failure) {
        return COMMANDS_OWN.contains(failure.step());
    }

    /** Takes a report of the init. It does not block. */
    public void observe(Fields report) {
        seen.add(report);
    }

    /** Reports on a command that could not start. */
    public Examination report(Failure failure, String message) {
        PathFindings paths = new PathFindings(view, false);
        paths.add(failure);
        return finish(Examination.notStarted(message), paths.toList());
    }

    /** Reports on a command that has ended. */
    public Examination report(RunResult result) {
        boolean succeeded = result.outcome().succeeded();
        PathFindings paths = new PathFindings(view, succeeded);
        paths.add(seen);
        List<Finding> findings = new ArrayList<>(paths.toList());
        findings.addAll(CallFindings.of(seen, succeeded));
        findings.addAll(NetworkFindings.of(plan.policy().network(), seen));
        findings.addAll(CapFindings.of(view, plan.mounts(), result.outcome(), seen));

        Examination.Builder report = Examination.builder(result);
        if (!seen.traced) {
            report.gap(
                    "Paths, calls and the network were not observed, because "
                            + (allowsTracers(plan.policy())
                                    ? "the group debug leaves tracing to the command. Take it out for one run to see them."
                                    : "this host denies ptrace, in a container's seccomp profile or by kernel.yama.ptrace_scope."));
        }
        if (seen.isPartial() || paths.isPartial()) {
            report.gap("More calls failed than a report can take in, so some were passed over.");
        }
        return finish(report, findings);
    }

    private static Examination finish(Examination.Builder report, List<Finding> findings) {
        Map<List<Object>, Integer> counts = new HashMap<>();
        int left = 0;
        for (Finding finding : findings.stream().distinct().toList()) {
            List<Object> sort = List.of(finding.kind(), finding.minor(), finding.withheld() && !finding.minor());
            if (counts.merge(sort, 1, Integer::sum) <= MOST_OF_A_KIND) {
                report.finding(finding);
            } else if (!finding.minor()) {
                left++;
            }
        }
        return (left == 0 ? report : report.gap(left + " more findings of the kinds above were left out.")).build();
    }

    private static boolean allowsTracers(SandboxPolicy policy) {
        return policy.allowSyscalls().contains(SyscallGroup.DEBUG);
    }
}
