package cage.core.seccomp.impl;

import static cage.core.seccomp.impl.Condition.arg;
import static cage.core.wire.impl.Protocol.OPERAND_DESCRIPTOR;
import static cage.core.wire.impl.Protocol.OPERAND_KEEPS_LINK;
import static cage.core.wire.impl.Protocol.OPERAND_MADE;
import static cage.core.wire.impl.Protocol.OPERAND_NONE;
import static cage.core.wire.impl.Protocol.OPERAND_PATH;
import static cage.core.wire.impl.Protocol.OPERAND_PATH_AT;

import cage.core.host.Architecture;
import cage.core.wire.impl.Service;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The calls that the init answers where there are no namespaces. One list gives the filter's rules and the init's table. */
public final class SupervisedCalls {
    /**
     * Calls of one form.
     *
     * @param flags the argument that has them, or 0
     */
    private record Form(Service service, Rule rule, int first, int second, int flags) {}

    private static final int PATH = OPERAND_PATH;
    private static final int PATH_AT = OPERAND_PATH_AT + 1;
    private static final int NAME = PATH + OPERAND_KEEPS_LINK;
    private static final int NAME_AT = PATH_AT + OPERAND_KEEPS_LINK;
    private static final int NEW = NAME + OPERAND_MADE;
    private static final int NEW_AT = NAME_AT + OPERAND_MADE;

    private static final int AT_EMPTY_PATH = 0x1000;
    private static final int THREAD_CLOCK = 4;
    /** The ids from here on are the clocks of the caller itself. */
    private static final int OWN_CLOCKS = -8;

    private static final List<Form> FORMS = new SupervisedCalls().all();
    private static final Map<Architecture, byte[]> TABLES = new ConcurrentHashMap<>();

    private final List<Form> forms = new ArrayList<>();

    private SupervisedCalls() {}

    /** Returns what the plan tells the init, as {@code protocol.h} describes it. */
    public static byte[] table(Architecture architecture) {
        return TABLES.computeIfAbsent(architecture, SupervisedCalls::compile).clone();
    }

    static List<Rule> rules(FilterSpec spec) {
        List<Rule> rules = new ArrayList<>();
        for (Form form : FORMS) {
            // Outside the caller's session, the kernel offers no group but the sandbox's.
            boolean needless = (form.service() == Service.GROUP && !spec.sharedProcessGroup())
                    || (form.service() == Service.SYSINFO && !spec.showsMemory());
            if (!needless) {
                rules.add(form.rule());
            }
        }
        // It fills a disk without taking CPU time, by which the init otherwise knows to look at the private folder.
        rules.add(Rule.trace("fallocate"));
        return rules;
    }

    private static byte[] compile(Architecture architecture) {
        Map<String, Integer> numbers = SyscallTable.of(architecture);
        byte[] table = new byte[Integer.BYTES * SyscallTable.SIZE];
        for (Form form : FORMS) {
            byte[] line = {form.service().code(), (byte) form.first(), (byte) form.second(), (byte) form.flags()};
            for (String call : form.rule().calls()) {
                Integer number = numbers.get(call);
                if (number != null) {
                    System.arraycopy(line, 0, table, number * line.length, line.length);
                }
            }
        }
        return table;
    }

    private List<Form> all() {
        paths();
        metadata();
        processes();
        add(Service.SOCKET, "socket", OPERAND_NONE, 0);
        add(Service.ADDRESS, "bind connect", OPERAND_NONE, 0);
        add(Service.LISTEN, "listen", OPERAND_NONE, 0);
        add(Service.UNAME, "uname", OPERAND_NONE, 0);
        add(Service.SYSINFO, "sysinfo", OPERAND_NONE, 0);
        return List.copyOf(forms);
    }

    private void paths() {
        add(Service.OPEN, "open", PATH, 1);
        add(Service.OPEN, "openat", PATH_AT, 2);
        add(Service.OPEN, "creat", PATH, 0);
        add(Service.READ_LINK, "readlink", NAME, 0);
        add(Service.READ_LINK, "readlinkat", NAME_AT, 0);
        add(Service.ACCESS, "access", PATH, 0);
        add(Service.ACCESS, "faccessat", PATH_AT, 0);
        add(Service.ACCESS, "faccessat2", PATH_AT, 3);
        add(Service.STAT, "stat", PATH, 0);
        add(Service.STAT, "lstat", NAME, 0);
        // With that flag they are a C library's fstat.
        add(Service.STAT, "newfstatat", PATH_AT, 3, arg(3).hasNoneOf(AT_EMPTY_PATH));
        add(Service.STAT, "statx", PATH_AT, 2, arg(2).hasNoneOf(AT_EMPTY_PATH));
        add(Service.PATHS, "statfs chdir execve", PATH, 0);
        add(Service.PATHS, "execveat", PATH_AT, 4);
        add(Service.PATHS, "mkdir mknod", NEW, 0);
        add(Service.PATHS, "mkdirat mknodat", NEW_AT, 0);
        add(Service.PATHS, "symlink", NEW + 1, 0);
        add(Service.PATHS, "symlinkat", NEW_AT + 1, 0);
        forms.add(new Form(Service.PATHS, Rule.handOver("link"), NAME, NEW + 1, 0));
        forms.add(new Form(Service.PATHS, Rule.handOver("linkat"), NAME_AT, NEW_AT + 2, 4));
        add(Service.REMOVE, "unlink rmdir", NAME, 0);
        add(Service.REMOVE, "unlinkat", NAME_AT, 0);
        forms.add(new Form(Service.REMOVE, Rule.handOver("rename"), NAME, NEW + 1, 0));
        forms.add(new Form(Service.REMOVE, Rule.handOver("renameat renameat2"), NAME_AT, NEW_AT + 2, 0));
    }

    private void metadata() {
        add(Service.CHMOD, "chmod", PATH, 0);
        add(Service.CHMOD, "fchmod", OPERAND_DESCRIPTOR, 0);
        add(Service.CHMOD, "fchmodat", PATH_AT, 0);
        add(Service.CHMOD, "fchmodat2", PATH_AT, 3);
        add(Service.CHOWN, "chown", PATH, 0);
        add(Service.CHOWN, "lchown", NAME, 0);
        add(Service.CHOWN, "fchown", OPERAND_DESCRIPTOR, 0);
        add(Service.CHOWN, "fchownat", PATH_AT, 4);
        add(Service.UTIME, "utime", PATH, 0);
        add(Service.UTIMES, "utimes", PATH, 0);
        add(Service.UTIMES, "futimesat", PATH_AT, 0);
        add(Service.UTIMENS, "utimensat", PATH_AT, 3);
        add(Service.TRUNCATE, "truncate", PATH, 0);
    }

    private void processes() {
        add(Service.FORK, "clone fork", OPERAND_NONE, 0);
        add(Service.VFORK, "vfork", OPERAND_NONE, 0);
        // Many kernels drop a listener's answer that meets a signal, and the call would then be made twice.
        forms.add(new Form(Service.KILL, Rule.trace("kill"), 0, OPERAND_NONE, 0));
        forms.add(new Form(
                Service.SIGNAL, Rule.trace("tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo"), 0, OPERAND_NONE, 0));
        addUnlessOwn(
                Service.OTHER_PROCESS,
                "sched_setaffinity sched_setattr sched_setparam sched_setscheduler prlimit64",
                0);
        addUnlessOwn(Service.OTHER_PROCESS, "setpriority ioprio_set", 1);
        addUnlessOwn(Service.QUESTION, "sched_getaffinity sched_getattr sched_getparam sched_getscheduler", 0);
        addUnlessOwn(Service.QUESTION, "sched_rr_get_interval getpgid getsid", 0);
        addUnlessOwn(Service.QUESTION, "getpriority ioprio_get", 1);
        addUnlessOwn(Service.GROUP, "setpgid", 1);
        add(
                Service.CLOCK,
                "clock_gettime clock_getres clock_nanosleep timer_create",
                0,
                0,
                arg(0).atLeast(Integer.MIN_VALUE),
                arg(0).below(OWN_CLOCKS),
                arg(0).hasNoneOf(THREAD_CLOCK));
    }

    private void addUnlessOwn(Service service, String calls, int pid) {
        add(service, calls, pid, 0, arg(pid).isNot(0));
    }

    private void add(Service service, String calls, int operand, int flags, Condition... conditions) {
        forms.add(new Form(service, Rule.handOver(calls, conditions), operand, OPERAND_NONE, flags));
    }
}
