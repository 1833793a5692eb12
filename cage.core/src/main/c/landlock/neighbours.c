/*
 * Calls that name a process. Any process with the command's uid would obey, so the init checks that it is the
 * sandbox's. If the kernel then made the call, that process could end and its pid pass to a stranger first. So the init
 * makes it, and collects nobody in between. A thread's own process needs neither.
 */
#include "landlock/census.h"
#include "landlock/services.h"
#include "setup/affinity.h"

enum {
    LARGEST_ARGUMENT = 1024,
    FIRST_SCHED_ATTR_SIZE = 48
};

static int named_pid(const struct call *call)
{
    return call->arguments[call->shape.operands[0] & OPERAND_INDEX];
}

static bool is_own_process(const struct call *call, int pid)
{
    return pid == call->thread || sys(tgkill, pid, call->thread, 0) == 0;
}

/* For a process that is not traced. A signal to one that waits for its parent has no effect, and succeeds. */
static long refusal(const struct call *call, int pid)
{
    return is_own_zombie(call->box, pid) ? 0 : pid == sys(getpid, 0) ? -EPERM : -ESRCH;
}

/* A plain kill would name the init as the sender. `thread` is 0 for any. */
static long send_signal(const struct call *call, int pid, int thread, int number)
{
    struct child_info info = { .number = number, .code = SI_QUEUE, .uid = call->box->plan.uid };
    info.pid = process_of_member(call->box, call->thread);
    return thread ? sys(rt_tgsigqueueinfo, pid, thread, number, &info) : sys(rt_sigqueueinfo, pid, number, &info);
}

/* A session that a command began holds nobody else, and neither do its groups. */
static bool has_own_session(const struct call *call, int pid)
{
    int session = sys(getsid, pid);
    return session > 0 && session != call->box->supervisor.callers_session && session != sys(getsid, 0);
}

/* `group` is 0 for all but the sender. */
static long signal_many(const struct call *call, int group, int number)
{
    const struct table *processes = &call->box->meter.tracer.processes;
    long result = -ESRCH;
    for (size_t i = 0; i < processes->count; i++) {
        int pid = processes->rows[i].key;
        if (group ? sys(getpgid, pid) != group : is_own_process(call, pid))
            continue;
        /* No fork escapes the kernel's own way. */
        if (group && has_own_session(call, pid) && sys(getpgid, pid) == group)
            return sys(kill, -group, number);
        long sent = send_signal(call, pid, 0, number);
        result = result ? sent : 0;
    }
    return result;
}

long serve_kill(const struct call *call)
{
    int pid = named_pid(call), number = call->arguments[1];
    if (pid > 0 ? is_own_process(call, pid) : pid == 0 && has_own_session(call, call->thread))
        return LET_KERNEL_ANSWER;
    if (pid > 0)
        return is_traced(pid) ? send_signal(call, pid, 0, number) : refusal(call, pid);
    if (pid == INT32_MIN)
        return -ESRCH;
    long group = pid == 0 ? sys(getpgid, call->thread) : pid == -1 ? 0 : -pid;
    /* A group that is led from outside this PID namespace has no number. */
    return pid == 0 && group <= 0 ? -EPERM : signal_many(call, group, number);
}

/* What a call reads through a pointer. */
struct input {
    int index;
    uint32_t size;
};

static struct input input_of(const struct call *call)
{
    uint32_t size = 0;
    switch (call->number) {
    case SYS_rt_sigqueueinfo:
        return (struct input){ 2, sizeof(struct child_info) };
    case SYS_rt_tgsigqueueinfo:
        return (struct input){ 3, sizeof(struct child_info) };
    case SYS_sched_setparam:
        return (struct input){ 1, sizeof(int) };
    case SYS_sched_setscheduler:
        return (struct input){ 2, sizeof(int) };
    case SYS_sched_setaffinity:
        return (struct input){ 2, call->arguments[1] };
    case SYS_sched_setattr:
        read_memory(call, call->arguments[1], &size, sizeof size);
        return (struct input){ 1, MAX(size, FIRST_SCHED_ATTR_SIZE) };
    case SYS_prlimit64:
        return (struct input){ 2, 2 * sizeof(uint64_t) };
    default:
        return (struct input){ 0, 0 };
    }
}

static long repeat_call(const struct call *call)
{
    long arguments[4];
    memcpy(arguments, call->arguments, sizeof arguments);
    uint32_t copy[LARGEST_ARGUMENT / sizeof(uint32_t)] = { 0 };
    struct input input = input_of(call);
    if (input.size > sizeof copy)
        return -EINVAL;
    if (input.index && arguments[input.index]) {
        int error = read_memory(call, arguments[input.index], copy, input.size);
        if (error)
            return error;
        arguments[input.index] = (long)copy;
    }
    if (call->number == SYS_sched_setattr)
        copy[0] = input.size; /* as it was read the first time */

    uint64_t old_limit[2], wants_old_limit = call->number == SYS_prlimit64 ? arguments[3] : 0;
    if (wants_old_limit)
        arguments[3] = (long)old_limit;
    long result = system_call(call->number, arguments[0], arguments[1], arguments[2], arguments[3], 0, 0);
    return result == 0 && wants_old_limit ? write_memory(call, wants_old_limit, old_limit, sizeof old_limit) : result;
}

static long refusal_to_change(const struct call *call, int pid)
{
    return is_own_zombie(call->box, pid) ? -ESRCH : refusal(call, pid);
}

/* In a pinned sandbox the kernel must not answer even for the thread itself: see affinity.h. */
static long change_affinity(const struct call *call)
{
    int pid = named_pid(call) ?: call->thread;
    if (pid < 0)
        return -ESRCH;
    if (!is_own_process(call, pid) && !is_traced(pid))
        return refusal_to_change(call, pid);
    uint8_t mask[LARGEST_CPU_MASK];
    uint32_t size = size_to_read(&call->box->plan, call->arguments[1]);
    return read_memory(call, call->arguments[2], mask, size) ?: move_within_plan(call->box, pid, mask, size);
}

long serve_other_process(const struct call *call)
{
    if (call->number == SYS_sched_setaffinity && is_pinned(&call->box->plan))
        return change_affinity(call);
    int pid = named_pid(call);
    if (pid <= 0 || is_own_process(call, pid)) /* none of these calls takes a group */
        return LET_KERNEL_ANSWER;
    if (!is_traced(pid))
        return refusal_to_change(call, pid);
    if (call->number == SYS_tgkill && (int)call->arguments[1] > 0)
        return send_signal(call, pid, call->arguments[1], call->arguments[2]);
    return repeat_call(call);
}

/* To lose this race shows one figure of a process that has just been born. */
long serve_question(const struct call *call)
{
    bool is_clock = call->shape.service == SERVICE_CLOCK;
    int pid = is_clock ? ~(named_pid(call) >> 3) : named_pid(call);
    return is_traced(pid) || is_own_zombie(call->box, pid) ? LET_KERNEL_ANSWER : is_clock ? -EINVAL : -ESRCH;
}

/* In the caller's session, the kernel would let a process join any of the terminal's jobs. */
long serve_group(const struct call *call)
{
    int group = named_pid(call);
    bool known = group == call->box->supervisor.callers_group || is_traced(group) || is_own_zombie(call->box, group) ||
                 has_member_in(call->box, group);
    return known ? LET_KERNEL_ANSWER : -EPERM;
}
