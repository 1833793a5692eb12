package cage.core.seccomp.impl;

import cage.core.host.Architecture;
import cage.core.spi.Errno;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Turns rules into a program: a check of the calling convention, a search tree over the call's number, and the tests of
 * arguments.
 *
 * <p>Each launch pays for the program's length, which the kernel verifies and compiles, and for its depth, because the
 * kernel runs it once for every call number. It then skips the filter for calls that were allowed without a look at an
 * argument. That run knows only plain comparisons, so a bitmap would be shorter here and slower ever after.
 */
final class RuleCompiler {
    private static final int KILL_PROCESS = 0x8000_0000;
    private static final int ALLOW = 0x7FFF_0000;

    private static final int NUMBER_OFFSET = 0;
    private static final int ARCHITECTURE_OFFSET = 4;
    private static final int X32_BIT = 0x4000_0000;

    /** How many single numbers are tested one after another. That takes half the instructions of a tree. */
    private static final int MAX_CHAIN = 4;

    private final Assembler code = new Assembler();

    /** Consecutive numbers that go to one label. */
    private record Range(int first, int length, int label) {}

    private RuleCompiler() {}

    /**
     * Compiles a filter.
     *
     * @param failUnknown whether a number that the table lacks gets ENOSYS, rather than being allowed
     */
    static byte[] compile(Architecture architecture, List<Rule> rules, boolean failUnknown) {
        return new RuleCompiler().program(architecture, rules, failUnknown);
    }

    private byte[] program(Architecture architecture, List<Rule> rules, boolean failUnknown) {
        int kill = code.end(KILL_PROCESS);
        int unknown = code.end(failUnknown ? Rule.ERRNO | Errno.ENOSYS : ALLOW);
        List<Range> ranges = ranges(labels(SyscallTable.of(architecture), rules, unknown));
        if (architecture == Architecture.X86_64) {
            // x32 has the native architecture code. A tracer skips a call by making its number -1, which is not x32.
            int x32 = code.branch(Assembler.IF_AT_LEAST, Integer.MIN_VALUE, unknown, kill);
            ranges.add(new Range(X32_BIT, Integer.MAX_VALUE, x32));
        }
        int dispatch = code.load(NUMBER_OFFSET, search(ranges));
        code.load(ARCHITECTURE_OFFSET, code.branch(Assembler.IF_EQUAL, architecture.auditCode(), dispatch, kill));
        return code.toBytes();
    }

    /** Returns where each number goes. Calls with the same rules share their code. */
    private int[] labels(Map<String, Integer> numbers, List<Rule> rules, int unknown) {
        int[] labels = new int[SyscallTable.SIZE + 1];
        Arrays.fill(labels, unknown);
        int allow = code.end(ALLOW);
        for (int number : numbers.values()) {
            labels[number] = allow;
        }
        for (Map.Entry<String, List<Rule>> call : byCall(rules).entrySet()) {
            Integer number = numbers.get(call.getKey());
            if (number != null) {
                labels[number] = firstMatch(call.getValue(), allow);
            }
        }
        return labels;
    }

    private static Map<String, List<Rule>> byCall(List<Rule> rules) {
        Map<String, List<Rule>> byCall = new HashMap<>();
        for (Rule rule : rules) {
            for (String call : rule.calls()) {
                List<Rule> own = new ArrayList<>(byCall.getOrDefault(call, List.of()));
                own.add(rule);
                byCall.put(call, own);
            }
        }
        return byCall;
    }

    private int firstMatch(List<Rule> rules, int otherwise) {
        int nextRule = otherwise;
        for (int r = rules.size() - 1; r >= 0; r--) {
            List<Condition> conditions = rules.get(r).conditions();
            List<Condition> previousRule = r > 0 ? rules.get(r - 1).conditions() : List.of();
            int next = code.end(rules.get(r).action());
            for (int c = conditions.size() - 1; c >= 0; c--) {
                next = test(conditions.get(c), c > 0 ? List.of(conditions.get(c - 1)) : previousRule, next, nextRule);
            }
            nextRule = next;
        }
        return nextRule;
    }

    /** Tests a condition, and first loads its word unless all the tests that lead here have left it loaded. */
    private int test(Condition condition, List<Condition> predecessors, int holds, int fails) {
        int test = condition.expected()
                ? code.branch(condition.comparison(), condition.value(), holds, fails)
                : code.branch(condition.comparison(), condition.value(), fails, holds);
        boolean loaded = !predecessors.isEmpty();
        for (Condition predecessor : predecessors) {
            loaded &= predecessor.offset() == condition.offset();
        }
        return loaded ? test : code.load(condition.offset(), test);
    }

    /** Joins equal neighbours. The last range has no end. */
    private static List<Range> ranges(int[] labels) {
        List<Range> ranges = new ArrayList<>();
        int first = 0;
        for (int number = 1; number < labels.length; number++) {
            if (labels[number] != labels[first]) {
                ranges.add(new Range(first, number - first, labels[first]));
                first = number;
            }
        }
        ranges.add(new Range(first, Integer.MAX_VALUE, labels[first]));
        return ranges;
    }

    private int search(List<Range> ranges) {
        Range widest = ranges.get(0);
        for (Range range : ranges) {
            widest = range.length() > widest.length() ? range : widest;
        }
        List<Range> exceptions = new ArrayList<>();
        boolean single = true;
        for (Range range : ranges) {
            if (range.label() != widest.label()) {
                exceptions.add(range);
                single &= range.length() == 1;
            }
        }
        if (single && exceptions.size() <= MAX_CHAIN) {
            int next = widest.label();
            for (Range exception : exceptions) {
                next = code.branch(Assembler.IF_EQUAL, exception.first(), exception.label(), next);
            }
            return next;
        }
        int middle = ranges.size() / 2;
        int upper = search(ranges.subList(middle, ranges.size()));
        int lower = search(ranges.subList(0, middle));
        return code.branch(Assembler.IF_AT_LEAST, ranges.get(middle).first(), upper, lower);
    }
}
