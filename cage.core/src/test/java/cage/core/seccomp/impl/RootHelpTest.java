package cage.core.seccomp.impl;

import static cage.core.seccomp.impl.Interpreter.ALLOW;
import static cage.core.seccomp.impl.Interpreter.ENOSYS;
import static cage.core.seccomp.impl.Interpreter.EPERM;
import static org.assertj.core.api.Assertions.assertThat;

import cage.core.host.Architecture;
import java.io.IOException;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Under a fake root only the init's tracing keeps the setuid bit off files, so no call may get around it. */
class RootHelpTest {
    private static final int TRACE = 0x7ff00000;
    private static final int O_CREAT = 0100;
    private static final int NEW_LISTENER = 8;
    private static final int CLONE_UNTRACED = 0x800000;

    @ParameterizedTest
    @EnumSource
    void theDefaultFilterStopsEitherBit(Architecture architecture) {
        Interpreter filter = Interpreter.of(Specs.fakeRoot(architecture));

        for (int mode : new int[] {04755, 02755, 0755}) {
            assertThat(new int[] {
                        filter.action("fchmod", 3, mode),
                        filter.action("fchmodat", 3, 0, mode),
                        filter.action("fchmodat2", 3, 0, mode),
                        filter.action("mknodat", 3, 0, mode),
                        filter.action("openat", 3, 0, O_CREAT, mode)
                    })
                    .containsOnly(mode == 0755 ? ALLOW : TRACE);
        }
        assertThat(filter.action("openat2")).isEqualTo(ENOSYS);
    }

    @ParameterizedTest
    @EnumSource
    void nobodyElseCanAnswerAStop(Architecture architecture) throws IOException {
        Interpreter shared = Interpreter.of(Specs.fakeRoot(architecture));
        Interpreter own = new Interpreter(
                architecture,
                SyscallFilter.ofCommand(architecture, Set.of(), Metering.NONE, RenameHelp.OFF, RootHelp.ON, true));

        assertThat(shared.action("seccomp", 1, NEW_LISTENER)).isEqualTo(EPERM);
        assertThat(shared.action("seccomp", 1, 0)).isEqualTo(ALLOW);
        assertThat(own.action("ptrace")).isEqualTo(EPERM);
        assertThat(own.action("clone", CLONE_UNTRACED)).isEqualTo(EPERM);
        assertThat(own.action("clone", 0)).isEqualTo(ALLOW);
    }
}
