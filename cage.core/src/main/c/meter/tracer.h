/*
 * Without a cgroup, the init traces a sandbox that has limits. It then sees each process start and end, whoever waits
 * for it, and the few calls that can take or give back much memory at once. Java's filter picks those calls.
 * It also traces a launch that is observed, which stops at every call, any sandbox without namespaces, and one with a
 * copy-on-write folder (rename/calls.h) or a fake root (fakeroot/calls.h). In any other it traces just the commands
 * that have a budget.
 */
#pragma once

#include "observe/observer.h"

struct budget;
struct sandbox;

struct tracer {
    bool active;            /* it traces every process */
    bool used;              /* it has traced any */
    struct table processes; /* by pid, those that have not ended; the handle is a timer on its CPU time, and the value
                               the mark of its budget */
    struct table
        calls; /* by thread, a call that is followed to its return: the number as the handle, and the first argument */
    struct table ending; /* threads that have begun to exit, other than the first of a process */
    uint64_t ended_cpu_time, ended_faults, refused_forks;
    bool left_behind; /* the command has ended, and the init does not hold the rest, which may run on */
    struct observer observer;
};

/* Whether the init tries to trace a command with this budget, which may be NULL. */
bool wants_tracing(const struct sandbox *box, const struct budget *budget);

/* Tries to trace a child that has not yet executed its command. Returns whether it does. */
bool trace_child(struct sandbox *box, int pid, struct budget *budget);

int process_of(const struct tracer *tracer, int thread);

/* As wait4 for any child. It lets a traced thread that has stopped go on, and reports that as any other stop. */
int await_child(struct sandbox *box, int options, int *status, struct rusage *usage);

static inline bool is_stop(int status)
{
    return (status & 0xff) == 0x7f;
}

/* Of all that ran. */
uint64_t traced_cpu_time(const struct tracer *tracer);

/* Of the processes with a mark that have not been collected, or for 0 of all. */
uint64_t live_cpu_time(const struct tracer *tracer, uint64_t mark);

bool traces_marked(const struct tracer *tracer, uint64_t mark);

/* Has the init woken by a stop or a timer before the processes have used so much more CPU time. Returns false if it
   cannot promise that. */
bool wake_within(struct tracer *tracer, uint64_t cpu_time);
