package cage.core.doctor.impl;

import cage.api.Command;
import cage.api.Connection;
import cage.api.Examination;
import cage.api.Finding;
import cage.api.RunResult;
import cage.api.SyscallGroup;
import cage.core.launch.impl.Gate;
import cage.core.plan.impl.SandboxPlan;
import cage.core.sandbox.impl.MainCommand;
import cage.core.wire.impl.Failure;
import cage.core.wire.impl.Fields;
import cage.core.wire.impl.Step;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Listens to one observed launch, and writes the report when that has ended. */
final class Examiner implements MainCommand.Observer {
    /** A report has at most so many findings of each kind that are suggested, as many withheld, and as many minor. */
    static final int MOST_OF_A_KIND = 20;

    private static final Set<Step> COMMANDS_OWN =
            Set.of(Step.DIRECTORY, Step.LOOKUP, Step.EXEC, Step.INTERPRETER, Step.LOADER, Step.FOREIGN_PROGRAM);

    private final Gate gate;
    private final SandboxPlan plan;
    private final View view;
    private final Observations seen;
    private volatile @Nullable Failure failure;

    /** Creates one for a plan that was compiled with the table of {@link Calls}. */
    Examiner(Gate gate, SandboxPlan plan, Command command) {
        this.gate = gate;
        this.plan = plan;
        LandlockTerms terms = plan.confinement().hasNamespaces() ? null : new LandlockTerms(plan);
        view = new View(plan, command, Outside.current(), terms);
        seen = new Observations(new Calls(plan.filterSpec(true).architecture()), plan, view);
    }

    @Override
    public void observed(Fields call) {
        seen.add(call);
    }

    @Override
    public void connection(Connection connection) {
        seen.add(connection);
    }

    @Override
    public void stepFailed(Failure reported) {
        failure = reported;
    }

    /** Reports on a launch that failed for something about its command, and not its policy or the host. */
    Optional<Examination> reportRefusal(String message) {
        Failure cause = failure;
        if (cause == null || !COMMANDS_OWN.contains(cause.step())) {
            return Optional.empty();
        }
        PathFindings paths = new PathFindings(view, plan, false);
        paths.add(cause);
        return Optional.of(finish(Examination.notStarted(message), paths.toList()));
    }

    /** Reports on a command that has ended. */
    Examination report(RunResult result) {
        boolean succeeded = result.outcome().succeeded();
        PathFindings paths = new PathFindings(view, plan, succeeded);
        paths.add(seen);
        List<Finding> findings = new ArrayList<>(paths.toList());
        findings.addAll(CallFindings.of(view, seen, succeeded));
        findings.addAll(NetworkFindings.of(view, plan.addressRange(), seen, succeeded));
        findings.addAll(CapFindings.of(view, plan.mounts(), result.outcome(), seen));

        Examination.Builder report = Examination.builder(result);
        if (!seen.traced) {
            report.gap(
                    "Paths, calls and " + (plan.policy().network().isFiltered() ? "addresses" : "the network")
                            + " were not observed, because "
                            + (plan.policy().allowSyscalls().contains(SyscallGroup.DEBUG)
                                    ? "the group debug leaves tracing to the command. Take it out for one run to see them."
                                    : "this host denies ptrace, in a container's seccomp profile or by kernel.yama.ptrace_scope."));
        }
        if (seen.isPartial() || paths.isPartial()) {
            report.gap("More calls failed than a report can take in, so some were passed over.");
        }
        return finish(report, findings);
    }

    private Examination finish(Examination.Builder report, List<Finding> findings) {
        Map<List<Object>, Integer> counts = new HashMap<>();
        Enforceable enforceable = new Enforceable(plan.policy(), gate::cannotEnforce);
        int left = 0;
        for (Finding finding : findings.stream().distinct().toList()) {
            List<Object> sort = List.of(finding.kind(), finding.minor(), finding.withheld() && !finding.minor());
            if (counts.merge(sort, 1, Integer::sum) <= MOST_OF_A_KIND) {
                report.finding(view.hasNamespaces() ? finding : enforceable.of(finding));
            } else if (!finding.minor()) {
                left++;
            }
        }
        return (left == 0 ? report : report.gap(left + " more findings of the kinds above were left out.")).build();
    }
}
