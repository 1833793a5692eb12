/*
 * Without a cgroup, the init traces a sandbox that has limits. It then sees each process start and end, whoever waits
 * for it, and the few calls that can take or give back much memory at once. Java's filter picks those calls.
 * It also traces a launch that is observed, which stops at every call, any sandbox without namespaces, and one with a
 * copy-on-write folder (rename/calls.h).
 */
#pragma once

#include "observe/observer.h"

struct sandbox;

struct tracer {
    bool active;
    struct table processes; /* by pid, those that have not ended; the handle is a timer on its CPU time */
    struct table calls;     /* by thread, the number of a call that is followed to its return */
    struct table ending;    /* threads that have begun to exit, other than the first of a process */
    uint64_t ended_cpu_time, ended_faults, refused_forks;
    bool left_behind; /* the command has ended, and the init does not hold the rest, which may run on */
    struct observer observer;
};

/* Tries to trace a child that has not yet executed its command. Returns whether it does. */
bool trace_child(struct sandbox *box, int pid);

int process_of(const struct tracer *tracer, int thread);

/* As wait4 for any child. It lets a traced thread that has stopped go on, and reports that as any other stop. */
int await_child(struct sandbox *box, int options, int *status, struct rusage *usage);

static inline bool is_stop(int status)
{
    return (status & 0xff) == 0x7f;
}

/* Of all that ran. */
uint64_t traced_cpu_time(const struct tracer *tracer);

/* Has the init woken by a stop or a timer before the processes have used so much more CPU time. Returns false if it
   cannot promise that. */
bool wake_within(struct tracer *tracer, uint64_t cpu_time);
