package cage.core.ceiling.impl;

import cage.api.Ceiling;
import cage.api.CeilingException;
import cage.api.Command;
import cage.api.SandboxPolicy;
import cage.api.Text;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** What the ceilings in force mean, all together. It keeps no state, so it serves every launch until one changes. */
public final class Bounds {
    /** What one of them means. */
    private record Meaning(Wording wording, List<Clause> clauses, SettingsClause settings, GrantedPaths paths) {
        static Meaning of(Wording wording) throws CeilingException {
            SettingsClause settings = new SettingsClause(wording);
            List<Clause> clauses = List.of(
                    new ProcessClause(wording),
                    new NetworkClause(wording),
                    new ImageClause(wording),
                    new LimitClause(wording),
                    settings);
            return new Meaning(wording, clauses, settings, new GrantedPaths(wording));
        }
    }

    private final List<Ceiling> ceilings;
    private final List<Meaning> meanings = new ArrayList<>();
    private final Caps caps;

    /** Refuses a ceiling with an entry that has no meaning. */
    public Bounds(List<Ceiling> ceilings) throws CeilingException {
        this.ceilings = ceilings;
        List<Wording> all = new ArrayList<>();
        for (Ceiling ceiling : ceilings) {
            Wording wording = new Wording(ceiling);
            meanings.add(Meaning.of(wording));
            all.add(wording);
        }
        caps = new Caps(all);
        for (Wording wording : all) {
            wording.requireAllRead();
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
    public SandboxPolicy fill(SandboxPolicy given) throws CeilingException {
        SandboxPolicy filled = given;
        for (Meaning meaning : meanings) {
            try {
                SandboxPolicy.Builder policy = filled.toBuilder();
                for (Clause clause : meaning.clauses()) {
                    clause.fill(given, filled, policy);
                }
                meaning.paths().fill(filled, policy);
                filled = policy.build();
            } catch (IllegalArgumentException e) {
                throw meaning.wording().clash(String.valueOf(e.getMessage()));
            }
        }
        return filled;
    }

    /**
     * Judges a policy that is filled, and whose isolation is settled.
     *
     * @return the policy with its host paths as they were judged, in which no link may be followed any more
     */
    public SandboxPolicy judge(SandboxPolicy filled) throws CeilingException {
        return bind() ? judge(filled, RealPaths.of(filled)) : filled;
    }

    /**
     * Judges a sandbox that runs, under a ceiling.
     *
     * @param direct whether its host paths had no link when it started. Nobody knows any more where one led.
     */
    public void judgeRunning(SandboxPolicy policy, boolean direct) throws CeilingException {
        if (!direct && !RealPaths.namedBy(policy).isEmpty()) {
            throw new CeilingException(
                    "ro",
                    "it started under no ceiling, with host paths that may have led anywhere, so the ceiling "
                            + Text.printable(ceilings.get(0).source()) + " cannot judge it; start it anew");
        }
        judge(policy, RealPaths.asWritten(policy));
    }

    private SandboxPolicy judge(SandboxPolicy filled, RealPaths paths) throws CeilingException {
        for (Meaning meaning : meanings) {
            for (Clause clause : meaning.clauses()) {
                clause.check(filled);
            }
            meaning.paths().check(paths);
        }
        return paths.policy();
    }

    /** Judges what a command adds to its policy. Its own limits can only tighten that. */
    public void judge(Command command) throws CeilingException {
        for (Meaning meaning : meanings) {
            meaning.settings().checkVariables(command.keepEnv());
        }
    }

    /** Returns the labels that a policy has once it is filled. */
    public Map<String, String> labelsOf(SandboxPolicy given) {
        Map<String, String> labels = new TreeMap<>(given.labels());
        meanings.forEach(meaning -> labels.putAll(meaning.settings().labels()));
        return Collections.unmodifiableMap(labels);
    }
}
