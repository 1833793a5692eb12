package cage.core.seccomp.impl;

import static cage.core.seccomp.impl.Condition.arg;
import static cage.core.seccomp.impl.Condition.upperHalfOfArg;
import static cage.core.spi.Errno.ENOMEM;

import cage.core.spi.Errno;
import java.util.ArrayList;
import java.util.List;

/** What the command's own filter denies so that the init can measure it, and which calls it shows to the init. */
final class MeterRules {
    static final String TRACERS_CALLS = "ptrace pidfd_getfd";

    static final int CLONE_UNTRACED = 0x80_0000;
    private static final String FORKS = "clone fork vfork";
    private static final int MAP_HUGETLB = 0x4_0000;
    private static final int MFD_HUGETLB = 4;
    private static final int SHM_HUGETLB = 04000;
    private static final int PR_SET_THP_DISABLE = 41;
    private static final int RLIMIT_LOCKS = 10;
    private static final int SOL_SOCKET = 1;
    private static final int SO_SNDBUF = 7;

    /** MAP_SHARED, MAP_LOCKED and MAP_POPULATE. */
    private static final int MAPS_AT_ONCE_OR_SHARED = 0xA001;

    /** Touching this much takes far longer than the stop does. */
    private static final int LARGE_RELEASE = 1 << 20;

    private static final int LARGE_TRANSFER = 16 << 20;

    private MeterRules() {}

    static List<Rule> denials(Metering metering) {
        List<Rule> rules = new ArrayList<>();
        if (metering.traced()) {
            rules.add(Rule.deny(TRACERS_CALLS, Errno.EPERM));
            rules.add(Rule.deny("clone", Errno.EPERM, arg(0).hasAnyOf(CLONE_UNTRACED)));
            // A listener's answer comes before the tracer's, and can let a call pass unseen.
            rules.add(Rule.deny("seccomp", Errno.EPERM, Rules.NEW_LISTENER));
        }
        if (metering.memory()) {
            denyUnseenPages(rules);
            // The init has turned transparent ones off. These would turn them on, for all or where they are asked for.
            rules.add(Rule.deny("prctl", Errno.EPERM, arg(0).is(PR_SET_THP_DISABLE), arg(1).is(0)));
            rules.add(Rule.deny("prctl", Errno.EPERM, arg(0).is(PR_SET_THP_DISABLE), arg(2).isNot(0)));
        }
        return rules;
    }

    /** {@code tracer.c} has what the init does at each. */
    static List<Rule> stops(Metering metering) {
        List<Rule> rules = new ArrayList<>();
        if (metering.processes()) {
            rules.add(Rule.trace(FORKS));
        }
        if (metering.memory()) {
            rules.add(Rule.trace("execve execveat memfd_create mlock mlock2 mlockall fallocate"));
            rules.add(Rule.trace("mmap", arg(3).hasAnyOf(MAPS_AT_ONCE_OR_SHARED)));
            rules.add(Rule.trace("setsockopt", arg(1).is(SOL_SOCKET), arg(2).is(SO_SNDBUF)));
            traceFrom(rules, "munmap madvise", 1, LARGE_RELEASE);
            traceFrom(rules, "read pread64 write pwrite64", 2, LARGE_TRANSFER);
            traceFrom(rules, "getrandom", 1, LARGE_TRANSFER);
        }
        return rules;
    }

    /** For a further command with limits of its own, whose processes {@code budget.h} knows by a resource limit. */
    static List<Rule> ofBudget(boolean memory, boolean traced) {
        List<Rule> rules = new ArrayList<>();
        Condition mark = arg(1).is(RLIMIT_LOCKS);
        // Linux does not enforce it, so a program that sets or restores all its limits loses nothing by a mere success.
        rules.add(Rule.deny("setrlimit", 0, arg(0).is(RLIMIT_LOCKS)));
        rules.add(
                Rule.deny("prlimit64", 0, mark, arg(3).is(0), upperHalfOfArg(3).is(0)));
        rules.add(Rule.deny("prlimit64", Errno.EPERM, mark, arg(2).isNot(0)));
        rules.add(Rule.deny("prlimit64", Errno.EPERM, mark, upperHalfOfArg(2).isNot(0)));
        if (traced) {
            rules.add(Rule.deny("clone", Errno.EPERM, arg(0).hasAnyOf(CLONE_UNTRACED)));
            // Under a cgroup's limit on processes, a fork has to wait for the threads that are ending.
            rules.add(Rule.trace(FORKS));
        }
        if (memory) {
            denyUnseenPages(rules);
        }
        if (memory && traced) {
            rules.add(Rule.trace("execve execveat sysinfo"));
            traceFrom(rules, "munmap madvise", 1, LARGE_RELEASE);
        }
        return rules;
    }

    private static void denyUnseenPages(List<Rule> rules) {
        // The error is that of a host that has reserved no huge pages. They are in no resident set.
        rules.add(Rule.deny("mmap", ENOMEM, arg(3).hasAnyOf(MAP_HUGETLB)));
        rules.add(Rule.deny("memfd_create", ENOMEM, arg(1).hasAnyOf(MFD_HUGETLB)));
        rules.add(Rule.deny("shmget", ENOMEM, arg(2).hasAnyOf(SHM_HUGETLB)));
        // A pipe would keep the pages after they are unmapped, a huge page for each byte.
        rules.add(Rule.deny("vmsplice", Errno.ENOSYS));
    }

    private static void traceFrom(List<Rule> rules, String calls, int sizeArgument, int size) {
        rules.add(Rule.trace(calls, arg(sizeArgument).atLeast(size)));
        rules.add(Rule.trace(calls, upperHalfOfArg(sizeArgument).isNot(0)));
    }
}
