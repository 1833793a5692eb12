package cage.core.doctor.impl;

import cage.api.Finding;
import cage.api.SandboxPolicy;
import cage.api.Suggestion;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Takes out of a report's remedies what Landlock isolation would refuse, alone or with the remedies before it. */
final class Enforceable {
    private final Predicate<SandboxPolicy> isRefused;

    /** The command's policy, with all that has been suggested so far. */
    private SandboxPolicy cured;

    Enforceable(SandboxPolicy policy, Predicate<SandboxPolicy> isRefused) {
        this.isRefused = isRefused;
        cured = policy;
    }

    Finding of(Finding finding) {
        if (finding.remedy().isEmpty()) {
            return finding;
        }
        SandboxPolicy next = with(finding);
        if (!isRefused.test(next)) {
            cured = finding.minor() || finding.withheld() ? cured : next;
            return finding;
        }
        String options = finding.remedy().stream().map(Suggestion::toString).collect(Collectors.joining(" "));
        Finding.Builder bare = Finding.builder(
                        finding.kind(),
                        finding.subject(),
                        finding.detail() + "; landlock isolation cannot enforce " + options
                                + ", which needs namespaces")
                .minor(finding.minor());
        finding.warning().ifPresent(warning -> bare.warning("that " + warning, finding.withheld()));
        return bare.build();
    }

    /** A remedy that is not suggested may have the target of one that is, and then takes its place. */
    private SandboxPolicy with(Finding finding) {
        SandboxPolicy.Builder alone = SandboxPolicy.builder().hostname(cured.hostname());
        finding.remedy().forEach(suggestion -> suggestion.applyTo(alone));
        SandboxPolicy.Builder next = cured.toBuilder();
        alone.build().mounts().forEach(mount -> next.withoutMount(mount.target()));
        finding.remedy().forEach(suggestion -> suggestion.applyTo(next));
        return next.build();
    }
}
