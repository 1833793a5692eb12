package cage.core.ceiling.impl;

import cage.api.Ceiling;
import cage.api.CeilingException;
import cage.api.Command;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** What the ceilings in force mean, all together. It keeps no state, so it serves every launch until one changes. */
public final class Bounds {
    private final List<Ceiling> ceilings;
    private final List<List<Clause>> clauses = new ArrayList<>();
    private final List<SettingsClause> settings = new ArrayList<>();
    private final Caps caps;

    /** Refuses a ceiling with an entry that has no meaning. */
    public Bounds(List<Ceiling> ceilings) throws CeilingException {
        this.ceilings = ceilings;
        List<Terms> all = new ArrayList<>();
        for (Ceiling ceiling : ceilings) {
            Terms terms = new Terms(ceiling);
            SettingsClause own = new SettingsClause(terms);
            clauses.add(List.of(
                    new ProcessClause(terms),
                    new NetworkClause(terms),
                    new ImageClause(terms),
                    new PathClause(terms),
                    new LimitClause(terms),
                    own));
            settings.add(own);
            all.add(terms);
        }
        caps = new Caps(all);
        for (Terms terms : all) {
            terms.requireAllRead();
        }
    }

    public List<Ceiling> ceilings() {
        return ceilings;
    }

    /** Returns false if there is no ceiling. */
    public boolean bind() {
        return !ceilings.isEmpty();
    }

    public Caps caps() {
        return caps;
    }

    /** Returns a policy with what the ceilings supply and impose. It does not look at the host. */
    public SandboxPolicy fill(SandboxPolicy given) throws SandboxException {
        SandboxPolicy filled = given;
        try {
            for (List<Clause> ofOne : clauses) {
                SandboxPolicy.Builder policy = filled.toBuilder();
                for (Clause clause : ofOne) {
                    clause.fill(given, filled, policy);
                }
                filled = policy.build();
            }
        } catch (IllegalArgumentException e) {
            throw new SandboxException("the policy does not go with what the ceiling adds to it: " + e.getMessage(), e);
        }
        return filled;
    }

    /**
     * Judges a policy that is filled, and whose isolation is settled.
     *
     * @return the policy with its host paths as they were judged, in which no link may be followed any more
     */
    public SandboxPolicy judge(SandboxPolicy filled) throws CeilingException {
        SandboxPolicy real = bind() ? RealPaths.in(filled) : filled;
        for (List<Clause> ofOne : clauses) {
            for (Clause clause : ofOne) {
                clause.check(real);
            }
        }
        return real;
    }

    /** Judges what a command adds to its policy. Its own limits can only tighten that. */
    public void judge(Command command) throws CeilingException {
        for (SettingsClause own : settings) {
            own.checkVariables(command.keepEnv());
        }
    }

    /** Returns the labels that a policy has once it is filled. */
    public Map<String, String> labelsOf(SandboxPolicy given) {
        if (!bind()) {
            return given.labels();
        }
        Map<String, String> labels = new TreeMap<>(given.labels());
        settings.forEach(own -> labels.putAll(own.labels()));
        return Collections.unmodifiableMap(labels);
    }
}
