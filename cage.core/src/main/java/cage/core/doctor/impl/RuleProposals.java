package cage.core.doctor.impl;

import cage.api.Finding;
import cage.api.SandboxPolicy;
import cage.api.Suggestion;
import java.util.List;

/** Proposes only rules of a filtered network that a policy takes, together with those proposed before. */
final class RuleProposals {
    private SandboxPolicy cured;

    RuleProposals(SandboxPolicy policy) {
        cured = policy;
    }

    /** Starts a finding that has the rule as its remedy, or says why it has none. */
    Finding.Builder finding(String subject, String detail, String option, String rule) {
        Suggestion suggestion = Suggestion.of(option, rule);
        try {
            SandboxPolicy.Builder next = cured.toBuilder();
            suggestion.applyTo(next);
            cured = next.build();
        } catch (IllegalArgumentException e) {
            return Finding.builder(Finding.Kind.NETWORK, subject, detail + "; " + e.getMessage());
        }
        return Finding.builder(Finding.Kind.NETWORK, subject, detail).remedy(List.of(suggestion));
    }
}
