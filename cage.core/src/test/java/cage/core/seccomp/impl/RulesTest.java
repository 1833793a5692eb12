package cage.core.seccomp.impl;

import static cage.core.seccomp.impl.Interpreter.ALLOW;
import static cage.core.seccomp.impl.Interpreter.ENOSYS;
import static cage.core.seccomp.impl.Interpreter.EPERM;
import static org.assertj.core.api.Assertions.assertThat;

import cage.api.SyscallGroup;
import cage.api.User;
import cage.core.host.Architecture;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import org.junit.jupiter.api.Test;

/** Single calls against every filter there is, with arguments as strace would show them in numbers. */
class RulesTest {
    private static final int EPROTONOSUPPORT = Interpreter.errno(93);
    private static final int EOPNOTSUPP = Interpreter.errno(95);
    private static final int EAFNOSUPPORT = Interpreter.errno(97);
    private static final long JUNK = 0xDEAD_BEEFL << 32;
    /** There are more than the compiler keeps. */
    private static final List<Map.Entry<FilterSpec, Interpreter>> FILTERS = Specs.all().stream()
            .map(spec -> Map.entry(spec, Interpreter.of(spec)))
            .toList();

    private static final Predicate<FilterSpec> ALWAYS = spec -> true;
    private static final Predicate<FilterSpec> GROUP_EXPOSED =
            spec -> spec.sharedProcessGroup() && !spec.signalsScoped();

    @Test
    void theInitCanDoItsWork() {
        allowed("clone", 17);
        allowed("clone", 0x100 | 0x4000 | 0x1000 | 17);
        allowed("kill", 2, 15);
        allowed("kill", -7, 9);
        allowed("prlimit64", 0, 7, 0x7000);
        allowed("prlimit64", 1, 7, 0, 0x7000);
        for (long request : new long[] {0x5401, 0x5402, 0x540E, 0x5410, 0x5414, 0x5422, 0x5441, 0x40045431}) {
            allowed("ioctl", 0, request);
        }
        for (String call : List.of("setsid", "setpgid", "setgroups", "capset", "prctl")) {
            allowed(call);
        }
        for (String call : List.of("seccomp", "landlock_restrict_self", "memfd_create", "tee")) {
            allowed(call);
        }
        for (String call : List.of("setresuid", "setresgid")) {
            allowed(call, 1000, 1000, 1000);
        }
        allowed("fchown", 5, 1000, 1000);
        allowed("pidfd_open");
        allowed("kcmp", 3, 2, 1);
        denied(without(SyscallGroup.DEBUG), EPERM, "kcmp", 3, 2, 0);
        allowed("close_range");
        allowed("sendfile", 3, 4, 0x7000);
    }

    @Test
    void namespacesNeedTheirGroupAndACgroupNamespaceIsNeverMade() {
        for (String call : List.of("clone", "unshare")) {
            for (long flag : new long[] {0x20000, 0x4000000, 0x8000000, 0x10000000, 0x20000000, 0x40000000}) {
                denied(without(SyscallGroup.NAMESPACES), EPERM, call, flag);
            }
            denied(ALWAYS, EPERM, call, 0x2000000);
        }
        denied(without(SyscallGroup.NAMESPACES), EPERM, "unshare", 0x80);
        denied(ALWAYS, ENOSYS, "clone3");
        allowed("unshare", 0x200 | 0x400);
        allowed("clone", 0x3D0F00);
    }

    @Test
    void limitsAndPrioritiesOfOthersAreOutOfReach() {
        denied(ALWAYS, EPERM, "prlimit64", 1, 7, 0x7000);
        denied(ALWAYS, EPERM, "prlimit64", 1, 7, 1L << 32);
        denied(spec -> spec.pids() == PidScope.HOST, EPERM, "prlimit64", 77, 7, 0x7000);
        for (int groupOrUser = 1; groupOrUser <= 2; groupOrUser++) {
            denied(ALWAYS, EPERM, "setpriority", groupOrUser, 0, 5);
            denied(ALWAYS, EPERM, "ioprio_set", groupOrUser + 1, 0, 3 << 13);
        }
        allowed("setpriority", 0, 0, 5);
        allowed("ioprio_set", 1, 0, 3 << 13);
        Predicate<FilterSpec> nested =
                without(SyscallGroup.NAMESPACES).negate().and(spec -> spec.pids() == PidScope.SANDBOX);
        denied(nested, EPERM, "setpriority", 0, 1, 5);
        denied(nested, EPERM, "sched_setaffinity", 1);
    }

    @Test
    void groupSignalsAreDeniedWhereNothingElseStopsThem() {
        denied(GROUP_EXPOSED, EPERM, "kill", 0, 15);
        denied(GROUP_EXPOSED, EPERM, "pidfd_send_signal", 3, 15, 0, 4);
        denied(spec -> spec.pids() == PidScope.HOST && !spec.signalsScoped(), EPERM, "kill", -1, 9);
        denied(GROUP_EXPOSED.and(without(SyscallGroup.SIGIO)), EPERM, "fcntl", 0, 8, -77);
        denied(GROUP_EXPOSED.and(without(SyscallGroup.SIGIO)), EPERM, "fcntl", 0, 15, 0x7000);
        Predicate<FilterSpec> sigio =
                without(SyscallGroup.SIGIO).and(spec -> spec.sharedProcessGroup() || !spec.signalsScoped());
        denied(sigio, EPERM, "fcntl", 0, 4, 0x2000 | 0x800);
        denied(sigio, EPERM, "ioctl", 0, 0x5452);
        allowed("pidfd_send_signal", 3, 15);
        allowed("fcntl", 0, 4, 0x800);
        allowed("fcntl", 0, 8, 77);
    }

    @Test
    void nothingTypesIntoATerminal() {
        for (long request : new long[] {0x5412, 0x541C, 0x5423, 0x4B47, 0x4B49, 0x5606}) {
            denied(ALWAYS, EPERM, "ioctl", 0, request);
        }
    }

    @Test
    void onlyCommonSocketsCanBeMade() {
        for (int family = 0; family < 64; family++) {
            boolean common = List.of(1, 2, 10, 16).contains(family);
            denied(spec -> !common, EAFNOSUPPORT, "socket", family, 2 | 0x80800);
        }
        denied(ALWAYS, EAFNOSUPPORT, "socketpair", 30, 1);
        for (int protocol : new int[] {33, 132, 256, 262}) {
            denied(ALWAYS, EPROTONOSUPPORT, "socket", 2, 1, protocol);
        }
        denied(ALWAYS, EPROTONOSUPPORT, "socket", 10, 5, 0);
        denied(ALWAYS, EPROTONOSUPPORT, "socket", 16, 3, 12);
        denied(ALWAYS, EPROTONOSUPPORT, "socket", 16, 3, 6);
        allowed("socket", 10, 1, 6);
        allowed("socket", 2, 2, 17);
        allowed("socketpair", 1, 5);
    }

    @Test
    void portRulesHaveNoWayAround() {
        denied(FilterSpec::tcpGuarded, EOPNOTSUPP, "sendto", 3, 0x7000, 1, 0x20004000);
        denied(FilterSpec::tcpGuarded, EOPNOTSUPP, "sendmsg", 3, 0x7000, 0x20000000);
        denied(FilterSpec::tcpGuarded, EOPNOTSUPP, "sendmmsg", 3, 0x7000, 1, 0x20000000);
        denied(FilterSpec::tcpGuarded, EOPNOTSUPP, "setsockopt", 3, 6, 31);
        allowed("sendto", 3, 0x7000, 1, 0x4000);
        allowed("setsockopt", 3, 6, 1);
    }

    @Test
    void noCallerGetsAPrivilegedFile() {
        ToIntFunction<FilterSpec> leftToTheInit =
                spec -> without(SyscallGroup.NAMESPACES).test(spec) ? Rule.NOTIFY : EPERM;
        denied(without(SyscallGroup.NAMESPACES), EPERM, "seccomp", 1, 8);
        for (int mode : new int[] {04755, 02755}) {
            for (String call : List.of("creat", "mknod")) {
                denied(spec -> true, EPERM, call, 3, mode);
                allowed(call, 3, 01777);
            }
            denied(spec -> true, EPERM, "mknodat", 3, 0x7000, mode);
            for (String call : List.of("chmod", "fchmod")) {
                answers(leftToTheInit, call, 3, mode);
                allowed(call, 3, 01777);
            }
            for (String call : List.of("fchmodat", "fchmodat2")) {
                answers(leftToTheInit, call, 3, 0x7000, mode);
            }
            for (int flags : new int[] {0x41, 0x410002}) {
                denied(spec -> true, EPERM, "open", 0x7000, flags, mode);
                denied(spec -> true, EPERM, "openat", 3, 0x7000, flags, mode);
            }
            allowed("openat", 3, 0x7000, 0x10000, mode);
        }
        denied(FilterSpec::writesToHost, ENOSYS, "openat2");
        denied(without(SyscallGroup.NAMESPACES).negate().and(FilterSpec::rootCaller), EOPNOTSUPP, "fsetxattr");
    }

    @Test
    void onlyTheCommandsOwnIdsCanBeNamed() {
        FilterSpec spec = Specs.usual(Architecture.X86_64, Set.of(), false, User.of(7, 8));
        Interpreter filter = Interpreter.of(spec);
        // Each letter is an argument: a uid, a gid or something else.
        for (String signature : ("chown:.ug lchown:.ug fchown:.ug fchownat:..ug. setuid:u setgid:g setreuid:uu"
                        + " setregid:gg setresuid:uuu setresgid:ggg")
                .split(" ")) {
            String call = signature.split(":")[0];
            long[] own = signature
                    .split(":")[1]
                    .chars()
                    .mapToLong(kind -> kind == 'u' ? 7 : kind == 'g' ? 8 : 99)
                    .toArray();
            assertThat(filter.action(call, own)).as(call).isEqualTo(ALLOW);
            for (int i = 0; i < own.length; i++) {
                long[] changed = own.clone();
                changed[i] = -1;
                assertThat(filter.action(call, changed)).as(call).isEqualTo(ALLOW);
                changed[i] = 15 - own[i];
                assertThat(filter.action(call, changed)).as(call).isEqualTo(own[i] == 99 ? ALLOW : EPERM);
            }
        }
    }

    private static Predicate<FilterSpec> without(SyscallGroup group) {
        return spec -> !spec.allowed().contains(group);
    }

    private static void allowed(String call, long... arguments) {
        denied(spec -> false, ALLOW, call, arguments);
    }

    private static void denied(Predicate<FilterSpec> when, int action, String call, long... arguments) {
        answers(spec -> when.test(spec) ? action : ALLOW, call, arguments);
    }

    /** Each spec gives its answer, also with junk in the half of a register that the kernel drops. */
    private static void answers(ToIntFunction<FilterSpec> action, String call, long... arguments) {
        long[] disguised = Arrays.copyOf(arguments, 6);
        for (int i = 0; i < disguised.length; i++) {
            disguised[i] ^= call.equals("prlimit64") && i == 2 ? 0 : JUNK;
        }
        for (Map.Entry<FilterSpec, Interpreter> each : FILTERS) {
            FilterSpec spec = each.getKey();
            if (Interpreter.numbers(spec.architecture()).containsKey(call)) {
                Interpreter filter = each.getValue();
                assertThat(new int[] {filter.action(call, arguments), filter.action(call, disguised)})
                        .as(() -> call + Arrays.toString(arguments) + " under " + spec)
                        .containsOnly(action.applyAsInt(spec));
            } else {
                assertThat(Interpreter.numbers(Architecture.X86_64)).containsKey(call);
            }
        }
    }
}
