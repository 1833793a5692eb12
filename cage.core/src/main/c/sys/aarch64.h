/* What differs on aarch64. */
#pragma once

#include <stdbool.h>

enum {
    SYS_setxattr = 5,
    SYS_lsetxattr = 6,
    SYS_fsetxattr = 7,
    SYS_fgetxattr = 10,
    SYS_flistxattr = 13,
    SYS_fremovexattr = 16,
    SYS_dup3 = 24,
    SYS_fcntl = 25,
    SYS_inotify_init1 = 26,
    SYS_inotify_add_watch = 27,
    SYS_ioctl = 29,
    SYS_flock = 32,
    SYS_mknodat = 33,
    SYS_mkdirat = 34,
    SYS_unlinkat = 35,
    SYS_symlinkat = 36,
    SYS_linkat = 37,
    SYS_renameat = 38,
    SYS_umount2 = 39,
    SYS_mount = 40,
    SYS_pivot_root = 41,
    SYS_statfs = 43,
    SYS_fstatfs = 44,
    SYS_truncate = 45,
    SYS_ftruncate = 46,
    SYS_faccessat = 48,
    SYS_chdir = 49,
    SYS_fchdir = 50,
    SYS_fchmod = 52,
    SYS_fchmodat = 53,
    SYS_fchownat = 54,
    SYS_fchown = 55,
    SYS_openat = 56,
    SYS_close = 57,
    SYS_pipe2 = 59,
    SYS_getdents64 = 61,
    SYS_lseek = 62,
    SYS_read = 63,
    SYS_write = 64,
    SYS_pread64 = 67,
    SYS_pwrite64 = 68,
    SYS_sendfile = 71,
    SYS_ppoll = 73,
    SYS_signalfd4 = 74,
    SYS_tee = 77,
    SYS_readlinkat = 78,
    SYS_newfstatat = 79,
    SYS_utimensat = 88,
    SYS_capget = 90,
    SYS_capset = 91,
    SYS_exit_group = 94,
    SYS_waitid = 95,
    SYS_unshare = 97,
    SYS_futex = 98,
    SYS_setitimer = 103,
    SYS_timer_create = 107,
    SYS_timer_settime = 110,
    SYS_timer_delete = 111,
    SYS_clock_gettime = 113,
    SYS_ptrace = 117,
    SYS_sched_setparam = 118,
    SYS_sched_setscheduler = 119,
    SYS_sched_setaffinity = 122,
    SYS_sched_getaffinity = 123,
    SYS_kill = 129,
    SYS_tkill = 130,
    SYS_tgkill = 131,
    SYS_rt_sigaction = 134,
    SYS_rt_sigprocmask = 135,
    SYS_rt_sigqueueinfo = 138,
    SYS_setresuid = 147,
    SYS_setresgid = 149,
    SYS_setfsuid = 151,
    SYS_setfsgid = 152,
    SYS_getpgid = 155,
    SYS_getsid = 156,
    SYS_setsid = 157,
    SYS_setgroups = 159,
    SYS_uname = 160,
    SYS_sethostname = 161,
    SYS_setdomainname = 162,
    SYS_getrusage = 165,
    SYS_umask = 166,
    SYS_prctl = 167,
    SYS_getcpu = 168,
    SYS_getpid = 172,
    SYS_getppid = 173,
    SYS_getegid = 177,
    SYS_sysinfo = 179,
    SYS_msgctl = 187,
    SYS_semctl = 191,
    SYS_shmctl = 195,
    SYS_socket = 198,
    SYS_socketpair = 199,
    SYS_bind = 200,
    SYS_listen = 201,
    SYS_connect = 203,
    SYS_getsockname = 204,
    SYS_sendto = 206,
    SYS_recvfrom = 207,
    SYS_setsockopt = 208,
    SYS_getsockopt = 209,
    SYS_shutdown = 210,
    SYS_sendmsg = 211,
    SYS_recvmsg = 212,
    SYS_munmap = 215,
    SYS_clone = 220,
    SYS_execve = 221,
    SYS_mmap = 222,
    SYS_madvise = 233,
    SYS_rt_tgsigqueueinfo = 240,
    SYS_accept4 = 242,
    SYS_wait4 = 260,
    SYS_prlimit64 = 261,
    SYS_setns = 268,
    SYS_kcmp = 272,
    SYS_sched_setattr = 274,
    SYS_renameat2 = 276,
    SYS_seccomp = 277,
    SYS_getrandom = 278,
    SYS_memfd_create = 279,
    SYS_execveat = 281,
    SYS_statx = 291,
};

enum {
    O_DIRECTORY = 040000,
    O_NOFOLLOW = 0100000,
    STAT_BYTES = 128
};

/* Calls start() with the stack as the kernel left it. */
#define ENTRY_POINT "mov x29, #0\n mov x30, #0\n mov x0, sp\n bl start\n"

/* Calls rt_sigreturn. */
#define SIGNAL_RETURN "mov x8, #139\n svc #0\n"

static inline bool is_fork(long number)
{
    return number == SYS_clone;
}

static inline bool is_rename(long number)
{
    return number == SYS_renameat || number == SYS_renameat2;
}

static inline long system_call(long number, long a, long b, long c, long d, long e, long f)
{
    register long x8 __asm__("x8") = number;
    register long x0 __asm__("x0") = a;
    register long x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c;
    register long x3 __asm__("x3") = d;
    register long x4 __asm__("x4") = e;
    register long x5 __asm__("x5") = f;
    __asm__ volatile("svc #0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5) : "memory");
    return x0;
}

/* Clones a process that calls run(argument) on its own stack and must not return from it. */
static inline long clone_running(long flags, void *stack_top, int *pidfd, void (*run)(void *), void *argument)
{
    register long x8 __asm__("x8") = SYS_clone;
    register long x0 __asm__("x0") = flags;
    register void *x1 __asm__("x1") = stack_top;
    register int *x2 __asm__("x2") = pidfd;
    __asm__ volatile("svc #0\n cbnz x0, 1f\n mov x0, %[argument]\n blr %[run]\n brk #0\n 1:"
                     : "+&r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), [run] "r"(run), [argument] "r"(argument)
                     : "memory");
    return x0;
}
