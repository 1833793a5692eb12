#include "tracer.h"

#include "memory.h"
#include "timer.h"

enum {
    CALL_RETURN = SIGTRAP | 0x80,
    MOST_TIMERS = 64,
    HELD = 1 /* the mark of a call that has not been let go on */
};

static void note_thread(struct tracer *tracer, int thread)
{
    if (sys(clock_gettime, clock_of(thread), &(struct timespec){ 0 }) == 0)
        row_of(&tracer->processes, thread);
}

bool trace_child(struct sandbox *box, int pid)
{
    struct tracer *tracer = &box->meter.tracer;
    bool sees_exits = samples_memory(box) || box->plan.limits.processes;
    long options = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACESECCOMP | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                   PTRACE_O_TRACECLONE | (sees_exits ? PTRACE_O_TRACEEXIT : 0);
    if (sys(ptrace, PTRACE_SEIZE, pid, 0, options) < 0)
        return false;
    tracer->active = true;
    note_thread(tracer, pid);
    return true;
}

static int process_of(const struct tracer *tracer, int thread)
{
    if (find_row(&tracer->processes, thread))
        return thread;
    for (size_t i = 0; i < tracer->processes.count; i++)
        if (sys(tgkill, tracer->processes.rows[i].key, thread, 0) == 0)
            return tracer->processes.rows[i].key;
    return thread;
}

static void look(struct sandbox *box, int thread)
{
    look_before_release(box, process_of(&box->meter.tracer, thread));
}

/* Of the files that can be mapped shared, only /dev/zero makes new memory. */
static bool maps_a_file(const struct sandbox *box, int thread, const struct call_info *call)
{
    if (!(call->arguments[3] & MAP_SHARED) || call->arguments[3] & MAP_ANONYMOUS)
        return false;
    struct statx file;
    int folder = open_member(box, process_of(&box->meter.tracer, thread));
    bool regular = status_at(folder, phrase("fd/", (uint32_t)call->arguments[4], "").text, 0, &file) == 0 &&
                   is_type(&file, S_IFREG) && file.device != box->meter.hoard.device;
    release(&folder);
    return regular;
}

/* Returns whether the call's return matters: for its result, or because no timer rings until then. */
static bool enter_call(struct sandbox *box, int thread, const struct call_info *call)
{
    uint64_t word = 0;
    switch (call->number_or_result) {
    case SYS_setsockopt:
        if (sys(ptrace, PTRACE_PEEKDATA, thread, call->arguments[3], &word) < 0)
            word = UINT32_MAX;
        note_send_buffer(box, (uint32_t)word);
        return false;
    case SYS_execve:
    case SYS_execveat:
        note_mapped_files(box, process_of(&box->meter.tracer, thread));
        return false;
    case SYS_munmap:
        look(box, thread);
        return false;
    case SYS_madvise:
        look(box, thread);
        return true;
    case SYS_mmap:
        return !maps_a_file(box, thread, call) || call->arguments[3] & (MAP_POPULATE | MAP_LOCKED);
    default:
        return true;
    }
}

static void leave_call(struct sandbox *box, int thread, long number, long result)
{
    struct tracer *tracer = &box->meter.tracer;
    if (is_fork(number))
        tracer->refused_forks += result == -EAGAIN;
    else if (number == SYS_memfd_create && result >= 0)
        hold_new_memfd(box, process_of(tracer, thread), thread, result);
    else if (number == SYS_mmap && result >= 0)
        note_new_mapping(box, process_of(tracer, thread), result);
}

/* Returns the number of the call that the thread was in, or -1. */
static long forget_call(struct tracer *tracer, int thread)
{
    struct row *row = find_row(&tracer->calls, thread);
    long number = row ? (long)row->value : -1;
    if (row)
        remove_row(&tracer->calls, row);
    return number;
}

/* A traced thread counts as a process until the init has collected it, which is well after a join has returned. So a
   fork waits for the threads that are ending. */
static void hold_fork(struct row *call)
{
    struct child_info stop;
    sys(waitid, P_PID, call->key, &stop, WSTOPPED | WNOHANG | WALL, NULL); /* or it would be reported again */
    call->mark = HELD;
}

static void release_forks(struct tracer *tracer)
{
    for (struct row *call = tracer->calls.rows; call < tracer->calls.rows + tracer->calls.count; call++) {
        if (call->mark == HELD)
            sys(ptrace, PTRACE_SYSCALL, call->key, 0, 0);
        call->mark = 0;
    }
}

static void resume(struct sandbox *box, int thread, int stop)
{
    struct tracer *tracer = &box->meter.tracer;
    int event = stop >> 8, number = stop & 0xff, request = PTRACE_CONT;
    long followed = forget_call(tracer, thread);
    struct call_info call = { .number_or_result = -1 };
    if (event == PTRACE_EVENT_SECCOMP || stop == CALL_RETURN)
        sys(ptrace, PTRACE_GET_SYSCALL_INFO, thread, sizeof call, &call);

    if (event == PTRACE_EVENT_STOP && number != SIGTRAP) {
        note_thread(tracer, thread);
        request = PTRACE_LISTEN; /* a signal stopped its process, which must stay so until SIGCONT */
    } else if (event == PTRACE_EVENT_STOP) {
        note_thread(tracer, thread);
    } else if (event == PTRACE_EVENT_EXIT && find_row(&tracer->processes, thread)) {
        look_before_release(box, thread);
    } else if (event == PTRACE_EVENT_EXIT) {
        row_of(&tracer->ending, thread);
    } else if (event == PTRACE_EVENT_SECCOMP && enter_call(box, thread, &call)) {
        struct row *row = row_of(&tracer->calls, thread);
        row->value = call.number_or_result;
        if (is_fork(call.number_or_result) && tracer->ending.count > 0) {
            hold_fork(row);
            return;
        }
        request = PTRACE_SYSCALL;
    } else if (stop == CALL_RETURN) {
        leave_call(box, thread, followed, call.number_or_result);
    }
    /* Any other stop is for a signal, which is delivered. This fails only for a thread that has been killed. */
    sys(ptrace, request, thread, 0, event || stop == CALL_RETURN ? 0 : number);
}

/* An orphan is reported a second time, to the init as its new parent, and has no row by then. */
static int collect_thread(struct tracer *tracer, int thread, int *status, struct rusage *usage)
{
    struct row *process = find_row(&tracer->processes, thread);
    uint64_t cpu_time = process ? clock_nanos(clock_of(thread)) : 0;
    int result = sys(wait4, thread, status, WALL, usage);
    forget_call(tracer, thread);
    struct row *ending = find_row(&tracer->ending, thread);
    if (ending) {
        remove_row(&tracer->ending, ending);
        if (tracer->ending.count == 0)
            release_forks(tracer);
    }
    if (process) {
        tracer->ended_cpu_time += cpu_time;
        tracer->ended_faults += usage->minor_faults;
        if (process->handle >= 0)
            sys(timer_delete, process->handle);
        remove_row(&tracer->processes, process);
    }
    return result;
}

int await_child(struct sandbox *box, int options, int *status, struct rusage *usage)
{
    if (!box->meter.tracer.active)
        return sys(wait4, -1, status, options | WALL, usage);
    /* This only looks, since a process's clock goes when it is collected. */
    struct child_info child = { 0 };
    int error = sys(waitid, P_ALL, 0, &child, options | WEXITED | WNOWAIT | WALL, NULL);
    if (error || !child.pid)
        return error;
    box->meter.events++;
    if (child.code != CLD_TRAPPED)
        return collect_thread(&box->meter.tracer, child.pid, status, usage);
    resume(box, child.pid, child.status);
    *status = child.status << 8 | 0x7f;
    return child.pid;
}

uint64_t traced_cpu_time(const struct tracer *tracer)
{
    uint64_t total = tracer->ended_cpu_time;
    for (size_t i = 0; i < tracer->processes.count; i++)
        total += clock_nanos(clock_of(tracer->processes.rows[i].key));
    return total;
}

bool wake_within(struct tracer *tracer, uint64_t cpu_time)
{
    /* Such a timer rings only once the thread is out of the kernel. */
    if (!tracer->active || tracer->calls.count > 0 || tracer->processes.count > MOST_TIMERS)
        return false;
    for (size_t i = 0; i < tracer->processes.count; i++) {
        struct row *process = &tracer->processes.rows[i];
        int clock = clock_of(process->key);
        if (process->handle < 0)
            process->handle = create_timer(clock);
        if (process->handle < 0 ||
            set_timer(process->handle, clock_nanos(clock) + cpu_time / tracer->processes.count, 0) < 0)
            return false;
    }
    return true;
}
