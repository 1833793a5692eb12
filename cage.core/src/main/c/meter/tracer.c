#include "meter/tracer.h"

#include "landlock/census.h"
#include "landlock/detour.h"
#include "landlock/ids.h"
#include "meter/budget.h"
#include "meter/memory.h"
#include "supervise/job.h"
#include "sys/timer.h"

enum {
    MOST_TIMERS = 64,
    HELD = 1 /* the mark of a call that has not been let go on */
};

/* Unless it traces every command, the init shares a filter with them that denies this call. */
#define trace(box, request, thread, address, data)                                                                     \
    sys(ptrace, request, thread, address, data, 0, (box)->deputy.password)

static void note_process(struct sandbox *box, int pid)
{
    struct row *process = row_of(&box->meter.tracer.processes, pid);
    const struct budget *budget = budget_of(box, pid);
    if (budget)
        process->value = budget->mark;
    if (budget && budget->doomed)
        signal_command(box, pid, SIGKILL);
}

static void note_thread(struct sandbox *box, int thread)
{
    if (sys(clock_gettime, clock_of(thread), &(struct timespec){ 0 }) == 0)
        note_process(box, thread);
    if (box->isolation->supervised)
        count_in(&box->supervisor, thread);
}

/* The child's own first stop may come later, and it may also be gone by now. */
static void note_child(struct sandbox *box, int parent)
{
    uint64_t child = 0;
    trace(box, PTRACE_GETEVENTMSG, parent, 0, &child);
    if (is_traced(child))
        note_thread(box, child);
    note_fork(box, parent, child);
}

/* For an id that no longer stands for the same thread in the same memory. */
static void forget_id(struct sandbox *box, int thread, int status)
{
    forget_thread(box, thread, status);
    forget_rename(box, thread, status);
    forget_as_root(box, thread);
    forget_detour(&box->supervisor, thread);
    close_window(&box->supervisor, thread);
    remove_key(&box->supervisor.addressed, thread);
    leave_memory(&box->supervisor, thread);
}

static bool traces_all(const struct sandbox *box)
{
    return box->plan.traced_filter.size || box->isolation->supervised;
}

bool wants_tracing(const struct sandbox *box, const struct budget *budget)
{
    return traces_all(box) || (budget && !planned(box, PLAN_DEBUGGERS));
}

bool trace_child(struct sandbox *box, int pid, struct budget *budget)
{
    struct tracer *tracer = &box->meter.tracer;
    bool sees_exits = samples_memory(box) || box->plan.limits.processes || (budget && budget->gauge.limit);
    bool observed = box->plan.observed_calls.size > 0;
    long options = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACESECCOMP | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                   PTRACE_O_TRACECLONE | (sees_exits ? PTRACE_O_TRACEEXIT : 0) | (observed ? PTRACE_O_TRACEEXEC : 0);
    /* Where the init judges calls, none may go on unjudged: after the init's end, or under an id that exec took over.
     */
    if (box->isolation->supervised || planned(box, PLAN_FAKE_ROOT))
        options |= PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL;
    if (trace(box, PTRACE_SEIZE, pid, 0, options) < 0)
        return false;
    tracer->used = true;
    tracer->active = traces_all(box);
    note_thread(box, pid);
    if (budget) {
        budget->traced = true;
        row_of(&tracer->processes, pid)->value = budget->mark; /* it may not carry that yet */
    }
    if (observed && !box->main->pid && !tracer->observer.active)
        begin_observing(box);
    return true;
}

int process_of(const struct tracer *tracer, int thread)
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
        if (trace(box, PTRACE_PEEKDATA, thread, call->arguments[3], &word) < 0)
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
        if (planned(box, PLAN_FAKE_ROOT))
            enter_as_root(box, thread, call);
        if (is_rename(call->number_or_result))
            enter_rename(box, thread, call);
        return !is_fork(call->number_or_result) || box->plan.limits.processes;
    }
}

/* Where the sandbox has a limit on memory, the deputy answers in the kernel's place, and this is not reached. */
static void amend_sysinfo(const struct sandbox *box, int thread, uint64_t address)
{
    uint64_t limit = memory_limit_of(box, thread), words[sizeof(struct sysinfo) / 8];
    struct sysinfo shown = limited_sysinfo(limit);
    memcpy(words, &shown, sizeof words);
    for (size_t i = 0; limit && i < COUNT(words); i++)
        trace(box, PTRACE_POKEDATA, thread, address + 8 * i, words[i]);
}

static void leave_call(struct sandbox *box, int thread, const struct row *call, long result)
{
    struct tracer *tracer = &box->meter.tracer;
    long number = call->handle;
    if (is_fork(number))
        tracer->refused_forks += result == -EAGAIN;
    else if (number == SYS_memfd_create && result >= 0)
        hold_new_memfd(box, process_of(tracer, thread), thread, result);
    else if (number == SYS_mmap && result >= 0)
        note_new_mapping(box, process_of(tracer, thread), result);
    else if (number == SYS_sysinfo && result == 0)
        amend_sysinfo(box, thread, call->value);
}

/* Returns the call that the thread was in, or one with the number -1. */
static struct row forget_call(struct tracer *tracer, int thread)
{
    struct row *row = find_row(&tracer->calls, thread);
    struct row call = row ? *row : (struct row){ .handle = -1 };
    if (row)
        remove_row(&tracer->calls, row);
    return call;
}

/* Until now the init has only looked at the stop, and the kernel would report it again. */
static void take_stop(int thread)
{
    struct child_info stop;
    sys(waitid, P_PID, thread, &stop, WSTOPPED | WNOHANG | WALL, NULL);
}

static void hold(struct row *call)
{
    take_stop(call->key);
    call->mark = HELD;
}

static void release_held(const struct sandbox *box, struct table *calls)
{
    for (struct row *call = calls->rows; call < calls->rows + calls->count; call++) {
        if (call->mark == HELD)
            trace(box, PTRACE_SYSCALL, call->key, 0, 0);
        call->mark = 0;
    }
}

/* A thread that executes a program takes over the id of its process, and no end is reported for its own. */
static void note_exec(struct sandbox *box, int thread)
{
    uint64_t former = thread;
    take_stop(thread); /* before that, the kernel refuses every request under the new id */
    trace(box, PTRACE_GETEVENTMSG, thread, 0, &former);
    forget_id(box, former, 0);
    forget_id(box, thread, 0);
    if (box->isolation->supervised && former != (uint64_t)thread)
        count_out(box, former, false);
    if (box->isolation->supervised && is_closed(box, thread))
        signal_command(box, thread, SIGKILL);
}

/* The supervisor gets sysinfo from its listener. A stop at that call is for a budget. */
static bool is_for_supervisor(const struct sandbox *box, long number)
{
    return number != SYS_sysinfo && shape_of(&box->plan, number).service != SERVICE_NONE;
}

static void resume(struct sandbox *box, int thread, int stop, bool in_turns)
{
    struct tracer *tracer = &box->meter.tracer;
    int event = stop >> 8, number = stop & 0xff, request = tracer->observer.active ? PTRACE_SYSCALL : PTRACE_CONT;
    struct row followed = forget_call(tracer, thread);
    struct call_info call = { .number_or_result = -1 };
    if (event == PTRACE_EVENT_SECCOMP || stop == CALL_STOP)
        trace(box, PTRACE_GET_SYSCALL_INFO, thread, sizeof call, &call);
    if (stop == CALL_STOP && is_rename(followed.handle) && leave_rename(box, thread, &call.number_or_result)) {
        take_stop(thread);
        send_movers(box);
        return;
    }
    if (stop == CALL_STOP)
        leave_as_root(box, thread, followed.handle, &call.number_or_result);
    if (stop == CALL_STOP && tracer->observer.active)
        observe_call(box, thread, &call);

    if (event == PTRACE_EVENT_STOP && number != SIGTRAP) {
        note_thread(box, thread);
        request = PTRACE_LISTEN; /* a signal stopped its process, which must stay so until SIGCONT */
    } else if (event == PTRACE_EVENT_STOP) {
        note_thread(box, thread);
    } else if (event >= PTRACE_EVENT_FORK && event <= PTRACE_EVENT_CLONE &&
               (box->isolation->supervised || box->meter.budgets)) {
        note_child(box, thread);
    } else if (event == PTRACE_EVENT_EXIT && find_row(&tracer->processes, thread)) {
        look_before_release(box, thread);
    } else if (event == PTRACE_EVENT_EXIT) {
        row_of(&tracer->ending, thread);
    } else if (event == PTRACE_EVENT_SECCOMP && is_for_supervisor(box, call.number_or_result)) {
        serve_stop(box, thread, &call);
    } else if (event == PTRACE_EVENT_SECCOMP && enter_call(box, thread, &call)) {
        struct row *row = row_of(&tracer->calls, thread);
        row->handle = call.number_or_result;
        row->value = call.arguments[0];
        /* A traced thread counts as a process until the init has collected it, which is well after a join has returned.
           So a fork waits for the threads that are ending. */
        if (is_fork(call.number_or_result) && tracer->ending.count > 0) {
            hold(row);
            return;
        }
        request = PTRACE_SYSCALL;
    } else if (stop == CALL_STOP && call.kind == CALL_EXIT) {
        leave_call(box, thread, &followed, call.number_or_result);
    } else if (event == PTRACE_EVENT_EXEC) {
        note_exec(box, thread);
    }
    if (box->supervisor.killing)
        signal_command(box, thread, SIGKILL);
    else if (box->isolation->supervised && follow_detour(box, thread, stop, &call) && request == PTRACE_CONT)
        request = PTRACE_SYSCALL;
    if (stop == CALL_STOP && in_turns) {
        hold(row_of(&tracer->observer.threads, thread));
        return;
    }
    /* Any other stop is for a signal, which is delivered. This fails only for a thread that has been killed. */
    trace(box, request, thread, 0, event || stop == CALL_STOP ? 0 : number);
}

/* An orphan is reported a second time, to the init as its new parent, and has no row by then. */
static int collect_thread(struct sandbox *box, int thread, int *status, struct rusage *usage)
{
    struct tracer *tracer = &box->meter.tracer;
    struct row *process = find_row(&tracer->processes, thread);
    uint64_t cpu_time = process ? clock_nanos(clock_of(thread)) : 0;
    struct budget *budget = process ? find_budget(box, process->value) : budget_of(box, thread);
    int result = sys(wait4, thread, status, WALL, usage);
    if (budget && (process || !budget->traced))
        charge_budget(box, budget, cpu_time, usage);
    forget_call(tracer, thread);
    forget_id(box, thread, *status);
    tracer->left_behind = thread == box->main->pid && !box->isolation->holds_all;
    struct row *ending = find_row(&tracer->ending, thread);
    if (ending) {
        remove_row(&tracer->ending, ending);
        if (tracer->ending.count == 0)
            release_held(box, &tracer->calls);
    }
    if (process) {
        tracer->ended_cpu_time += cpu_time;
        tracer->ended_faults += usage->minor_faults;
        if (process->handle >= 0)
            sys(timer_delete, process->handle);
        remove_row(&tracer->processes, process);
    }
    if (box->isolation->supervised)
        count_out(box, thread, process);
    return result;
}

int await_child(struct sandbox *box, int options, int *status, struct rusage *usage)
{
    if (!box->meter.tracer.used && !box->meter.budgets)
        return sys(wait4, -1, status, options | WALL, usage);
    if (box->meter.tracer.left_behind)
        return -ECHILD;
    /* The kernel reports the first thread that has stopped, so one that makes call after call could starve the rest.
       Observed threads go on together, once each has had its turn. */
    bool in_turns = box->meter.tracer.observer.active && options & WNOHANG;
    /* This only looks, since a process's clock and its mark go when it is collected. */
    struct child_info child = { 0 };
    int error = sys(waitid, P_ALL, 0, &child, options | WEXITED | WNOWAIT | WALL, NULL);
    if (error || !child.pid) {
        release_held(box, &box->meter.tracer.observer.threads);
        return error;
    }
    box->meter.events++;
    if (child.code != CLD_TRAPPED)
        return collect_thread(box, child.pid, status, usage);
    uint64_t before = begin_charging(box);
    resume(box, child.pid, child.status, in_turns);
    end_charging(box, before);
    *status = child.status << 8 | 0x7f;
    return child.pid;
}

uint64_t live_cpu_time(const struct tracer *tracer, uint64_t mark)
{
    uint64_t total = 0;
    for (size_t i = 0; i < tracer->processes.count; i++)
        if (!mark || tracer->processes.rows[i].value == mark)
            total += clock_nanos(clock_of(tracer->processes.rows[i].key));
    return total;
}

uint64_t traced_cpu_time(const struct tracer *tracer)
{
    return tracer->ended_cpu_time + live_cpu_time(tracer, 0);
}

bool traces_marked(const struct tracer *tracer, uint64_t mark)
{
    for (size_t i = 0; i < tracer->processes.count; i++)
        if (tracer->processes.rows[i].value == mark)
            return true;
    return false;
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
