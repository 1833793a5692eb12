package cage.core.seccomp.impl;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.SyscallGroup;
import cage.core.host.Architecture;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class PinnedFilterTest {
    private static final String CALL = "sched_setaffinity";
    private static final int NEW_LISTENER = 8;

    @ParameterizedTest
    @EnumSource(Architecture.class)
    void theKernelNeverGetsTheCommandsOwnMask(Architecture architecture) {
        assertThat(Interpreter.of(Specs.usual(architecture)).action(CALL)).isEqualTo(Interpreter.ALLOW);

        List<Set<SyscallGroup>> groups = List.of(Set.of(), Set.of(SyscallGroup.DEBUG), Set.of(SyscallGroup.NAMESPACES));
        for (PidScope pids : PidScope.values()) {
            for (Set<SyscallGroup> allowed : pids == PidScope.SUPERVISED ? groups.subList(0, 1) : groups) {
                for (boolean fakeRoot : List.of(false, true)) {
                    assertNoWayOut(Interpreter.of(Specs.pinned(architecture, pids, allowed, fakeRoot)));
                }
            }
        }
    }

    /** A listener of the command's own could let through what is handed over, and nothing outranks an error. */
    private static void assertNoWayOut(Interpreter filter) {
        boolean mayListen = filter.action("seccomp", 1, NEW_LISTENER) == Interpreter.ALLOW;
        for (long pid : new long[] {0, 1, 2, -1, 1L << 32}) {
            assertThat(filter.action(CALL, pid) & ~0xFFFF).isIn(Rule.ERRNO, mayListen ? Rule.ERRNO : Rule.NOTIFY);
        }
        assertThat(filter.action("io_uring_setup")).isEqualTo(Interpreter.ENOSYS);
        assertThat(filter.action("io_uring_register")).isEqualTo(Interpreter.ENOSYS);
    }
}
