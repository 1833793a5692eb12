package cage.core.seccomp.impl;

import static cage.core.seccomp.impl.Condition.arg;
import static cage.core.seccomp.impl.Condition.upperHalfOfArg;
import static cage.core.spi.Errno.EAFNOSUPPORT;
import static cage.core.spi.Errno.ENOSYS;
import static cage.core.spi.Errno.EOPNOTSUPP;
import static cage.core.spi.Errno.EPERM;
import static cage.core.spi.Errno.EPROTONOSUPPORT;

import cage.api.SyscallGroup;
import cage.core.spi.Errno;
import cage.core.wire.impl.Protocol;
import java.util.ArrayList;
import java.util.List;

/**
 * What the default filter denies, and why. A call's first rule that matches decides, and a call that none matches is
 * allowed. The constants are the same on both processors. {@code docs/system-calls.md} lists the result.
 */
final class Rules {
    /** SECCOMP_FILTER_FLAG_NEW_LISTENER. */
    static final Condition NEW_LISTENER = arg(1).hasAnyOf(8);

    private static final int CLONE_NEWCGROUP = 0x0200_0000;
    /** Mount, cgroup, UTS, IPC, user, PID and network. {@code clone} cannot ask for a time namespace. */
    private static final int CLONE_NEW_ANY = 0x7E02_0000;
    /** VM, FS, FILES, SIGHAND, THREAD and SYSVSEM: what {@code unshare} does besides namespaces. */
    private static final int CLONE_SHARING = 0x0005_0F00;

    /** PER_LINUX32, UNAME26 and ADDR_NO_RANDOMIZE, which build tools, debuggers and sanitizers set. */
    private static final int HARMLESS_PERSONALITIES = 0x0006_0008;

    private static final int KCMP_VM = 1;
    static final int PRIO_PROCESS = 0;
    static final int IOPRIO_WHO_PROCESS = 1;
    private static final int PIDFD_SIGNAL_PROCESS_GROUP = 4;

    private static final int F_SETFL = 4;
    static final int F_SETOWN = 8;
    static final int F_SETOWN_EX = 15;
    private static final int F_SETLEASE = 1024;
    private static final int O_ASYNC = 0x2000;
    /** O_CREAT and O_TMPFILE's own bit. Without one of them, the mode is whatever was left in the register. */
    private static final int O_CREATING = 0x40_0040;

    private static final int SETUID_OR_SETGID = 06000;
    private static final int UNCHANGED_ID = -1;

    private static final int KEYBOARD_IOCTLS = 0x4B00;
    private static final int TIOCSTI = 0x5412;
    private static final int TIOCLINUX = 0x541C;
    private static final int TIOCSETD = 0x5423;
    private static final int FIOASYNC = 0x5452;
    private static final int CONSOLE_IOCTLS = 0x5600;
    private static final int FIOSETOWN = 0x8901;
    private static final int SIOCSPGRP = 0x8902;

    static final int AF_UNIX = 1;
    static final int AF_INET = 2;
    private static final int AF_INET6 = 10;
    private static final int AF_NETLINK = 16;
    private static final int NETLINK_ROUTE = 0;
    /** The bits that no type has among SOCK_STREAM, SOCK_DGRAM and SOCK_RAW. */
    private static final int RARE_SOCKET_TYPES = 0xC;

    private static final int IPPROTO_ICMP = 1;
    static final int IPPROTO_TCP = 6;
    private static final int IPPROTO_UDP = 17;
    private static final int IPPROTO_ICMPV6 = 58;
    private static final int TCP_ULP = 31;
    private static final int MSG_FASTOPEN = 0x2000_0000;

    private final FilterSpec spec;
    private final List<Rule> rules = new ArrayList<>();

    private Rules(FilterSpec spec) {
        this.spec = spec;
    }

    static List<Rule> of(FilterSpec spec) {
        Rules all = new Rules(spec);
        all.kernelSurface();
        all.namespaces();
        all.otherProcesses();
        all.groupSignals();
        all.signalDrivenIo();
        all.stalls();
        all.terminals();
        all.sockets();
        all.privilegedFiles();
        all.foreignIds();
        if (spec.showsMemory()) {
            all.rules.add(Rule.offer("sysinfo", arg(1).isNot(Protocol.PROTOCOL_MAGIC)));
        }
        if (spec.pinned()) {
            all.affinity();
        }
        if (spec.tcpGuarded()) {
            all.waysAroundPortRules();
        }
        if (spec.pids() == PidScope.SUPERVISED) {
            all.rules.addAll(SupervisedRules.denials(spec.tcpGuarded()));
            all.rules.addAll(SupervisedCalls.rules(spec));
        }
        return all.rules;
    }

    private void kernelSurface() {
        // The host's administration. Most need a capability too, which a kernel bug could supply.
        deny("acct reboot swapon swapoff syslog vhangup quotactl quotactl_fd iopl ioperm", EPERM);
        deny("init_module finit_module delete_module kexec_load kexec_file_load settimeofday clock_settime", EPERM);
        deny("name_to_handle_at open_by_handle_at fanotify_init fanotify_mark listns lsm_set_self_attr", EPERM);
        // No namespace separates the keyrings.
        deny("add_key request_key keyctl", EPERM);
        deny("bpf userfaultfd modify_ldt migrate_pages move_pages process_mrelease", EPERM);
        // A filter cannot see what these are asked to do. On ENOSYS, programs fall back to calls that it can.
        deny("clone3 io_uring_setup io_uring_enter io_uring_register", ENOSYS);
        // Programs already cope with kernels that lack these.
        deny("memfd_secret remap_file_pages uselib ustat sysfs _sysctl lookup_dcookie nfsservctl", ENOSYS);
        deny("create_module get_kernel_syms query_module getpmsg putpmsg afs_syscall tuxcall security", ENOSYS);
        deny("vserver epoll_ctl_old epoll_wait_old", ENOSYS);
        deny("personality", EPERM, arg(0).isNot(-1), arg(0).hasAnyOf(~HARMLESS_PERSONALITIES));
        if (!allows(SyscallGroup.DEBUG)) {
            deny("process_vm_readv process_vm_writev process_madvise", EPERM);
            if (!spec.initTraces()) {
                deny(MeterRules.TRACERS_CALLS, EPERM);
            }
            // The init, which has the same filter, asks which processes share an address space.
            deny("kcmp", EPERM, arg(2).isNot(KCMP_VM));
        }
        if (!allows(SyscallGroup.PERF)) {
            deny("perf_event_open", EPERM);
        }
    }

    private void namespaces() {
        if (allows(SyscallGroup.NAMESPACES)) {
            // The owner of a cgroup namespace can mount the sandbox's cgroup and rewrite its limits.
            deny("clone unshare", EPERM, arg(0).hasAnyOf(CLONE_NEWCGROUP));
            return;
        }
        deny("clone", EPERM, arg(0).hasAnyOf(CLONE_NEW_ANY));
        deny("unshare", EPERM, arg(0).hasAnyOf(~CLONE_SHARING));
        deny("setns chroot fchroot pivot_root sethostname setdomainname mount umount2 mount_setattr", EPERM);
        deny("open_tree open_tree_attr move_mount fsopen fsconfig fsmount fspick", EPERM);
    }

    /** For limits and priorities the kernel compares uids, and the command's is that of the init and of the caller. */
    private void otherProcesses() {
        deny("setpriority", EPERM, arg(0).isNot(PRIO_PROCESS));
        deny("ioprio_set", EPERM, arg(0).isNot(IOPRIO_WHO_PROCESS));
        if (spec.pids() == PidScope.SUPERVISED) {
            return;
        }
        Condition foreign = spec.pids() == PidScope.SANDBOX ? guardInit() : guardHost();
        deny("prlimit64", EPERM, foreign, arg(2).isNot(0));
        deny("prlimit64", EPERM, foreign, upperHalfOfArg(2).isNot(0));
    }

    /** Returns the condition under which a call's first argument is the init. */
    private Condition guardInit() {
        if (allows(SyscallGroup.NAMESPACES)) {
            // The init's scheduling is safe from processes that lack its capabilities. For that check, those of a
            // nested user namespace count.
            deny("setpriority ioprio_set", EPERM, arg(1).is(1));
            deny("sched_setaffinity sched_setattr sched_setparam sched_setscheduler", EPERM, arg(0).is(1));
        }
        return arg(0).is(1);
    }

    /** Returns the condition under which a call's first argument may be a process of the host. */
    private Condition guardHost() {
        if (!spec.signalsScoped()) {
            deny("kill", EPERM, arg(0).is(-1));
        }
        return arg(0).isNot(0);
    }

    /**
     * The mask is in memory, so the kernel never gets the command's own call: {@code affinity.h} makes it. Where it
     * cannot, the call succeeds with no effect, since OpenMP and MPI programs end at an error.
     */
    private void affinity() {
        String call = "sched_setaffinity";
        if (spec.pids() == PidScope.SUPERVISED) {
            rules.add(Rule.handOver(call));
        } else if (spec.pids() == PidScope.HOST || allows(SyscallGroup.NAMESPACES)) {
            // A pid could pass to a process of the host before the init has used it, or be one of a nested namespace.
            // An error also outranks the answer of any listener that a nested sandbox has.
            deny(call, 0);
        } else {
            rules.add(Rule.handOverOrPretend(call));
        }
    }

    /** A PID namespace hides the number of the caller's process group, but "my own group" needs no number. */
    private void groupSignals() {
        if (spec.sharedProcessGroup() && !spec.signalsScoped() && spec.pids() != PidScope.SUPERVISED) {
            deny("kill", EPERM, arg(0).is(0));
            deny("pidfd_send_signal", EPERM, arg(3).hasAnyOf(PIDFD_SIGNAL_PROCESS_GROUP));
        }
    }

    /**
     * O_ASYNC on a terminal makes its foreground process group the target of SIGIO, whoever asks. Some kernels exempt
     * that from Landlock's scope when the one who asks is in the group.
     */
    private void signalDrivenIo() {
        if (allows(SyscallGroup.SIGIO) || (spec.signalsScoped() && !spec.sharedProcessGroup())) {
            return;
        }
        deny("fcntl", EPERM, arg(1).is(F_SETFL), arg(2).hasAnyOf(O_ASYNC));
        deny("ioctl", EPERM, arg(1).is(FIOASYNC));
        if (spec.sharedProcessGroup() && !spec.signalsScoped()) {
            deny("fcntl", EPERM, arg(1).is(F_SETOWN), arg(2).hasAnyOf(Integer.MIN_VALUE));
            // These pass the owner in memory, where a filter cannot tell a group from a process.
            deny("fcntl", EPERM, arg(1).is(F_SETOWN_EX));
            deny("ioctl", EPERM, arg(1).is(FIOSETOWN));
            deny("ioctl", EPERM, arg(1).is(SIOCSPGRP));
        }
    }

    /** Each would keep others waiting for as long as the command likes. The errors are ones that programs expect. */
    private void stalls() {
        // These hold a pipe's lock while they wait for a socket or a terminal, and whoever touches the other end, the
        // init or the JVM, then sleeps beyond the reach of SIGKILL. With an offset, the kernel takes only a file.
        deny("sendfile", Errno.EINVAL, arg(2).is(0));
        deny("splice", Errno.EINVAL, arg(1).is(0), arg(3).is(0));
        // A lease delays every open of a file, and an ordinary caller's command owns those of the default root.
        deny("fcntl", Errno.EACCES, arg(1).is(F_SETLEASE));
    }

    private void terminals() {
        deny("ioctl", EPERM, arg(1).is(TIOCSTI));
        deny("ioctl", EPERM, arg(1).is(TIOCLINUX));
        deny("ioctl", EPERM, arg(1).is(TIOCSETD));
        // On a virtual console, whoever has it as controlling terminal can make a key type any text.
        deny("ioctl", EPERM, arg(1).atLeast(KEYBOARD_IOCTLS), arg(1).below(KEYBOARD_IOCTLS + 0x100));
        deny("ioctl", EPERM, arg(1).atLeast(CONSOLE_IOCTLS), arg(1).below(CONSOLE_IOCTLS + 0x100));
    }

    /**
     * The errors are those of a kernel built without the protocol. Asking for a rare one loads its module, vsock
     * ignores network namespaces, and Landlock's port rules do not see MPTCP, SCTP or SMC.
     */
    private void sockets() {
        String calls = "socket socketpair";
        Condition notUnix = arg(0).isNot(AF_UNIX);
        deny(calls, EAFNOSUPPORT, notUnix, arg(0).isNot(AF_INET), arg(0).isNot(AF_INET6), arg(0).isNot(AF_NETLINK));
        deny(calls, EPROTONOSUPPORT, arg(0).is(AF_NETLINK), arg(2).isNot(NETLINK_ROUTE));
        deny(calls, EPROTONOSUPPORT, notUnix, arg(1).hasAnyOf(RARE_SOCKET_TYPES));
        deny(
                calls,
                EPROTONOSUPPORT,
                arg(2).isNot(0),
                arg(2).isNot(IPPROTO_TCP),
                arg(2).isNot(IPPROTO_UDP),
                arg(2).isNot(IPPROTO_ICMP),
                arg(2).isNot(IPPROTO_ICMPV6));
    }

    /** What the command writes to a bind belongs to the caller. {@code mkdir} drops these bits itself. */
    private void privilegedFiles() {
        Condition second = arg(1).hasAnyOf(SETUID_OR_SETGID);
        Condition third = arg(2).hasAnyOf(SETUID_OR_SETGID);
        if (spec.fakeRoot()) {
            // The init takes the bits out. Without it as their tracer, the calls fail.
            rules.add(Rule.trace("chmod fchmod creat mknod", second));
            rules.add(Rule.trace("fchmodat fchmodat2 mknodat", third));
            rules.add(Rule.trace("open", arg(1).hasAnyOf(O_CREATING), third));
            rules.add(Rule.trace("openat", arg(2).hasAnyOf(O_CREATING), arg(3).hasAnyOf(SETUID_OR_SETGID)));
            // A listener's answer comes before the tracer's, and the mode of openat2 is in memory.
            deny("seccomp", EPERM, NEW_LISTENER);
            deny("openat2", ENOSYS);
            return;
        }
        if (allows(SyscallGroup.NAMESPACES)) {
            // The init could not follow a path in a nested root, and a nested sandbox may need the only listener.
            deny("chmod fchmod", EPERM, second);
            deny("fchmodat fchmodat2", EPERM, third);
        } else {
            // deputy.c lets these through for folders. Once the init is gone, another listener could answer for it.
            rules.add(Rule.handOver("chmod fchmod", second));
            rules.add(Rule.handOver("fchmodat fchmodat2", third));
            deny("seccomp", EPERM, NEW_LISTENER);
        }
        deny("creat mknod", EPERM, second);
        deny("mknodat", EPERM, third);
        deny("open", EPERM, arg(1).hasAnyOf(O_CREATING), arg(2).hasAnyOf(SETUID_OR_SETGID));
        deny("openat", EPERM, arg(2).hasAnyOf(O_CREATING), arg(3).hasAnyOf(SETUID_OR_SETGID));
        if (spec.writesToHost()) {
            // Its mode is in memory. Some programs have no fallback, so it stays where no file can outlast the sandbox.
            deny("openat2", ENOSYS);
        }
        if (spec.rootCaller() && allows(SyscallGroup.NAMESPACES)) {
            // The root of a nested namespace can set file capabilities, and the id map would make them the host's.
            deny("setxattr lsetxattr fsetxattr setxattrat", EOPNOTSUPP);
        }
    }

    /**
     * The kernel refuses an id that the user namespace lacks with EINVAL. Programs expect an ordinary user's EPERM, and
     * many go on after it. A nested namespace has ids of its own.
     */
    private void foreignIds() {
        if (allows(SyscallGroup.NAMESPACES) || spec.fakeRoot()) {
            return;
        }
        int uid = spec.user().uid();
        int gid = spec.user().gid();
        // From the last argument to the first, so that the calls share the ends of their code.
        denyForeignId("fchownat", 3, gid);
        denyForeignId("fchownat setresuid", 2, uid);
        denyForeignId("chown lchown fchown setresgid", 2, gid);
        denyForeignId("chown lchown fchown setresuid setreuid", 1, uid);
        denyForeignId("setresgid setregid", 1, gid);
        denyForeignId("setresuid setreuid setuid", 0, uid);
        denyForeignId("setresgid setregid setgid", 0, gid);
    }

    private void denyForeignId(String calls, int argument, int own) {
        deny(calls, EPERM, arg(argument).isNot(own), arg(argument).isNot(UNCHANGED_ID));
    }

    /** Landlock checks {@code connect} on TCP sockets. Fast open connects without it, and a ULP can turn TCP to SMC. */
    private void waysAroundPortRules() {
        deny("sendto sendmmsg", EOPNOTSUPP, arg(3).hasAnyOf(MSG_FASTOPEN));
        deny("sendmsg", EOPNOTSUPP, arg(2).hasAnyOf(MSG_FASTOPEN));
        deny("setsockopt", EOPNOTSUPP, arg(1).is(IPPROTO_TCP), arg(2).is(TCP_ULP));
    }

    private boolean allows(SyscallGroup group) {
        return spec.allowed().contains(group);
    }

    private void deny(String calls, int errno, Condition... conditions) {
        rules.add(Rule.deny(calls, errno, conditions));
    }
}
