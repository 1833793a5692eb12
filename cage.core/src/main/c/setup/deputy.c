#include "setup/deputy.h"

#include "meter/budget.h"
#include "setup/affinity.h"
#include "setup/confine.h"
#include "setup/modes.h"
#include "supervise/members.h"

enum {
    IF_ANYONE_LISTENS = SECCOMP_RET_USER_NOTIF | 1, /* the filter's action for a call that the kernel may answer too */
    OR_PRETEND = SECCOMP_RET_USER_NOTIF | 2         /* and for one that otherwise succeeds with no effect */
};

/* A process tree can have only one listener, so the init leaves it to a nested sandbox if it can. */
static bool needs_listener(const struct sock_filter *program, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (program[i].code == BPF_RETURN && (program[i].value & SECCOMP_RET_ACTION_FULL) == SECCOMP_RET_USER_NOTIF)
            return true;
    return false;
}

int load_filter_with_deputy(struct deputy *deputy, struct bytes filter)
{
    if (sys(getrandom, &deputy->password, sizeof deputy->password, 0) != sizeof deputy->password)
        return -EPERM;
    uint32_t last_argument = offsetof(struct seccomp_data, arguments[5]);
    const struct sock_filter exemption[] = {
        { BPF_LOAD_WORD, 0, 0, offsetof(struct seccomp_data, number) },
        { BPF_IF_EQUAL, 3, 0, SYS_sched_setaffinity },
        { BPF_IF_EQUAL, 2, 0, SYS_ptrace },
        { BPF_IF_EQUAL, 1, 0, SYS_fchmodat },
        { BPF_IF_EQUAL, 0, 5, SYS_openat2 },
        { BPF_LOAD_WORD, 0, 0, last_argument },
        { BPF_IF_EQUAL, 0, 3, (uint32_t)deputy->password },
        { BPF_LOAD_WORD, 0, 0, last_argument + 4 },
        { BPF_IF_EQUAL, 0, 1, deputy->password >> 32 },
        { BPF_RETURN, 0, 0, SECCOMP_RET_ALLOW },
    };
    struct sock_filter program[COUNT(exemption) + filter.size / sizeof *exemption];
    memcpy(program, exemption, sizeof exemption);
    memcpy(program + COUNT(exemption), filter.data, filter.size);
    struct bytes both = { .data = (const char *)program, .size = sizeof program };
    if (!needs_listener(program, COUNT(program)))
        return load_filter(both, 0);
    int listener = load_filter(both, LISTENER_FLAGS);
    if (listener == -EINVAL) /* before Linux 5.19 */
        listener = load_filter(both, SECCOMP_FILTER_FLAG_NEW_LISTENER);
    deputy->listener.fd = listener;
    if (listener >= 0)
        return 0;
    for (size_t i = 0; i < COUNT(program); i++)
        if (program[i].code == BPF_RETURN && program[i].value == IF_ANYONE_LISTENS)
            program[i].value = SECCOMP_RET_ALLOW;
        else if (program[i].code == BPF_RETURN && program[i].value == OR_PRETEND)
            program[i].value = SECCOMP_RET_ERRNO; /* with the error 0 */
    return load_filter(both, 0);
}

/* The sandbox's own /proc may be read-only. */
static int open_memory(const struct sandbox *box, int thread, int id)
{
    if (box->meter.own_proc < 0)
        return open_at(thread, "mem", O_WRONLY);
    char status[256];
    read_text(thread, "status", status, sizeof status);
    int member = open_member_on_host(box, keyed_number(status, "Tgid:"), id), memory = open_at(member, "mem", O_WRONLY);
    release(&member);
    return memory;
}

/* A program that takes all free memory for a buffer still needs room for its temporary files, so half is shown. */
struct sysinfo limited_sysinfo(uint64_t memory)
{
    struct sysinfo shown = host_sysinfo();
    uint64_t total = MIN(memory / shown.unit, shown.total);
    shown.total = total;
    shown.free = total / 2;
    shown.shared = shown.buffers = shown.swap = shown.free_swap = 0;
    return shown;
}

static bool show_memory(struct sandbox *box, int thread, struct seccomp_notif *notice)
{
    struct sysinfo shown = limited_sysinfo(memory_limit_of(box, notice->pid));
    int memory = open_memory(box, thread, notice->pid);
    /* If the call still waits, the pid has not passed to another process. */
    bool written = sys(ioctl, box->deputy.listener.fd, SECCOMP_IOCTL_NOTIF_ID_VALID, &notice->id) == 0 &&
                   sys(pwrite64, memory, &shown, sizeof shown, notice->call.arguments[0]) == sizeof shown;
    release(&memory);
    return written;
}

/* The filter hands this over only where the command's pids are the init's, and none of them is the host's. */
static int change_affinity(const struct sandbox *box, int thread, const struct seccomp_notif *notice)
{
    int target = (int)notice->call.arguments[0] ?: (int)notice->pid;
    if (target == sys(getpid, 0))
        return -EPERM;
    int memory = open_at(thread, "mem", O_RDONLY);
    if (memory < 0)
        return 0; /* a thread that the init cannot find or read stays where it is */
    uint8_t mask[LARGEST_CPU_MASK];
    uint32_t size = size_to_read(&box->plan, notice->call.arguments[1]);
    long count = sys(pread64, memory, mask, size, notice->call.arguments[2]);
    release(&memory);
    return count == size ? move_within_plan(box, target, mask, size) : -EFAULT;
}

static void answer(struct sandbox *box)
{
    struct seccomp_notif notice = { 0 };
    if (sys(ioctl, box->deputy.listener.fd, SECCOMP_IOCTL_NOTIF_RECV, &notice) < 0)
        return;
    struct seccomp_notif_resp response = { .id = notice.id };
    int thread = open_member(box, notice.pid);
    if (notice.call.number == SYS_sched_setaffinity)
        response.error = change_affinity(box, thread, &notice);
    else if (notice.call.number != SYS_sysinfo)
        response.error = change_mode_for(box, thread, &notice.call, change_folder);
    else if (!show_memory(box, thread, &notice))
        response.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
    release(&thread);
    sys(ioctl, box->deputy.listener.fd, SECCOMP_IOCTL_NOTIF_SEND, &response);
}

void act_as_deputy(struct sandbox *box)
{
    uint64_t before = clock_nanos(CLOCK_THREAD_CPUTIME_ID);
    answer(box);
    box->deputy.cpu_time += clock_nanos(CLOCK_THREAD_CPUTIME_ID) - before;
    box->meter.events++; /* no timer of the command's rings for this time */
}
