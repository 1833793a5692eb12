/*
 * The part of Linux's interface that cage uses. There is no C library: sys(name, ...) makes a system call and returns
 * its result, or -errno. All signals are blocked, so no call fails with EINTR, except those in alarm.c.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__x86_64__)
#include "sys/x86_64.h"
#elif defined(__aarch64__)
#include "sys/aarch64.h"
#else
#error "cage runs on x86-64 and aarch64"
#endif

#define SIX_ARGUMENTS(a, b, c, d, e, f, ...) (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f)
#define sys(name, ...) system_call(SYS_##name, SIX_ARGUMENTS(__VA_ARGS__, 0, 0, 0, 0, 0, 0))

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

/* clang-format off */
enum { SYS_pidfd_send_signal = 424, SYS_open_tree = 428, SYS_move_mount = 429, SYS_fsopen = 430, SYS_fsconfig = 431,
       SYS_fsmount = 432, SYS_pidfd_open = 434, SYS_close_range = 436, SYS_openat2 = 437, SYS_pidfd_getfd = 438,
       SYS_faccessat2 = 439, SYS_mount_setattr = 442, SYS_landlock_create_ruleset = 444, SYS_landlock_add_rule = 445,
       SYS_landlock_restrict_self = 446, SYS_fchmodat2 = 452, SYS_setxattrat = 463 };

enum { EPERM = 1, ENOENT = 2, ESRCH = 3, EINTR = 4, ENXIO = 6, ENOEXEC = 8, EBADF = 9, ECHILD = 10, EAGAIN = 11,
       ENOMEM = 12, EACCES = 13, EBUSY = 16, EEXIST = 17, ENOTDIR = 20, EISDIR = 21, EINVAL = 22, EMFILE = 24,
       EFBIG = 27, EROFS = 30, EPIPE = 32, ENAMETOOLONG = 36, ELOOP = 40, EPROTO = 71, EOPNOTSUPP = 95, ENOBUFS = 105 };
enum { EIO = 5, EFAULT = 14, ENOSPC = 28, ENOSYS = 38, ENOTEMPTY = 39, ENOTSOCK = 88, EISCONN = 106,
       EAFNOSUPPORT = 97, EADDRINUSE = 98, ENETUNREACH = 101, ECONNREFUSED = 111, EXDEV = 18, EDQUOT = 122 };
enum { ERESTARTSYS = 512, ERESTARTNOINTR = 513, ERESTARTNOHAND = 514 }; /* only a tracer sees these */

/* Files */
enum { PATH_MAX = 4096, SPLICE_F_NONBLOCK = 2, PIPEFS_MAGIC = 0x50495045, TMPFS_MAGIC = 0x01021994 };
enum { O_RDONLY = 0, O_WRONLY = 1, O_RDWR = 2, O_ACCMODE = 3, O_CREAT = 0100, O_EXCL = 0200, O_NOCTTY = 0400,
       O_APPEND = 02000, O_NONBLOCK = 04000, O_NOATIME = 01000000, O_CLOEXEC = 02000000, O_PATH = 010000000 };
enum { AT_FDCWD = -100, AT_SYMLINK_NOFOLLOW = 0x100, AT_REMOVEDIR = 0x200, AT_EACCESS = 0x200, AT_EMPTY_PATH = 0x1000,
       AT_SYMLINK_FOLLOW = 0x400, AT_STATX_DONT_SYNC = 0x4000, AT_RECURSIVE = 0x8000 };
enum { X_OK = 1, W_OK = 2, R_OK = 4, SEEK_SET = 0, SEEK_CUR = 1, LOCK_SH = 1, LOCK_EX = 2, LOCK_NB = 4, LOCK_UN = 8 };
enum { F_GETFL = 3, F_SETFL = 4, F_OFD_SETLK = 37, F_DUPFD_CLOEXEC = 1030, F_SETPIPE_SZ = 1031, F_ADD_SEALS = 1033 };
enum { CLOSE_RANGE_UNSHARE = 2, MFD_CLOEXEC = 1, MFD_ALLOW_SEALING = 2, MFD_EXEC = 0x10, ALL_SEALS = 0xf };
enum { S_IFMT = 0170000, S_IFIFO = 0010000, S_IFCHR = 0020000, S_IFDIR = 0040000, S_IFBLK = 0060000, S_IFREG = 0100000,
       S_IFLNK = 0120000, S_IFSOCK = 0140000, STATX_BASIC_STATS = 0x7ff, STATX_MNT_ID = 0x1000, ST_RDONLY = 1 };
enum { RENAME_NOREPLACE = 1, RENAME_EXCHANGE = 2, UTIME_OMIT = 0x3ffffffe, XATTR_LIST_MAX = 65536, XATTR_SIZE_MAX = 65536 };
enum { RESOLVE_NO_MAGICLINKS = 2, RESOLVE_NO_SYMLINKS = 4, RESOLVE_IN_ROOT = 0x10 };
struct statx { uint32_t mask, block_size; uint64_t attributes; uint32_t links, uid, gid; uint16_t mode, spare;
               uint64_t inode, size, blocks, attributes_mask, times[8]; uint32_t rdev_major, rdev_minor;
               uint64_t device, mount, rest[13]; };
struct statfs { uint64_t type, block_size, blocks, blocks_free, blocks_available, files, files_free, id, name_length,
                fragment_size, flags, spare[4]; };
struct open_how { uint64_t flags, mode, resolve; };
struct dirent { uint64_t inode, offset; uint16_t length; uint8_t type; char name[]; };
enum { DT_UNKNOWN = 0, DT_DIR = 4, DT_REG = 8, DT_LNK = 10 };
enum { F_WRLCK = 1, F_UNLCK = 2, S_ISVTX = 01000, S_ISUID = 04000 };
enum { IN_MOVED_FROM = 0x40, IN_MOVE_SELF = 0x800, IN_MASK_ADD = 0x20000000 };
struct inotify_event { int32_t wd; uint32_t mask, cookie, len; };
struct flock { int16_t type, whence; int64_t start, length; int32_t pid; };

/* Mounts */
enum { OPEN_TREE_CLONE = 1, MOVE_MOUNT_BETWEEN_FDS = 0x44, FSOPEN_CLOEXEC = 1, FSMOUNT_CLOEXEC = 1, MNT_DETACH = 2,
       FSCONFIG_SET_FLAG = 0, FSCONFIG_SET_STRING = 1, FSCONFIG_CMD_CREATE = 6 };
enum { MS_BIND = 0x1000, MS_REC = 0x4000, MS_PRIVATE = 1 << 18 };
enum { MOUNT_ATTR_RDONLY = 1, MOUNT_ATTR_NOSUID = 2, MOUNT_ATTR_NODEV = 4, MOUNT_ATTR_NOEXEC = 8,
       MOUNT_ATTR_IDMAP = 0x100000, MOUNT_ATTR_NOSYMFOLLOW = 0x200000 };
struct mount_attr { uint64_t set, clear, propagation, user_namespace; };

/* Processes */
enum { CLONE_VM = 0x100, CLONE_FILES = 0x400, CLONE_PIDFD = 0x1000, CLONE_VFORK = 0x4000, CLONE_PARENT = 0x8000,
       CLONE_NEWNS = 0x20000, CLONE_NEWCGROUP = 0x2000000, CLONE_NEWUTS = 0x4000000, CLONE_NEWIPC = 0x8000000,
       CLONE_NEWUSER = 0x10000000, CLONE_NEWPID = 0x20000000, CLONE_NEWNET = 0x40000000 };
enum { SIGKILL = 9, SIGALRM = 14, SIGTERM = 15, SIGCHLD = 17, SIGCONT = 18, SIGSTOP = 19, SIGTSTP = 20, SIGTTIN = 21,
       SIGTTOU = 22, SIGXFSZ = 25, LAST_SIGNAL = 64 };
enum { SIGHUP = 1, SIGINT = 2, SIGQUIT = 3 };
enum { SIG_SETMASK = 2, SI_USER = 0, SI_KERNEL = 0x80, SI_QUEUE = -1, SI_TIMER = -2, SA_RESTORER = 0x4000000,
       ITIMER_REAL = 0, TIMER_ABSTIME = 1, FUTEX_WAIT = 0, FUTEX_WAKE = 1 };
enum { WNOHANG = 1, WALL = 0x40000000, RUSAGE_CHILDREN = -1, RLIMIT_FSIZE = 1, RLIMIT_NPROC = 6,
       RLIMIT_NOFILE = 7, RLIMIT_LOCKS = 10, KCMP_VM = 1, TICKS_PER_SECOND = 100 };
enum { PR_SET_PDEATHSIG = 1, PR_SET_DUMPABLE = 4, PR_SET_NAME = 15, PR_CAPBSET_DROP = 24, PR_SET_SECUREBITS = 28,
       PR_SET_CHILD_SUBREAPER = 36, PR_SET_NO_NEW_PRIVS = 38, PR_SET_THP_DISABLE = 41, PR_CAP_AMBIENT = 47,
       PR_CAP_AMBIENT_CLEAR_ALL = 4 };
enum { PROT_READ_WRITE = 3, MAP_PRIVATE = 2, MAP_ANONYMOUS = 0x20, MADV_DONTNEED = 4, CLOCK_REALTIME = 0,
       CLOCK_MONOTONIC = 1, CLOCK_THREAD_CPUTIME_ID = 3 };
struct timespec { int64_t seconds, nanos; };
struct timeval { int64_t seconds, micros; };
struct itimerval { struct timeval interval, value; };
struct itimerspec { struct timespec interval, value; };
struct sigevent { uint64_t value; int32_t number, notify, rest[12]; };
struct sigaction { void (*handler)(int); uint64_t flags; void (*restorer)(void); uint64_t mask; };
struct rusage { struct timeval user, system; int64_t max_rss_kib, unused[3], minor_faults, rest[9]; };
struct new_utsname { char system[65], node[65], release[65], version[65], machine[65], domain[65]; };
struct signalfd_info { uint32_t number; int32_t error, code; uint32_t pid, rest[28]; };

/* Tracing */
enum { P_ALL = 0, P_PID = 1, WSTOPPED = 2, WEXITED = 4, WNOWAIT = 0x1000000, CLD_TRAPPED = 4, SIGTRAP = 5,
       PIDFD_THREAD = 0200 };
enum { PTRACE_TRACEME = 0, PTRACE_PEEKDATA = 2, PTRACE_POKEDATA = 5, PTRACE_CONT = 7, PTRACE_SYSCALL = 24,
       PTRACE_GETEVENTMSG = 0x4201, PTRACE_GETREGSET = 0x4204, PTRACE_SETREGSET = 0x4205, PTRACE_SEIZE = 0x4206,
       PTRACE_INTERRUPT = 0x4207, PTRACE_LISTEN = 0x4208, PTRACE_GETSIGMASK = 0x420a, PTRACE_SETSIGMASK = 0x420b,
       PTRACE_GET_SYSCALL_INFO = 0x420e };
enum { PTRACE_O_TRACESYSGOOD = 1, PTRACE_O_TRACEFORK = 2, PTRACE_O_TRACEVFORK = 4, PTRACE_O_TRACECLONE = 8,
       PTRACE_O_TRACEEXEC = 0x10, PTRACE_O_TRACEEXIT = 0x40, PTRACE_O_TRACESECCOMP = 0x80, PTRACE_O_EXITKILL = 1 << 20 };
enum { PTRACE_EVENT_FORK = 1, PTRACE_EVENT_CLONE = 3, PTRACE_EVENT_EXEC = 4, PTRACE_EVENT_EXIT = 6,
       PTRACE_EVENT_SECCOMP = 7, PTRACE_EVENT_STOP = 128 };
enum { CALL_STOP = 0x85, CALL_ENTRY = 1, CALL_EXIT = 2 };
struct child_info { int32_t number, error, code, padding, pid, uid, status, rest[25]; };
struct call_info { uint8_t kind; uint64_t address, stack; int64_t number_or_result; uint64_t arguments[6], tail; };

/* Memory that is in no process */
enum { SHM_INFO = 14, MSG_INFO = 12, SEM_INFO = 19, MAP_SHARED = 1, MAP_LOCKED = 0x2000, MAP_POPULATE = 0x8000 };
struct shm_info { int32_t used_ids; uint64_t total, resident, swapped, rest[2]; };
struct msginfo { int32_t queues, messages, limits[4], bytes; uint16_t segments; };
struct seminfo { int32_t limits[7], sets, largest_value, semaphores; };
struct sysinfo { uint64_t head[4], total, free, shared, buffers, swap, free_swap, rest[3]; uint32_t unit; };
enum { AF_INET6 = 10, AF_NETLINK = 16, IPPROTO_TCP = 6, IPPROTO_UDP = 17, SO_SNDBUF = 7, NETLINK_SOCK_DIAG = 4 };
enum { SOCK_DIAG_BY_FAMILY = 20, NLM_F_REQUEST = 1, NLM_F_DUMP = 0x300, INET_DIAG_SKMEMINFO = 7 };
enum { UDIAG_SHOW_PEER = 4, UDIAG_SHOW_RQLEN = 0x10, UDIAG_SHOW_MEMINFO = 0x20, UNIX_DIAG_PEER = 2, UNIX_DIAG_RQLEN = 4,
       UNIX_DIAG_MEMINFO = 5 };
enum { SK_MEMINFO_RMEM_ALLOC = 0, SK_MEMINFO_WMEM_ALLOC = 2, SK_MEMINFO_WMEM_QUEUED = 5 };
struct nlmsghdr { uint32_t length; uint16_t type, flags; uint32_t sequence, port; };
struct nlattr { uint16_t length, type; };
struct unix_diag_req { uint8_t family, protocol; uint32_t states, inode, show, cookie[2]; };
struct unix_diag_msg { uint8_t family, type, state; uint32_t inode, cookie[2]; };
struct inet_diag_req { uint8_t family, protocol, extensions; uint32_t states, id[12]; };
struct inet_diag_msg { uint32_t head[17], inode; };

/* Confinement */
enum { CAPABILITY_VERSION = 0x20080522, SECCOMP_SET_MODE_FILTER = 1, SECCOMP_FILTER_FLAG_SPEC_ALLOW = 4,
       SECCOMP_FILTER_FLAG_NEW_LISTENER = 8, SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV = 32, SECCOMP_RET_ALLOW = 0x7fff0000,
       SECCOMP_RET_USER_NOTIF = 0x7fc00000, SECCOMP_USER_NOTIF_FLAG_CONTINUE = 1 };
enum { SECCOMP_IOCTL_NOTIF_RECV = 0xc0502100, SECCOMP_IOCTL_NOTIF_SEND = 0xc0182101,
       SECCOMP_IOCTL_NOTIF_ID_VALID = 0x40082102, SECCOMP_IOCTL_NOTIF_ADDFD = 0x40182103,
       SECCOMP_IOCTL_NOTIF_SET_FLAGS = 0x40082104, SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP = 1 };
enum { BPF_LOAD_WORD = 0x20, BPF_LOAD_BYTE = 0x30, BPF_AND_VALUE = 0x54, BPF_IF_EQUAL = 0x15, BPF_RETURN = 6 };
enum { CAP_DAC_OVERRIDE = 1, SECCOMP_RET_ERRNO = 0x50000, SECCOMP_RET_ACTION_FULL = 0xffff0000 };
enum { SECBIT_NOROOT = 1, SECBIT_NO_SETUID_FIXUP = 4, SECBIT_NO_CAP_AMBIENT_RAISE = 64 }; /* each lock is the next bit */
enum { LANDLOCK_GET_VERSION = 1, LANDLOCK_RULE_NET_PORT = 2, LANDLOCK_BIND_TCP = 1, LANDLOCK_CONNECT_TCP = 2,
       LANDLOCK_SCOPE_ABSTRACT_SOCKETS = 1, LANDLOCK_SCOPE_SIGNALS = 2 };
struct capability_header { uint32_t version; int32_t pid; };
struct capability_data { uint32_t effective, permitted, inheritable; };
struct sock_filter { uint16_t code; uint8_t if_true, if_false; uint32_t value; };
struct seccomp_data { int32_t number; uint32_t architecture; uint64_t address, arguments[6]; };
struct seccomp_notif { uint64_t id; uint32_t pid, flags; struct seccomp_data call; };
struct seccomp_notif_resp { uint64_t id; int64_t value; int32_t error; uint32_t flags; };
struct seccomp_notif_addfd { uint64_t id; uint32_t flags, source, target, new_flags; };
struct sock_fprog { uint16_t length; const void *instructions; };
struct landlock_ruleset { uint64_t files, network, scopes; };
struct landlock_port { uint64_t access, port; };

/* Sockets and polling */
enum { AF_UNIX = 1, AF_INET = 2, SOCK_STREAM = 1, SOCK_DGRAM = 2, SOL_SOCKET = 1, SCM_RIGHTS = 1, SO_PEERCRED = 17,
       SHUT_RDWR = 2, SOCK_RAW = 3, SO_LINGER = 13, SO_ATTACH_FILTER = 26 };
enum { SIOCSIFFLAGS = 0x8914, SIOCSIFADDR = 0x8916, SIOCSIFNETMASK = 0x891c, IFF_UP = 1 };
enum { SO_TYPE = 3, MSG_PEEK = 2, MSG_CTRUNC = 8, MSG_DONTWAIT = 0x40, MSG_WAITALL = 0x100, MSG_NOSIGNAL = 0x4000,
       MSG_CMSG_CLOEXEC = 0x40000000 };
enum { POLLIN = 1, POLLOUT = 4, POLLERR = 8, POLLHUP = 0x10 };
struct sockaddr_un { uint16_t family; char path[108]; };
struct sockaddr_in { uint16_t family, port; uint32_t address; char zero[8]; };
struct ucred { int32_t pid; uint32_t uid, gid; };
struct iovec { void *base; size_t length; };
struct msghdr { void *name; uint32_t name_length; struct iovec *parts; size_t part_count; void *control;
                size_t control_length; int flags; };
struct cmsghdr { size_t length; int level, type; };
struct ifreq { char name[16]; int16_t flags; char rest[22]; };
struct pollfd { int fd; short events, revents; };

/* Terminals */
enum { TCGETS = 0x5401, TCSETS = 0x5402, TIOCSCTTY = 0x540e, TIOCGPGRP = 0x540f, TIOCSPGRP = 0x5410,
       TIOCGWINSZ = 0x5413, TIOCSWINSZ = 0x5414, FIONREAD = 0x541b, TIOCGSID = 0x5429, TIOCSPTLCK = 0x40045431,
       TIOCGPTN = 0x80045430, TIOCGPTPEER = 0x5441 };
enum { VEOF = 4, VTIME = 5, VMIN = 6, PTMX_MAJOR = 5, PTMX_MINOR = 2 };
struct termios { uint32_t input, output, control, local; uint8_t discipline, keys[19]; };
struct winsize { uint16_t rows, columns, width, height; };
/* clang-format on */

static inline _Noreturn void exit_now(int status)
{
    sys(exit_group, status);
    __builtin_trap();
}

/* Closes a descriptor if there is one, and marks it as gone. */
static inline void release(int *fd)
{
    if (*fd >= 0)
        sys(close, *fd);
    *fd = -1;
}

static inline void set_blocked_signals(uint64_t blocked)
{
    sys(rt_sigprocmask, SIG_SETMASK, &blocked, NULL, sizeof blocked);
}
