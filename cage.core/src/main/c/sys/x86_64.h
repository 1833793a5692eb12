/* What differs on x86-64. */
#pragma once

#include <stdbool.h>

enum {
    SYS_read = 0,
    SYS_write = 1,
    SYS_open = 2,
    SYS_close = 3,
    SYS_lseek = 8,
    SYS_mmap = 9,
    SYS_munmap = 11,
    SYS_rt_sigaction = 13,
    SYS_rt_sigprocmask = 14,
    SYS_ioctl = 16,
    SYS_pread64 = 17,
    SYS_pwrite64 = 18,
    SYS_access = 21,
    SYS_madvise = 28,
    SYS_shmctl = 31,
    SYS_setitimer = 38,
    SYS_getpid = 39,
    SYS_sendfile = 40,
    SYS_socket = 41,
    SYS_connect = 42,
    SYS_sendto = 44,
    SYS_recvfrom = 45,
    SYS_sendmsg = 46,
    SYS_recvmsg = 47,
    SYS_shutdown = 48,
    SYS_bind = 49,
    SYS_listen = 50,
    SYS_getsockname = 51,
    SYS_socketpair = 53,
    SYS_setsockopt = 54,
    SYS_getsockopt = 55,
    SYS_clone = 56,
    SYS_fork = 57,
    SYS_vfork = 58,
    SYS_execve = 59,
    SYS_wait4 = 61,
    SYS_kill = 62,
    SYS_uname = 63,
    SYS_semctl = 66,
    SYS_msgctl = 71,
    SYS_fcntl = 72,
    SYS_flock = 73,
    SYS_truncate = 76,
    SYS_ftruncate = 77,
    SYS_chdir = 80,
    SYS_fchdir = 81,
    SYS_rename = 82,
    SYS_mkdir = 83,
    SYS_rmdir = 84,
    SYS_creat = 85,
    SYS_link = 86,
    SYS_unlink = 87,
    SYS_symlink = 88,
    SYS_chmod = 90,
    SYS_fchmod = 91,
    SYS_chown = 92,
    SYS_fchown = 93,
    SYS_lchown = 94,
    SYS_umask = 95,
    SYS_getrusage = 98,
    SYS_sysinfo = 99,
    SYS_ptrace = 101,
    SYS_getegid = 108,
    SYS_getppid = 110,
    SYS_setsid = 112,
    SYS_setgroups = 116,
    SYS_setresuid = 117,
    SYS_setresgid = 119,
    SYS_getpgid = 121,
    SYS_setfsuid = 122,
    SYS_setfsgid = 123,
    SYS_getsid = 124,
    SYS_capget = 125,
    SYS_capset = 126,
    SYS_rt_sigqueueinfo = 129,
    SYS_mknod = 133,
    SYS_statfs = 137,
    SYS_fstatfs = 138,
    SYS_sched_setparam = 142,
    SYS_sched_setscheduler = 144,
    SYS_pivot_root = 155,
    SYS_prctl = 157,
    SYS_mount = 165,
    SYS_umount2 = 166,
    SYS_sethostname = 170,
    SYS_setdomainname = 171,
    SYS_setxattr = 188,
    SYS_lsetxattr = 189,
    SYS_fsetxattr = 190,
    SYS_fgetxattr = 193,
    SYS_flistxattr = 196,
    SYS_fremovexattr = 199,
    SYS_tkill = 200,
    SYS_futex = 202,
    SYS_sched_setaffinity = 203,
    SYS_sched_getaffinity = 204,
    SYS_getdents64 = 217,
    SYS_timer_create = 222,
    SYS_timer_settime = 223,
    SYS_timer_delete = 226,
    SYS_clock_gettime = 228,
    SYS_exit_group = 231,
    SYS_tgkill = 234,
    SYS_waitid = 247,
    SYS_inotify_add_watch = 254,
    SYS_openat = 257,
    SYS_mkdirat = 258,
    SYS_mknodat = 259,
    SYS_fchownat = 260,
    SYS_newfstatat = 262,
    SYS_unlinkat = 263,
    SYS_renameat = 264,
    SYS_linkat = 265,
    SYS_symlinkat = 266,
    SYS_readlinkat = 267,
    SYS_fchmodat = 268,
    SYS_faccessat = 269,
    SYS_ppoll = 271,
    SYS_unshare = 272,
    SYS_tee = 276,
    SYS_utimensat = 280,
    SYS_accept4 = 288,
    SYS_signalfd4 = 289,
    SYS_dup3 = 292,
    SYS_pipe2 = 293,
    SYS_inotify_init1 = 294,
    SYS_rt_tgsigqueueinfo = 297,
    SYS_prlimit64 = 302,
    SYS_setns = 308,
    SYS_getcpu = 309,
    SYS_kcmp = 312,
    SYS_sched_setattr = 314,
    SYS_renameat2 = 316,
    SYS_seccomp = 317,
    SYS_getrandom = 318,
    SYS_memfd_create = 319,
    SYS_execveat = 322,
    SYS_statx = 332,
};

enum {
    O_DIRECTORY = 0200000,
    O_NOFOLLOW = 0400000,
    STAT_BYTES = 144
};

/* Calls start() with the stack as the kernel left it. */
#define ENTRY_POINT "xor %ebp, %ebp\n mov %rsp, %rdi\n and $-16, %rsp\n call start\n"

/* Calls rt_sigreturn. */
#define SIGNAL_RETURN "mov $15, %eax\n syscall\n"

static inline bool is_fork(long number)
{
    return number == SYS_clone || number == SYS_fork || number == SYS_vfork;
}

static inline bool is_rename(long number)
{
    return number == SYS_rename || number == SYS_renameat || number == SYS_renameat2;
}

static inline long system_call(long number, long a, long b, long c, long d, long e, long f)
{
    register long r10 __asm__("r10") = d;
    register long r8 __asm__("r8") = e;
    register long r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

/* Clones a process that calls run(argument) on its own stack and must not return from it. */
static inline long clone_running(long flags, void *stack_top, int *pidfd, void (*run)(void *), void *argument)
{
    long result = SYS_clone;
    register void *r12 __asm__("r12") = run;
    register void *r13 __asm__("r13") = argument;
    __asm__ volatile("syscall\n test %%rax, %%rax\n jnz 1f\n mov %%r13, %%rdi\n call *%%r12\n ud2\n 1:"
                     : "+a"(result)
                     : "D"(flags), "S"(stack_top), "d"(pidfd), "r"(r12), "r"(r13)
                     : "rcx", "r11", "cc", "memory");
    return result;
}
