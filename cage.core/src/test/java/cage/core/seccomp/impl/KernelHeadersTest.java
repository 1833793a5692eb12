package cage.core.seccomp.impl;

import static cage.core.seccomp.impl.KernelHeaders.gcc;
import static org.assertj.core.api.Assertions.assertThat;

import cage.core.host.Architecture;
import java.lang.reflect.Field;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Every number in the tables and rules, against the kernel's headers. */
class KernelHeadersTest {
    /** What a constant means, where the headers have no such name. */
    private static final Map<String, String> MEANINGS = Map.of(
            "CLONE_NEW_ANY",
            "CLONE_NEWNS|CLONE_NEWCGROUP|CLONE_NEWUTS|CLONE_NEWIPC|CLONE_NEWUSER|CLONE_NEWPID|CLONE_NEWNET",
            "CLONE_SHARING",
            "CLONE_VM|CLONE_FS|CLONE_FILES|CLONE_SIGHAND|CLONE_THREAD|CLONE_SYSVSEM",
            "HARMLESS_PERSONALITIES",
            "PER_LINUX32|UNAME26|ADDR_NO_RANDOMIZE",
            "O_ASYNC",
            "FASYNC",
            "O_CREATING",
            "O_CREAT|__O_TMPFILE",
            "SETUID_OR_SETGID",
            "S_ISUID|S_ISGID",
            "KEYBOARD_IOCTLS",
            "KDSKBSENT & ~0xFF",
            "CONSOLE_IOCTLS",
            "VT_ACTIVATE & ~0xFF",
            "TERMINAL_IOCTLS",
            "TCGETS & ~0xFF",
            "LAST_HARMLESS_FCNTL",
            "F_GET_SEALS");

    /** Those that only the C library or a recent kernel defines. The contract suite tries them on the kernel. */
    private static final Pattern ELSEWHERE = Pattern.compile(
            "AF_.*|RARE_SOCKET_TYPES|UNCHANGED_ID|MSG_FASTOPEN|PIDFD_.*|SOCKETS_WITHOUT_CONNECTION|.*_CLOCKS?"
                    + "|(PATH|NAME|NEW)(_AT)?");

    @ParameterizedTest
    @EnumSource(Architecture.class)
    void theTableHasTheKernelsNumbers(Architecture architecture) throws Exception {
        Map<String, String> macros = new HashMap<>();
        Pattern.compile("#define (__NR\\w+) (\\w+)")
                .matcher(gcc(architecture, "#include <asm/unistd.h>", "-E", "-dM"))
                .results()
                .forEach(macro -> macros.put(macro.group(1), macro.group(2)));
        Map<String, Integer> kernel = macros.keySet().stream()
                .filter(macro -> macro.startsWith("__NR_") && !macro.matches("__NR_(syscalls|arch_specific_syscall)"))
                .collect(Collectors.toMap(
                        macro -> macro.substring(5),
                        macro -> Integer.valueOf(macros.getOrDefault(macros.get(macro), macros.get(macro)))));
        kernel.values().removeIf(number -> number >= SyscallTable.SIZE);

        assertThat(kernel).hasSizeGreaterThan(280);
        assertThat(SyscallTable.of(architecture)).containsAllEntriesOf(kernel);
        assertThat(SyscallTable.of(architecture).values()).doesNotHaveDuplicates();
    }

    @ParameterizedTest
    @EnumSource(Architecture.class)
    void theRulesHaveTheKernelsConstants(Architecture architecture) throws Exception {
        StringBuilder source = new StringBuilder("#include <asm/ioctls.h>\n#include <asm/socket.h>\n");
        for (String header :
                "audit errno fcntl in in6 ioprio kcmp kd netlink personality prctl resource sched stat tcp vt"
                        .split(" ")) {
            source.append("#include <linux/%s.h>\n".formatted(header));
        }
        String check = "_Static_assert((int) (%s) == %d, \"%1$s\");\n";
        source.append(check.formatted("AUDIT_ARCH_" + architecture, architecture.auditCode()));
        List<Field> constants = Stream.of(Rules.class, SupervisedRules.class, SupervisedCalls.class)
                .flatMap(rules -> Stream.of(rules.getDeclaredFields()))
                .toList();
        for (Field constant : constants) {
            String name = constant.getName();
            if (constant.getType() == int.class && !ELSEWHERE.matcher(name).matches()) {
                constant.setAccessible(true);
                source.append(check.formatted(MEANINGS.getOrDefault(name, name), constant.getInt(null)));
            }
        }
        assertThat(gcc(architecture, source.toString(), "-fsyntax-only")).isEmpty();
    }

    @Test
    void everyRuleNamesARealCall() {
        for (FilterSpec spec : Stream.concat(Specs.all().stream(), Stream.of(Specs.supervised(Architecture.X86_64)))
                .toList()) {
            for (Rule rule : Rules.of(spec)) {
                assertThat(Interpreter.numbers(Architecture.X86_64).keySet().containsAll(rule.calls()))
                        .as("%s", rule.calls())
                        .isTrue();
            }
        }
    }
}
