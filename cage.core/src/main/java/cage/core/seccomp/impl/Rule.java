package cage.core.seccomp.impl;

import java.util.List;

/** Decides some calls when all its conditions hold. */
final class Rule {
    static final int ERRNO = 0x0005_0000;
    static final int NOTIFY = 0x7FC0_0000;
    /** Where the init gets no listener, it turns this action into permission. */
    static final int NOTIFY_IF_ANYONE_LISTENS = NOTIFY | 1;
    /** And this one into a success with no effect. */
    static final int NOTIFY_OR_PRETEND = NOTIFY | 2;

    private static final int TRACE = 0x7FF0_0000;

    private final List<String> calls;
    private final int action;
    private final List<Condition> conditions;

    private Rule(String calls, int action, Condition... conditions) {
        this.calls = List.of(calls.split(" ", 0));
        this.action = action;
        this.conditions = List.of(conditions);
    }

    /** Returns a rule that fails the calls, whose names are separated by blanks. */
    static Rule deny(String calls, int errno, Condition... conditions) {
        return new Rule(calls, ERRNO | errno, conditions);
    }

    /** Returns a rule that shows the calls to the init before they run. */
    static Rule trace(String calls, Condition... conditions) {
        return new Rule(calls, TRACE, conditions);
    }

    /** Returns a rule that hands the calls to the init, which answers them. */
    static Rule handOver(String calls, Condition... conditions) {
        return new Rule(calls, NOTIFY, conditions);
    }

    /** Returns a rule that lets the init answer the calls if it can, and otherwise the kernel. */
    static Rule offer(String calls, Condition... conditions) {
        return new Rule(calls, NOTIFY_IF_ANYONE_LISTENS, conditions);
    }

    /** Returns a rule that lets the init answer the calls if it can. Otherwise they succeed, with no effect. */
    static Rule handOverOrPretend(String calls) {
        return new Rule(calls, NOTIFY_OR_PRETEND);
    }

    /** Returns the names of the calls, some of which a processor may lack. */
    List<String> calls() {
        return calls;
    }

    /** Returns what the filter answers. */
    int action() {
        return action;
    }

    List<Condition> conditions() {
        return conditions;
    }
}
