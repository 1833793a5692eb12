package cage.core.seccomp.impl;

import static cage.core.seccomp.impl.Interpreter.ALLOW;
import static org.assertj.core.api.Assertions.assertThat;

import cage.core.host.Architecture;
import cage.core.wire.impl.Service;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Without namespaces the command has its caller's uid and the host's names, so each call that passes needs a reason. */
class SupervisedFilterTest {
    private static final int HANDED_OVER = 0x7fc00000;
    private static final int STOPPED = 0x7ff00000;

    /** The calls that pass whatever their arguments are, by why they reach nothing outside. */
    private static final List<String> HARMLESS = List.of(
            // They act on a descriptor, which Landlock or the init has granted, and only as its mode allows.
            "read write readv writev pread64 pwrite64 preadv pwritev preadv2 pwritev2 lseek close close_range dup dup2 dup3"
                    + " fstat fstatfs getdents getdents64 fchdir ftruncate fsync fdatasync sync_file_range readahead"
                    + " fadvise64 cachestat copy_file_range tee vmsplice flock poll ppoll select pselect6 epoll_ctl"
                    + " epoll_wait epoll_pwait epoll_pwait2 timerfd_settime timerfd_gettime inotify_rm_watch io_setup"
                    + " io_destroy io_submit io_cancel io_getevents io_pgetevents",
            // A stream or a packet socket ignores or refuses an address.
            "accept accept4 sendto sendmsg sendmmsg recvfrom recvmsg recvmmsg shutdown getsockname getpeername"
                    + " getsockopt",
            // They make an object that has no name.
            "pipe pipe2 eventfd eventfd2 signalfd signalfd4 timerfd_create epoll_create epoll_create1 memfd_create",
            // The process's own memory.
            "brk mmap munmap mremap mprotect msync mincore madvise mlock mlock2 munlock mlockall munlockall mseal mbind"
                    + " get_mempolicy set_mempolicy set_mempolicy_home_node pkey_alloc pkey_free pkey_mprotect"
                    + " map_shadow_stack membarrier futex futex_wait futex_wake futex_waitv futex_requeue",
            // Its own signals, timers and children.
            "rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending rt_sigtimedwait rt_sigsuspend sigaltstack pause"
                    + " nanosleep alarm getitimer setitimer timer_settime timer_gettime timer_getoverrun timer_delete"
                    + " restart_syscall wait4 waitid exit exit_group",
            // Its own state. It has no capability to use or to gain.
            "getpid gettid getppid getpgrp setsid getuid geteuid getgid getegid getresuid getresgid getgroups setgroups"
                    + " setfsuid setfsgid capset umask getcwd getrlimit setrlimit getrusage times sched_yield arch_prctl"
                    + " set_thread_area get_thread_area set_tid_address set_robust_list rseq rseq_slice_yield uprobe"
                    + " uretprobe landlock_create_ruleset landlock_add_rule landlock_restrict_self lsm_get_self_attr",
            // The kernel makes its check for tracing, which Landlock fails.
            "get_robust_list",
            // They tell of the machine, or of a process only its capabilities. Setting the time takes one.
            "time gettimeofday adjtimex clock_adjtime getcpu getrandom sched_get_priority_max sched_get_priority_min"
                    + " lsm_list_modules capget",
            // They use the disks, as any writing does.
            "sync syncfs");

    @ParameterizedTest
    @EnumSource(Architecture.class)
    void onlyHarmlessCallsPassUnseen(Architecture architecture) {
        Interpreter filter = Interpreter.of(Specs.supervised(architecture));
        Set<String> passing = new TreeSet<>();
        Interpreter.numbers(architecture).forEach((call, number) -> {
            Interpreter.Run run = filter.run(number);
            if (run.action() == ALLOW && !run.readArgument()) {
                passing.add(call);
            }
        });
        Set<String> harmless = new TreeSet<>(List.of(String.join(" ", HARMLESS).split(" ")));
        harmless.retainAll(Interpreter.numbers(architecture).keySet());

        assertThat(passing).containsExactlyElementsOf(harmless);
    }

    @ParameterizedTest
    @EnumSource(Architecture.class)
    void theInitHasAServiceForJustTheCallsThatItIsHanded(Architecture architecture) {
        byte[] table = SupervisedCalls.table(architecture);
        Set<String> handed = new TreeSet<>();
        for (Rule rule : Rules.of(Specs.supervised(architecture))) {
            if ((rule.action() & ~1) == HANDED_OVER
                    || (rule.action() == STOPPED && !rule.calls().contains("fallocate"))) {
                handed.addAll(rule.calls());
            }
        }

        Interpreter.numbers(architecture)
                .forEach((call, number) -> assertThat(table[4 * number] != Service.NONE.code())
                        .as(call)
                        .isEqualTo(handed.contains(call)));
    }

    @Test
    void aProcessIsCheckedUnlessItIsTheCallersOwn() {
        Interpreter filter = Interpreter.of(Specs.supervised(Architecture.X86_64));
        long upperBits = 1L << 32;

        for (String call : List.of("prlimit64", "sched_setaffinity", "sched_getaffinity", "getsid")) {
            assertThat(filter.action(call, 0)).as(call).isEqualTo(ALLOW);
            assertThat(filter.action(call, upperBits | 77)).as(call).isEqualTo(HANDED_OVER);
        }
        for (long pid : List.of(0L, -1L, -77L, 77L)) {
            assertThat(filter.action("kill", pid)).isEqualTo(STOPPED);
        }
        assertThat(filter.action("clock_gettime", 1)).isEqualTo(ALLOW);
        assertThat(filter.action("clock_gettime", ~0 << 3 | 2)).isEqualTo(ALLOW);
        assertThat(filter.action("clock_gettime", ~77 << 3 | 6)).isEqualTo(ALLOW);
        assertThat(filter.action("clock_gettime", ~1 << 3 | 2)).isEqualTo(HANDED_OVER);
    }

    @ParameterizedTest
    @EnumSource(Architecture.class)
    void aFilteredNetworkAddsOnlyTcpOverIpv4(Architecture architecture) {
        Interpreter filter = Interpreter.of(Specs.supervised(architecture, true));
        Set<String> made = new TreeSet<>();
        for (long family = 0; family < 48; family++) {
            for (long type = 0; type < 16; type++) {
                for (long protocol : List.of(0L, 1L, 6L, 17L, 132L, 262L)) {
                    if (family != 1 && filter.action("socket", family, type, protocol) == HANDED_OVER && type > 0) {
                        made.add(family + " " + type + " " + protocol);
                    }
                }
            }
        }

        assertThat(made).containsExactly("2 1 0", "2 1 6");
        assertThat(Interpreter.of(Specs.supervised(architecture)).action("socket", 2, 1, 0))
                .isNotEqualTo(HANDED_OVER);
        for (long option = 0; option < 64; option++) {
            assertThat(filter.action("setsockopt", 3, 0, option) == ALLOW)
                    .as("IP option %d", option)
                    .isEqualTo(option == 1);
        }
        for (long[] option : new long[][] {{1, 26}, {1, 50}, {6, 14}, {6, 31}, {6, 32}, {6, 38}}) {
            assertThat(filter.action("setsockopt", 3, option[0], option[1])).isNotEqualTo(ALLOW);
        }
        assertThat(filter.action("setsockopt", 3, 6, 1)).isEqualTo(ALLOW);
        assertThat(filter.action("sendto", 3, 0, 0, 0x2000_0000)).isNotEqualTo(ALLOW);
    }

    @Test
    void ofAllIoctlsOnlyThoseOfTerminalsPass() {
        Interpreter filter = Interpreter.of(Specs.supervised(Architecture.X86_64));

        for (long kind = 0; kind < 256; kind++) {
            assertThat(filter.action("ioctl", 0, 0x4008_0001L | kind << 8) == ALLOW)
                    .as("kind %x", kind)
                    .isEqualTo(kind == 'T');
        }
    }
}
