package cage.core.seccomp.impl;

import cage.api.SyscallGroup;
import cage.core.host.Architecture;
import cage.core.spi.Errno;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Tells whether it was a sandbox's filter that failed a call, and which group would let the call through. */
public final class Denials {
    /**
     * Why a call was denied.
     *
     * @param group one that allows it back
     * @param forMemory whether it is denied only so that memory can be measured
     */
    public record Denial(@Nullable SyscallGroup group, boolean forMemory) {}

    private static final int FIRST_ARGUMENT = 16;

    private final List<Rule> rules;
    private final Map<SyscallGroup, List<Rule>> rulesAllowing = new LinkedHashMap<>();
    private final Metering metering;

    /** Creates one for a sandbox that has one of these default filters. */
    public Denials(List<FilterSpec> specs, Metering metering) {
        this.metering = metering;
        rules = specs.stream().flatMap(spec -> Rules.of(spec).stream()).toList();
        for (SyscallGroup group : SyscallGroup.all()) {
            rulesAllowing.put(
                    group,
                    specs.stream()
                            .flatMap(spec -> Rules.of(spec.allowing(group)).stream())
                            .toList());
        }
    }

    /** Returns the calls that the filter knows, with their numbers. */
    public static Map<String, Integer> numbers(Architecture architecture) {
        return SyscallTable.of(architecture);
    }

    /** Returns empty if the error was the kernel's own. */
    public Optional<Denial> of(String call, long[] arguments, int errno) {
        if (denies(rules, call, arguments, errno)) {
            SyscallGroup group = rulesAllowing.entrySet().stream()
                    .filter(allowed -> !denies(allowed.getValue(), call, arguments, errno))
                    .map(Map.Entry::getKey)
                    .findFirst()
                    .orElse(null);
            return Optional.of(new Denial(group, false));
        }
        if (denies(MeterRules.denials(new Metering(metering.traced(), false, false)), call, arguments, errno)) {
            return Optional.of(new Denial(SyscallGroup.DEBUG, false));
        }
        return denies(MeterRules.denials(metering), call, arguments, errno)
                ? Optional.of(new Denial(null, true))
                : Optional.empty();
    }

    /** The init answers EPERM to what it is handed and will not do. */
    private static boolean denies(List<Rule> rules, String call, long[] arguments, int errno) {
        return rules.stream()
                .filter(rule ->
                        rule.action() == (Rule.ERRNO | errno) || (rule.action() == Rule.NOTIFY && errno == Errno.EPERM))
                .anyMatch(rule -> rule.calls().contains(call)
                        && rule.conditions().stream().allMatch(condition -> holds(condition, arguments)));
    }

    private static boolean holds(Condition condition, long[] arguments) {
        int offset = condition.offset() - FIRST_ARGUMENT;
        int word = (int) (arguments[offset / Long.BYTES] >>> (offset % Long.BYTES * Byte.SIZE));
        boolean result =
                switch (condition.comparison()) {
                    case Assembler.IF_EQUAL -> word == condition.value();
                    case Assembler.IF_AT_LEAST -> Integer.compareUnsigned(word, condition.value()) >= 0;
                    default -> (word & condition.value()) != 0;
                };
        return result == condition.expected();
    }
}
