package cage.core.seccomp.impl;

import static cage.core.seccomp.impl.Condition.arg;
import static cage.core.spi.Errno.EACCES;
import static cage.core.spi.Errno.EAFNOSUPPORT;
import static cage.core.spi.Errno.EINVAL;
import static cage.core.spi.Errno.ENOSYS;
import static cage.core.spi.Errno.ENOTTY;
import static cage.core.spi.Errno.EOPNOTSUPP;
import static cage.core.spi.Errno.EPERM;
import static cage.core.spi.Errno.EPROTONOSUPPORT;

import java.util.ArrayList;
import java.util.List;

/**
 * What is denied as well where there are no namespaces: all that reaches beyond the sandbox and that neither Landlock nor
 * the init can judge. The errors are ones that programs expect.
 */
final class SupervisedRules {
    private static final int O_WRONLY = 1;
    private static final int O_RDWR = 2;
    private static final int O_TRUNC = 0x200;

    /** The second byte of a terminal's ioctls, and of FIONREAD, FIONBIO and FIOCLEX. */
    private static final int TERMINAL_IOCTLS = 'T' << Byte.SIZE;

    private static final int F_NOTIFY = 1026;
    /** F_GET_SEALS. Those after it set a file's hints and delegations. */
    private static final int LAST_HARMLESS_FCNTL = 1034;

    /** The bit that SOCK_DGRAM and SOCK_RAW have, and SOCK_STREAM and SOCK_SEQPACKET lack. */
    private static final int SOCKETS_WITHOUT_CONNECTION = 2;

    private static final int IPPROTO_IP = 0;
    private static final int IP_TOS = 1;
    private static final int SOL_SOCKET = 1;
    private static final int SO_ATTACH_FILTER = 26;
    private static final int SO_ATTACH_BPF = 50;
    private static final int TCP_MD5SIG = 14;
    private static final int TCP_MD5SIG_EXT = 32;
    private static final int TCP_TX_DELAY = 37;
    private static final int SO_BINDTODEVICE = 25;
    private static final int SO_BINDTOIFINDEX = 62;

    private static final int PR_SET_DUMPABLE = 4;

    private final List<Rule> rules = new ArrayList<>();

    private SupervisedRules() {}

    static List<Rule> denials(boolean tcp) {
        SupervisedRules all = new SupervisedRules();
        all.files();
        all.descriptors();
        if (tcp) {
            all.allButTcp();
        }
        all.sockets(tcp);
        all.processes();
        return all.rules;
    }

    private void files() {
        deny("setxattr lsetxattr fsetxattr setxattrat removexattr lremovexattr fremovexattr removexattrat", EOPNOTSUPP);
        deny("getxattr lgetxattr fgetxattr getxattrat listxattr llistxattr flistxattr listxattrat", EOPNOTSUPP);
        // Landlock sees none of these. A watch tells the names of the files in any folder.
        deny("file_getattr file_setattr statmount listmount inotify_init inotify_init1 inotify_add_watch", ENOSYS);
        denyOpening("open", 1);
        denyOpening("openat", 2);
    }

    /** Landlock takes the first for a read, and asks for no right at all for the second. */
    private void denyOpening(String call, int flags) {
        deny(call, EACCES, arg(flags).hasAnyOf(O_TRUNC), arg(flags).hasNoneOf(O_WRONLY | O_RDWR));
        deny(call, EACCES, arg(flags).hasAnyOf(O_WRONLY), arg(flags).hasAnyOf(O_RDWR));
    }

    /** A file's owner can change it through a descriptor that only reads, and any socket lists the host's addresses. */
    private void descriptors() {
        deny("ioctl", ENOTTY, arg(1).hasAnyOf(0xFF00 & ~TERMINAL_IOCTLS));
        for (int bits = TERMINAL_IOCTLS; bits != 0; bits &= bits - 1) {
            deny("ioctl", ENOTTY, arg(1).hasNoneOf(Integer.lowestOneBit(bits)));
        }
        deny("fcntl", EINVAL, arg(1).atLeast(LAST_HARMLESS_FCNTL + 1));
        deny("fcntl", EINVAL, arg(1).is(F_NOTIFY));
        // The owner gets signals.
        deny("fcntl", EPERM, arg(1).is(Rules.F_SETOWN));
        deny("fcntl", EPERM, arg(1).is(Rules.F_SETOWN_EX));
    }

    /** The init makes a TCP socket, connected. IP's options could still give it a route or join a multicast group. */
    private void allButTcp() {
        deny("socket", EAFNOSUPPORT, arg(0).isNot(Rules.AF_UNIX), arg(0).isNot(Rules.AF_INET));
        deny("socket", EPROTONOSUPPORT, arg(2).isNot(0), arg(2).isNot(Rules.IPPROTO_TCP));
        deny("setsockopt", EPERM, arg(1).is(IPPROTO_IP), arg(2).isNot(IP_TOS));
        // With any of these a socket could ignore its reset, and keep its port. The later options of TCP sign packets
        // too.
        for (int option : List.of(SO_ATTACH_FILTER, SO_ATTACH_BPF)) {
            deny("setsockopt", EPERM, arg(1).is(SOL_SOCKET), arg(2).is(option));
        }
        for (int option : List.of(TCP_MD5SIG, TCP_MD5SIG_EXT)) {
            deny("setsockopt", EPERM, arg(1).is(Rules.IPPROTO_TCP), arg(2).is(option));
        }
        deny("setsockopt", EPERM, arg(1).is(Rules.IPPROTO_TCP), arg(2).atLeast(TCP_TX_DELAY + 1));
    }

    /** The network is the host's, and a datagram can be sent to any socket, with its address in memory. */
    private void sockets(boolean tcp) {
        deny(tcp ? "socketpair" : "socket socketpair", EAFNOSUPPORT, arg(0).isNot(Rules.AF_UNIX));
        deny("socket socketpair", EPROTONOSUPPORT, arg(1).hasAnyOf(SOCKETS_WITHOUT_CONNECTION));
        // They would tell the names of the host's interfaces.
        deny("setsockopt", EPERM, arg(1).is(SOL_SOCKET), arg(2).is(SO_BINDTODEVICE));
        deny("setsockopt", EPERM, arg(1).is(SOL_SOCKET), arg(2).is(SO_BINDTOIFINDEX));
    }

    private void processes() {
        deny("shmget shmat shmctl shmdt semget semop semtimedop semctl msgget msgsnd msgrcv msgctl", ENOSYS);
        deny("mq_open mq_unlink mq_timedsend mq_timedreceive mq_notify mq_getsetattr", ENOSYS);
        // Another thread could replace the descriptor after the init had looked at it.
        deny("pidfd_open pidfd_send_signal", ENOSYS);
        deny("kcmp", EPERM);
        deny("getpriority", EPERM, arg(0).isNot(Rules.PRIO_PROCESS));
        deny("ioprio_get", EPERM, arg(0).isNot(Rules.IOPRIO_WHO_PROCESS));
        deny("clone", EPERM, arg(0).hasAnyOf(MeterRules.CLONE_UNTRACED));
        // It would hide the process's paths from the init. Landlock keeps tracers out anyway, so it succeeds unmade.
        deny("prctl", 0, arg(0).is(PR_SET_DUMPABLE), arg(1).is(0));
    }

    private void deny(String calls, int errno, Condition... conditions) {
        rules.add(Rule.deny(calls, errno, conditions));
    }
}
