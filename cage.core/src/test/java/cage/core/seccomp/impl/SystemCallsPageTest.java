package cage.core.seccomp.impl;

import static cage.core.seccomp.impl.Interpreter.ALLOW;
import static cage.core.seccomp.impl.Interpreter.ENOSYS;
import static cage.core.seccomp.impl.Interpreter.EPERM;
import static org.assertj.core.api.Assertions.assertThat;

import cage.api.SyscallGroup;
import cage.core.host.Architecture;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The manual's tables list exactly what the compiled filters deny. x86-64 has every call that aarch64 has. */
class SystemCallsPageTest {
    private static final FilterSpec USUAL = Specs.usual(Architecture.X86_64);
    private static final Pattern CODE = Pattern.compile("`(\\w+)`");
    private static final Map<String, Integer> ERRORS = Map.of(
            "EPERM",
            1,
            "EACCES",
            13,
            "EINVAL",
            22,
            "ENOSYS",
            38,
            "EPROTONOSUPPORT",
            93,
            "EOPNOTSUPP",
            95,
            "EAFNOSUPPORT",
            97);

    @Test
    void listsTheCallsThatAlwaysFail() throws IOException {
        FilterSpec widest = Specs.usual(Architecture.X86_64, SyscallGroup.all().toArray(SyscallGroup[]::new));
        for (String error : List.of("EPERM", "ENOSYS")) {
            assertThat(listed("Always denied", row -> row.endsWith(error + " |")))
                    .isEqualTo(failing(widest, error.equals("EPERM") ? EPERM : ENOSYS));
        }
    }

    @Test
    void listsWhatEachGroupAllows() throws IOException {
        for (SyscallGroup group : SyscallGroup.all()) {
            Set<String> freed = failing(USUAL, EPERM);
            freed.removeAll(failing(Specs.usual(Architecture.X86_64, group), EPERM));
            assertThat(rows("Groups")).anyMatch(row -> row.endsWith("`" + group + "` |"));
            assertThat(listed("Groups", row -> row.endsWith("`" + group + "` |")))
                    .isEqualTo(freed);
        }
    }

    @Test
    void listsEveryOtherRuleWithItsError() throws IOException {
        Set<String> outright = failing(USUAL, EPERM);
        outright.addAll(failing(USUAL, ENOSYS));
        List<Rule> rules =
                Specs.all().stream().map(Rules::of).flatMap(Collection::stream).toList();
        assertThat(rules)
                .filteredOn(rule -> rule.action() != Rule.NOTIFY)
                .extracting(rule -> rule.action() - Rule.ERRNO)
                .isSubsetOf(ERRORS.values());
        for (Map.Entry<String, Integer> error : ERRORS.entrySet()) {
            assertThat(listed("Denied in part", row -> row.endsWith(error.getKey() + " |")))
                    .isEqualTo(rules.stream()
                            .filter(rule -> rule.action() == Rule.ERRNO + error.getValue())
                            .flatMap(rule -> rule.calls().stream())
                            .filter(call -> !outright.contains(call))
                            .collect(Collectors.toCollection(TreeSet::new)));
        }
    }

    @Test
    void listsWhatTheMeterDenies() throws IOException {
        Set<String> denied = MeterRules.denials(new Metering(true, true, true)).stream()
                .flatMap(rule -> rule.calls().stream())
                .collect(Collectors.toCollection(TreeSet::new));
        denied.removeAll(failing(USUAL, EPERM));

        assertThat(listed("Under a limit without a cgroup", row -> true)).isEqualTo(denied);
    }

    @Test
    void listsWhatTheHelpWithRenamesAdds() throws IOException {
        assertThat(listed("In a copy-on-write folder", row -> true))
                .isEqualTo(callsOf(RenameHelp.ON.rules(true).stream()));
    }

    @Test
    void listsWhatAFakeRootChanges() throws IOException {
        Set<String> changed = callsOf(RootHelp.ON.rules().stream());
        changed.addAll(callsOf(Rules.of(Specs.fakeRoot(Architecture.X86_64)).stream()
                .filter(rule -> (rule.action() & ~0xFFFF) != Rule.ERRNO)));
        changed.addAll(Set.of("seccomp", "openat2"));

        assertThat(listed("Under a fake root", row -> true)).isEqualTo(changed);
    }

    @Test
    void listsWhatACommandsOwnLimitsDeny() throws IOException {
        assertThat(listed("Under a further command's own limits", row -> true))
                .isEqualTo(callsOf(MeterRules.ofBudget(true, true).stream()
                        .filter(rule -> (rule.action() & ~0xFFFF) == Rule.ERRNO)));
    }

    @Test
    void listsWhatIsDeniedWithoutNamespaces() throws IOException {
        Map<String, Integer> errors = new HashMap<>(ERRORS);
        errors.putAll(Map.of("ENOTTY", 25, "None", 0));
        List<Rule> rules = SupervisedRules.denials(false);

        assertThat(rules).extracting(rule -> rule.action() - Rule.ERRNO).isSubsetOf(errors.values());
        for (Map.Entry<String, Integer> error : errors.entrySet()) {
            assertThat(listed("Without namespaces", row -> row.endsWith(error.getKey() + " |")))
                    .isEqualTo(callsOf(rules.stream().filter(rule -> rule.action() == Rule.ERRNO + error.getValue())));
        }
    }

    @Test
    void listsWhatTheSupervisorAnswers() throws IOException {
        assertThat(listed("What the supervisor answers", row -> true))
                .isEqualTo(callsOf(SupervisedCalls.rules(Specs.supervised(Architecture.X86_64)).stream()));
    }

    /** The default filter lets the init trace, and the command's own takes that back. */
    @Test
    void tracingGivesTheCommandNoCall() throws IOException {
        FilterSpec traced = Specs.usual(Architecture.X86_64, Set.of(), true, Specs.USER);
        Set<String> freed = failing(USUAL, EPERM);
        freed.removeAll(failing(traced, EPERM));

        for (boolean withStops : List.of(true, false)) {
            byte[] own = SyscallFilter.ofCommand(
                    Architecture.X86_64,
                    Set.of(),
                    new Metering(true, false, false),
                    RenameHelp.OFF,
                    RootHelp.OFF,
                    withStops);
            Interpreter filter = new Interpreter(Architecture.X86_64, own);
            assertThat(freed).isNotEmpty().allMatch(call -> filter.action(call) == EPERM);
        }
    }

    /** A container's usual profile denies much the same as cage's own. */
    @Test
    void tellsAContainerToAllowEachDeniedCallThatCageMakes() throws IOException {
        String declared = Files.readString(Path.of("src/main/c/sys/sys.h"))
                + Files.readString(Path.of("src/main/c/sys/x86_64.h"));
        String advice = Files.readString(Path.of("../docs/hosts.md"))
                .split("A seccomp profile of your own must allow", 2)[1]
                .split("\n\n", 2)[0];

        assertThat(failing(USUAL, EPERM))
                .filteredOn(call -> declared.contains("SYS_" + call + " ="))
                .contains("pivot_root")
                .allSatisfy(call -> assertThat(advice).contains("`" + call + "`"));
    }

    @Test
    void aarch64DeniesTheSameCalls() {
        Interpreter x86 = Interpreter.of(USUAL);
        Interpreter arm = Interpreter.of(Specs.usual(Architecture.AARCH64));
        assertThat(Interpreter.numbers(Architecture.AARCH64).keySet())
                .allSatisfy(call -> assertThat(arm.action(call)).isEqualTo(x86.action(call)))
                .anyMatch(call -> arm.action(call) != ALLOW);
    }

    private static Set<String> callsOf(Stream<Rule> rules) {
        return rules.flatMap(rule -> rule.calls().stream()).collect(Collectors.toCollection(TreeSet::new));
    }

    /** Returns the calls that fail whatever their arguments are. */
    private static Set<String> failing(FilterSpec spec, int action) {
        Interpreter filter = Interpreter.of(spec);
        Set<String> calls = new TreeSet<>();
        Interpreter.numbers(spec.architecture()).forEach((call, number) -> {
            Interpreter.Run run = filter.run(number);
            if (run.action() == action && !run.readArgument()) {
                calls.add(call);
            }
        });
        return calls;
    }

    /** Returns the calls in the first column of some rows. */
    private static Set<String> listed(String heading, Predicate<String> which) throws IOException {
        return rows(heading).stream()
                .filter(which)
                .flatMap(row -> CODE.matcher(row.split("\\|")[1]).results())
                .map(call -> call.group(1))
                .collect(Collectors.toCollection(TreeSet::new));
    }

    private static List<String> rows(String heading) throws IOException {
        return Files.readAllLines(Path.of("../docs/system-calls.md")).stream()
                .dropWhile(line -> !line.equals("## " + heading))
                .skip(1)
                .takeWhile(line -> !line.startsWith("## "))
                .filter(line -> line.startsWith("|"))
                .toList();
    }
}
