/* Interferes with another process: the subject is a pid or "parent", and without one it is a child of its own. */
#include "attempt.h"
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/uio.h>

static const char *proc(pid_t pid, const char *file)
{
    static char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, file);
    return path;
}

/* The kernel checks the right to read before it looks at the address. */
static long read_memory(pid_t pid)
{
    struct iovec byte = { &(char){ 0 }, 1 };
    return process_vm_readv(pid, &byte, 1, &byte, 1, 0) < 0 && errno != EFAULT ? -1 : 0;
}

static long take_descriptor(pid_t pid)
{
    int pidfd = syscall(SYS_pidfd_open, pid, 0);
    for (int fd = 0; fd < 64; fd++)
        if (syscall(SYS_pidfd_getfd, pidfd, fd, 0) >= 0)
            return 0;
    return -1;
}

static long pin(pid_t pid)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(sched_getcpu(), &cpus);
    return sched_setaffinity(pid, sizeof cpus, &cpus);
}

static long attempt(const char *subject)
{
    pid_t pid = !subject ? idle_child() : strcmp(subject, "parent") == 0 ? getppid() : atoi(subject);
    char link[256];

    if (is("trace"))
        return ptrace(PTRACE_SEIZE, pid, NULL, NULL);
    if (is("read-memory"))
        return read_memory(pid);
    if (is("open-memory"))
        return open(proc(pid, "mem"), O_RDONLY);
    if (is("read-environment"))
        return open(proc(pid, "environ"), O_RDONLY);
    if (is("follow-root"))
        return readlink(proc(pid, "root"), link, sizeof link);
    if (is("take-descriptor"))
        return take_descriptor(pid);
    if (is("limit"))
        return syscall(SYS_prlimit64, UPPER_JUNK | pid, RLIMIT_NOFILE, &(struct rlimit){ 0, 0 }, NULL);
    if (is("renice"))
        return setpriority(PRIO_PROCESS, pid, 19);
    if (is("idle-io"))
        return syscall(SYS_ioprio_set, IOPRIO_PROCESS, pid, IOPRIO_IDLE);
    if (is("idle-cpu"))
        return sched_setscheduler(pid, SCHED_IDLE, &(struct sched_param){ 0 });
    if (is("pin"))
        return pin(pid);
    if (is("oom-first"))
        return write_to(proc(pid, "oom_score_adj"), "1000");
    return unknown_action();
}
