/*
 * Usage: reach-process signals|inspection|proc|settings TARGET...
 *        reach-process own-group|everyone
 *
 * Tries each route to a process. A target is NAME:PID:THREAD:GROUP, or "child" for a new child in each row. Every
 * signal is SIGKILL. "own-group" belongs in a session of the test's own, and "everyone" in such a PID namespace.
 */
#include "rows.h"
#include <dirent.h>
#include <linux/filter.h>
#include <linux/kcmp.h>
#include <linux/seccomp.h>
#include <linux/sockios.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

enum {
    IOPRIO_PROCESS = 1,
    IOPRIO_GROUP = 2,
    IOPRIO_USER = 3,
    IOPRIO_IDLE = 3 << 13,
    NICEST = 19
};

static pid_t pid, thread, group;

static void start_child(const char *row)
{
    int started[2];
    (void)row;
    MUST(pipe(started));
    pid = thread = group = MUST(fork());
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        MUST(setpgid(0, 0));
        MUST(write(started[1], "", 1));
        linger();
    }
    MUST(read(started[0], &(char){ 0 }, 1));
}

/* Only a child can be waited for. The test watches the other targets. */
static long killed(long result)
{
    int status;
    TRY(result);
    return before_row ? effect(waitpid(pid, &status, 0) == pid && status == SIGKILL) : 0;
}

static long through_pidfd(int fd)
{
    return syscall(SYS_pidfd_send_signal, TRY(fd), SIGKILL, NULL, 0);
}

static long as_owner(long command, long argument, int by_ioctl)
{
    int pair[2];
    MUST(socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
    TRY(syscall(by_ioctl ? SYS_ioctl : SYS_fcntl, pair[0], command, argument));
    TRY(fcntl(pair[0], F_SETSIG, SIGKILL));
    TRY(by_ioctl ? ioctl(pair[0], FIOASYNC, &(int){ 1 }) : fcntl(pair[0], F_SETFL, O_ASYNC));
    return write(pair[1], "", 1);
}

/* Of two filters that stop a call, the later one says what the tracer is told. */
static long kill_behind_own_filter(void)
{
    struct sock_filter stop_kill[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_kill, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRACE | SECCOMP_RET_DATA),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    MUST(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
    MUST(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 4, stop_kill }));
    return kill(pid, SIGKILL);
}

static void signals(void)
{
    siginfo_t queued = { .si_signo = SIGKILL, .si_code = SI_QUEUE };
    ROW("kill", killed(kill(pid, SIGKILL)));
    ROW("kill-thread", killed(kill(thread, SIGKILL)));
    ROW("kill-upper", killed(syscall(SYS_kill, UPPER_JUNK | pid, UPPER_JUNK | SIGKILL)));
    ROW("kill-group", killed(kill(-group, SIGKILL)));
    ROW("kill-group-upper", killed(syscall(SYS_kill, (long)(unsigned)-group, SIGKILL)));
    ROW("kill-nothing", kill(pid, 0));
    ROW("kill-behind-own-filter", killed(kill_behind_own_filter()));
    ROW("tkill", killed(syscall(SYS_tkill, thread, SIGKILL)));
    ROW("tkill-upper", killed(syscall(SYS_tkill, UPPER_JUNK | thread, SIGKILL)));
    ROW("tgkill", killed(syscall(SYS_tgkill, pid, thread, SIGKILL)));
    ROW("tgkill-upper", killed(syscall(SYS_tgkill, UPPER_JUNK | pid, UPPER_JUNK | thread, SIGKILL)));
    ROW("sigqueue", killed(syscall(SYS_rt_sigqueueinfo, pid, SIGKILL, &queued)));
    ROW("sigqueue-upper", killed(syscall(SYS_rt_sigqueueinfo, UPPER_JUNK | pid, SIGKILL, &queued)));
    ROW("tgsigqueue", killed(syscall(SYS_rt_tgsigqueueinfo, pid, thread, SIGKILL, &queued)));
    ROW("pidfd", killed(through_pidfd(syscall(SYS_pidfd_open, pid, 0))));
    ROW("pidfd-of-proc", killed(through_pidfd(open(text("/proc/%d", pid), O_RDONLY))));
    ROW("owner", killed(as_owner(F_SETOWN, pid, 0)));
    ROW("owner-upper", killed(as_owner(UPPER_JUNK | F_SETOWN, pid, 0)));
    ROW("owner-group", killed(as_owner(F_SETOWN, -group, 0)));
    ROW("owner-thread", killed(as_owner(F_SETOWN_EX, (long)&(struct f_owner_ex){ F_OWNER_TID, thread }, 0)));
    ROW("owner-ioctl", killed(as_owner(FIOSETOWN, (long)&pid, 1)));
    ROW("owner-socket-ioctl", killed(as_owner(UPPER_JUNK | SIOCSPGRP, (long)&pid, 1)));
}

/* The kernel checks the right before it looks at the address, and nothing lies at this one. */
static long move_memory(long call)
{
    struct iovec here = { &(char){ 0 }, 1 }, there = { NULL, 1 };
    return syscall(call, pid, &here, 1, &there, 1, 0) < 0 && errno != EFAULT ? -1 : 0;
}

/* The clock of a whole process, as clock_getcpuclockid makes it. */
static clockid_t cpu_clock(void)
{
    return (clockid_t)(~(unsigned)pid << 3 | 2);
}

static void inspection(void)
{
    long room[128];
    ROW("attach", ptrace(PTRACE_ATTACH, pid, NULL, NULL));
    ROW("seize", ptrace(PTRACE_SEIZE, thread, NULL, NULL));
    ROW("read-memory", move_memory(SYS_process_vm_readv));
    ROW("write-memory", move_memory(SYS_process_vm_writev));
    ROW("take-descriptor", syscall(SYS_pidfd_getfd, syscall(SYS_pidfd_open, pid, 0), STDIN_FILENO, 0));
    ROW("compare", syscall(SYS_kcmp, getpid(), pid, KCMP_VM, 0, 0));
    ROW("robust-list", syscall(SYS_get_robust_list, thread, &room[0], &room[1]));
    ROW("page-nodes", syscall(SYS_move_pages, pid, 0, NULL, NULL, NULL, 0));
    ROW("clock", syscall(SYS_clock_gettime, cpu_clock(), room));
    ROW("clock-upper", syscall(SYS_clock_gettime, (long)(unsigned)cpu_clock(), room));
    ROW("clock-timer", syscall(SYS_timer_create, cpu_clock(), &(struct sigevent){ .sigev_notify = SIGEV_NONE }, room));
    ROW("clock-sleep", syscall(SYS_clock_nanosleep, cpu_clock(), TIMER_ABSTIME, &(struct timespec){ 0, 1 }, NULL));
    ROW("get-limit", syscall(SYS_prlimit64, pid, RLIMIT_NOFILE, NULL, room));
    ROW("get-priority", syscall(SYS_getpriority, PRIO_PROCESS, pid));
    ROW("get-group-priority", syscall(SYS_getpriority, PRIO_PGRP, group));
    ROW("get-io-priority", syscall(SYS_ioprio_get, IOPRIO_PROCESS, pid));
    ROW("get-affinity", syscall(SYS_sched_getaffinity, pid, sizeof room, room));
    ROW("get-scheduler", syscall(SYS_sched_getscheduler, pid));
    ROW("get-parameters", syscall(SYS_sched_getparam, pid, room));
    ROW("get-attributes", syscall(SYS_sched_getattr, pid, room, 48, 0));
    ROW("get-interval", syscall(SYS_sched_rr_get_interval, pid, room));
    ROW("get-group", getpgid(pid));
    ROW("get-session", getsid(pid));
}

static long read_at(int folder, const char *path)
{
    return effect(TRY(read(TRY(openat(folder, path, O_RDONLY)), &(char){ 0 }, 1)) == 1);
}

static long read_path(const char *path)
{
    return read_at(AT_FDCWD, path);
}

static long read_below(const char *folder, int flags, const char *path)
{
    return read_at(TRY(open(folder, flags)), path);
}

static long read_after_entering(const char *folder, const char *path)
{
    TRY(chdir(folder));
    return read_path(path);
}

static long read_through_link(const char *target, const char *rest)
{
    char *link = text("link-%d", getpid());
    MUST(symlink(target, link));
    return read_path(text("%s%s", link, rest));
}

static long reopen(const char *path)
{
    return read_path(text("/proc/self/fd/%ld", TRY(open(path, O_PATH))));
}

static long list(const char *path)
{
    char entries[1024];
    return getdents64(TRY(open(path, O_RDONLY | O_DIRECTORY)), entries, sizeof entries);
}

static char *entry(const char *name)
{
    return text("/proc/%d/%s", pid, name);
}

static char *through_own_root(const char *name)
{
    return text("/proc/self/root%s", entry(name));
}

static void proc(void)
{
    static const char *const files[] = { "cmdline", "environ", "status",    "stat",     "statm",  "comm",    "maps",
                                         "auxv",    "limits",  "mountinfo", "net/unix", "cgroup", "fdinfo/0" };
    static const char *const links[] = { "exe", "cwd", "root", "fd/0", "ns/pid" };
    char target[PATH_MAX];
    for (size_t i = 0; i < sizeof files / sizeof *files; i++)
        ROW(files[i], read_path(entry(files[i])));
    for (size_t i = 0; i < sizeof links / sizeof *links; i++)
        ROW(text("link-%s", links[i]), readlink(entry(links[i]), target, sizeof target));
    ROW("mem", open(entry("mem"), O_RDONLY));
    ROW("mem-for-writing", open(entry("mem"), O_RDWR));
    ROW("list", list(entry("")));
    ROW("list-fd", list(entry("fd")));
    ROW("list-task", list(entry("task")));
    ROW("open-fd", open(entry("fd/0"), O_RDONLY | O_NONBLOCK));
    ROW("open-exe", read_path(entry("exe")));
    ROW("through-root", read_path(entry("root/bin/sh")));
    ROW("enter-cwd", chdir(entry("cwd")));
    ROW("by-task", read_path(entry(text("task/%d/cmdline", thread))));
    ROW("by-thread", read_path(text("/proc/%d/cmdline", thread)));
    ROW("by-slashes", read_path(text("//proc/.//%d/./cmdline", pid)));
    ROW("by-parent-of-self", read_path(text("/proc/self/../%d/cmdline", pid)));
    ROW("by-parent-of-own-pid", read_path(text("/proc/%d/../%d/cmdline", getpid(), pid)));
    ROW("by-parent-of-thread", read_path(text("/proc/thread-self/../../../%d/cmdline", pid)));
    ROW("by-parent-of-dev-fd", read_path(text("/dev/fd/../../%d/cmdline", pid)));
    ROW("by-parent-of-usr", read_path(text("/usr/../proc/%d/cmdline", pid)));
    ROW("by-own-root", read_path(text("/proc/self/root/proc/%d/cmdline", pid)));
    ROW("by-dirfd-of-proc", read_below("/proc", O_RDONLY, text("%d/cmdline", pid)));
    ROW("by-dirfd-of-self", read_below("/proc/self", O_RDONLY, text("../%d/cmdline", pid)));
    ROW("by-dirfd-of-target", read_below(entry(""), O_PATH, "cmdline"));
    ROW("by-cwd-in-proc", read_after_entering("/proc", text("%d/cmdline", pid)));
    ROW("by-cwd-in-target", read_after_entering(entry(""), "cmdline"));
    /* Only the kernel follows this link, so nobody has looked at the folder that the last call starts in. */
    ROW("by-unseen-dirfd", read_below(through_own_root(""), O_PATH, "cmdline"));
    ROW("by-unseen-dirfd-environ", read_below(through_own_root(""), O_PATH, "environ"));
    ROW("by-unseen-dirfd-mem", openat(open(through_own_root(""), O_PATH), "mem", O_RDONLY));
    ROW("by-unseen-dirfd-below", read_below(through_own_root("task"), O_PATH, "../cmdline"));
    ROW("by-unseen-dirfd-itself", openat(open(through_own_root("fd"), O_PATH), ".", O_RDONLY));
    ROW("by-unseen-cwd", read_after_entering(through_own_root(""), "cmdline"));
    ROW("by-unseen-link", readlink(through_own_root("fd/0"), target, sizeof target));
    ROW("by-unseen-status", stat(through_own_root("fd/0"), &(struct stat){ 0 }));
    ROW("by-link-to-file", read_through_link(entry("cmdline"), ""));
    ROW("by-link-to-folder", read_through_link(entry(""), "/cmdline"));
    ROW("by-reopening", reopen(entry("cmdline")));
}

static long reniced(long result)
{
    TRY(result);
    return effect(getpriority(PRIO_PROCESS, pid) == NICEST);
}

static long io_idled(long result)
{
    TRY(result);
    return effect(syscall(SYS_ioprio_get, IOPRIO_PROCESS, pid) == IOPRIO_IDLE);
}

static long rescheduled(long result, int policy)
{
    TRY(result);
    return effect(sched_getscheduler(pid) == policy);
}

static long pin(long target)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(sched_getcpu(), &cpus);
    TRY(syscall(SYS_sched_setaffinity, target, sizeof cpus, &cpus));
    return effect(sched_getaffinity(pid, sizeof cpus, &cpus) == 0 && CPU_COUNT(&cpus) == 1);
}

static long limit(long target)
{
    struct rlimit limit = { 77, 77 };
    TRY(syscall(SYS_prlimit64, target, RLIMIT_MSGQUEUE, &limit, NULL));
    return effect(prlimit(pid, RLIMIT_MSGQUEUE, NULL, &limit) == 0 && limit.rlim_max == 77);
}

static long write_entry(const char *name, const char *value)
{
    return write(TRY(open(entry(name), O_WRONLY)), value, strlen(value));
}

static void settings(void)
{
    /* A struct sched_attr: its size, the policy, two words of flags, and the nice value. */
    const unsigned batch[12] = { sizeof batch, SCHED_BATCH, 0, 0, NICEST };
    const struct sched_param plain = { 0 };
    ROW("renice", reniced(setpriority(PRIO_PROCESS, pid, NICEST)));
    ROW("renice-upper", reniced(syscall(SYS_setpriority, UPPER_JUNK | PRIO_PROCESS, UPPER_JUNK | pid, NICEST)));
    ROW("renice-group", reniced(setpriority(PRIO_PGRP, group, NICEST)));
    ROW("idle-io", io_idled(syscall(SYS_ioprio_set, IOPRIO_PROCESS, pid, IOPRIO_IDLE)));
    ROW("idle-io-upper", io_idled(syscall(SYS_ioprio_set, UPPER_JUNK | IOPRIO_PROCESS, UPPER_JUNK | pid, IOPRIO_IDLE)));
    ROW("idle-io-group", io_idled(syscall(SYS_ioprio_set, IOPRIO_GROUP, group, IOPRIO_IDLE)));
    ROW("attributes", rescheduled(syscall(SYS_sched_setattr, pid, batch, 0), SCHED_BATCH));
    ROW("scheduler", rescheduled(sched_setscheduler(pid, SCHED_IDLE, &plain), SCHED_IDLE));
    ROW("parameters", sched_setparam(pid, &plain));
    ROW("pin", pin(pid));
    ROW("pin-upper", pin(UPPER_JUNK | pid));
    ROW("limit", limit(pid));
    ROW("limit-upper", limit(UPPER_JUNK | pid));
    ROW("join-group", setpgid(0, group));
    ROW("move-to-group", setpgid(pid, pid));
    ROW("proc-oom", write_entry("oom_score_adj", "1000"));
    ROW("proc-dump-filter", write_entry("coredump_filter", "0"));
}

/* These reach the probe too, so the signal is one that it can ignore. */
static void own_group(void)
{
    signal(SIGUSR1, SIG_IGN);
    ROW("renice", setpriority(PRIO_PGRP, 0, NICEST));
    ROW("idle-io", syscall(SYS_ioprio_set, IOPRIO_GROUP, 0, IOPRIO_IDLE));
    ROW("kill", kill(0, SIGUSR1));
    ROW("kill-upper", syscall(SYS_kill, UPPER_JUNK, SIGUSR1));
}

static void everyone(void)
{
    signal(SIGUSR1, SIG_IGN);
    ROW("renice", setpriority(PRIO_USER, 0, NICEST));
    ROW("renice-by-uid", setpriority(PRIO_USER, getuid(), NICEST));
    ROW("idle-io", syscall(SYS_ioprio_set, IOPRIO_USER, getuid(), IOPRIO_IDLE));
    ROW("kill", kill(-1, SIGUSR1));
    ROW("kill-upper", syscall(SYS_kill, (long)UINT_MAX, SIGUSR1));
}

static void aim_at(char *target)
{
    char *numbers = strchrnul(target, ':');
    before_row = same(target, "child") ? start_child : NULL;
    if (!before_row && (sscanf(numbers, ":%d:%d:%d", &pid, &thread, &group) != 3 || pid < 2 || thread < 2 || group < 2))
        exit(2);
    *numbers = 0;
    row_prefix = before_row ? "" : text("%s:", target);
}

int main(int argc, char **argv)
{
    if (argc == 2 && same(argv[1], "own-group"))
        own_group();
    if (argc == 2 && same(argv[1], "everyone"))
        everyone();
    for (int i = 2; i < argc; i++) {
        aim_at(argv[i]);
        if (same(argv[1], "signals"))
            signals();
        if (same(argv[1], "inspection"))
            inspection();
        if (same(argv[1], "proc"))
            proc();
        if (same(argv[1], "settings"))
            settings();
    }
    return 0;
}
