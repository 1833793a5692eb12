package cage.core.seccomp.impl;

import static cage.core.seccomp.impl.Interpreter.ALLOW;
import static cage.core.seccomp.impl.Interpreter.ENOSYS;
import static cage.core.seccomp.impl.Interpreter.EPERM;
import static cage.core.seccomp.impl.Interpreter.KILL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.SandboxException;
import cage.core.host.Architecture;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;

/** The program does what the rules say, whatever the rules are. */
class RuleCompilerTest {
    private static final int AUDIT_I386 = 0x40000003;
    private static final int AUDIT_ARM = 0x40000028;

    @Provide
    Arbitrary<FilterSpec> specs() {
        return Arbitraries.of(Specs.all());
    }

    @Property(seed = "1", tries = 150)
    void theDefaultFilterFollowsItsRules(@ForAll("specs") FilterSpec spec, @ForAll long seed) {
        assertFollows(spec.architecture(), Rules.of(spec), Interpreter.of(spec), new Random(seed));
    }

    /** Several hundred rules make jumps that do not fit 8 bits. */
    @Property(seed = "2", tries = 60)
    void randomRulesAreFollowed(
            @ForAll Architecture architecture, @ForAll @IntRange(max = 300) int count, @ForAll long seed) {
        Random random = new Random(seed);
        List<String> calls =
                Interpreter.numbers(architecture).keySet().stream().sorted().toList();
        List<Rule> rules = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            Condition[] conditions = new Condition[random.nextInt(4)];
            for (int c = 0; c < conditions.length; c++) {
                int comparison = List.of(0x15, 0x35, 0x45).get(random.nextInt(3));
                conditions[c] =
                        new Condition(16 + 4 * random.nextInt(3), comparison, random.nextInt(), random.nextBoolean());
            }
            String call = calls.get(random.nextInt(i % 2 == 0 ? calls.size() : 10));
            rules.add(i % 7 == 0 ? Rule.trace(call, conditions) : Rule.deny(call, 1 + random.nextInt(5), conditions));
        }
        byte[] program = RuleCompiler.compile(architecture, rules, true);
        assertFollows(architecture, rules, new Interpreter(architecture, program), random);
    }

    @Property(seed = "3", tries = 300)
    void aNumberThatTheTableLacksNeverRuns(@ForAll("specs") FilterSpec spec, @ForAll int any) {
        Interpreter filter = Interpreter.of(spec);
        for (int number : new int[] {any, any & 0x1FF, any & 0x3FF, any & 0x3FF | 0x40000000, -1}) {
            if (!Interpreter.numbers(spec.architecture()).containsValue(number)) {
                boolean x32 = spec.architecture() == Architecture.X86_64 && number >= 0x40000000;
                assertThat(filter.run(number).action()).as("%d", number).isEqualTo(x32 ? KILL : ENOSYS);
            }
        }
    }

    @Property(seed = "4", tries = 300)
    void aCallOfA32BitProcessorKills(@ForAll("specs") FilterSpec spec, @ForAll @IntRange(max = 500) int number) {
        assertThat(Interpreter.of(spec).runAs(AUDIT_I386, number).action()).isEqualTo(KILL);
        assertThat(Interpreter.of(spec).runAs(AUDIT_ARM, number).action()).isEqualTo(KILL);
    }

    @Property(seed = "5", tries = 60)
    void denyingFailsTheNamedCallsAndNoOther(
            @ForAll Architecture architecture, @ForAll @IntRange(max = 100) int percent, @ForAll long seed)
            throws SandboxException {
        Random random = new Random(seed);
        Set<String> names = Interpreter.numbers(Architecture.X86_64).keySet().stream()
                .filter(name -> name.equals("sync") || (random.nextInt(100) < percent && !name.equals("clone3")))
                .collect(Collectors.toSet());
        Interpreter filter = new Interpreter(
                architecture,
                SyscallFilter.ofCommand(architecture, names, Metering.NONE, RenameHelp.OFF, RootHelp.OFF, false));
        for (String call : Interpreter.numbers(architecture).keySet()) {
            assertThat(filter.action(call)).as(call).isEqualTo(names.contains(call) ? EPERM : ALLOW);
        }
        assertThat(filter.run(999).action()).isEqualTo(ALLOW);
    }

    @Example
    void denyingNothingNeedsNoFilter() throws SandboxException {
        assertThat(SyscallFilter.ofCommand(
                        Architecture.X86_64, Set.of(), Metering.NONE, RenameHelp.OFF, RootHelp.OFF, false))
                .isEmpty();
    }

    @Example
    void denyingClone3LeavesItsErrorToTheDefaultFilter() throws SandboxException {
        byte[] program = SyscallFilter.ofCommand(
                Architecture.X86_64, Set.of("clone3"), Metering.NONE, RenameHelp.OFF, RootHelp.OFF, false);
        assertThat(new Interpreter(Architecture.X86_64, program).action("clone3"))
                .isEqualTo(ALLOW);
    }

    @Example
    void denyingNamesEveryCallThatDoesNotExist() {
        assertThatThrownBy(() -> SyscallFilter.ofCommand(
                        Architecture.AARCH64,
                        Set.of("open", "opne", "forkk"),
                        Metering.NONE,
                        RenameHelp.OFF,
                        RootHelp.OFF,
                        false))
                .isInstanceOf(SandboxException.class)
                .hasMessageContaining("cannot deny forkk, opne: no such system call");
    }

    @Example
    void aCallerCannotChangeTheCachedProgram() {
        byte[] first = SyscallFilter.compile(Specs.usual(Architecture.X86_64));
        first[0]++;
        assertThat(SyscallFilter.compile(Specs.usual(Architecture.X86_64))).isNotEqualTo(first);
    }

    /** The kernel's work at each launch grows with both figures. */
    @Example
    void theUsualProgramIsShortAndShallow() {
        for (Architecture architecture : Architecture.values()) {
            FilterSpec spec = Specs.usual(architecture);
            assertThat(SyscallFilter.compile(spec).length / 8).isLessThanOrEqualTo(207);
            Interpreter filter = Interpreter.of(spec);
            for (int number = 0; number < 512; number++) {
                Interpreter.Run run = filter.run(number);
                assertThat(run.steps()).isLessThanOrEqualTo(run.readArgument() ? 24 : 14);
            }
        }
    }

    private static void assertFollows(Architecture architecture, List<Rule> rules, Interpreter filter, Random random) {
        for (Map.Entry<String, Integer> call : Interpreter.numbers(architecture).entrySet()) {
            List<Rule> own = rules.stream()
                    .filter(rule -> rule.calls().contains(call.getKey()))
                    .toList();
            int[] telling = own.stream()
                    .flatMap(rule -> rule.conditions().stream())
                    .mapToInt(Condition::value)
                    .toArray();
            if (telling.length == 0) {
                assertThat(filter.run(call.getValue()).readArgument()).isFalse();
            }
            for (int i = 0; i <= 10 * telling.length; i++) {
                long[] arguments = LongStream.generate(
                                () -> (long) word(telling, random) << 32 | word(telling, random) & 0xFFFFFFFFL)
                        .limit(6)
                        .toArray();
                assertThat(filter.run(call.getValue(), arguments).action())
                        .as(() -> call + " " + LongStream.of(arguments).boxed().toList())
                        .isEqualTo(evaluate(own, arguments));
            }
        }
    }

    /** Mostly a value that a rule mentions, or its neighbour. */
    private static int word(int[] telling, Random random) {
        int kind = random.nextInt(8);
        if (kind == 0 || telling.length == 0) {
            return random.nextInt();
        }
        return kind == 1 ? 0 : telling[random.nextInt(telling.length)] + (kind == 2 ? -1 : kind == 3 ? 1 : 0);
    }

    private static int evaluate(List<Rule> rules, long[] arguments) {
        return rules.stream()
                .filter(rule -> rule.conditions().stream().allMatch(condition -> holds(condition, arguments)))
                .map(Rule::action)
                .findFirst()
                .orElse(ALLOW);
    }

    private static boolean holds(Condition condition, long[] arguments) {
        long word = arguments[condition.offset() / 8 - 2] >>> 8 * (condition.offset() % 8) & 0xFFFFFFFFL;
        long value = Integer.toUnsignedLong(condition.value());
        boolean result =
                switch (condition.comparison()) {
                    case Assembler.IF_EQUAL -> word == value;
                    case Assembler.IF_AT_LEAST -> word >= value;
                    default -> (word & value) != 0;
                };
        return result == condition.expected();
    }
}
