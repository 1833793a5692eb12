package cage.core.filter.impl;

import java.util.List;

/** Fails some calls with an error when all its conditions hold. Rules are equal only to themselves. */
final class Rule {
    private final List<String> calls;
    private final int errno;
    private final List<Condition> conditions;

    Rule(List<String> calls, int errno, List<Condition> conditions) {
        this.calls = calls;
        this.errno = errno;
        this.conditions = conditions;
    }

    /** Returns the names of the calls, some of which a processor may lack. */
    List<String> calls() {
        return calls;
    }

    int errno() {
        return errno;
    }

    List<Condition> conditions() {
        return conditions;
    }
}
