/* From the init's clone to the command's exec. */
#pragma once

#include "supervise/job.h"

enum tracing {
    UNDECIDED,
    TRACED,
    UNTRACED
};

/*
 * Until it executes, the child runs in the init's memory, since a copy would cost a fifth of a short command. The init
 * does not wait for it meanwhile, so the child touches nothing but this, and the frames that the copies point into.
 */
struct launch {
    size_t size; /* of this mapping, whose top is the child's stack */
    struct sandbox box;
    struct job job;
    int parent;
    uint64_t mark; /* of its budget, or 0 */
    enum tracing tracing;
    uint32_t held;               /* until the caller has looked the child up */
    uint32_t shares_descriptors; /* with the init, until it has made its listener */
    int listener;
    int started; /* a pipe that closes when the child executes or exits. A held child writes to it first. */

    /* From the child, in memory so that no filter can keep it from reporting. */
    uint32_t host_pid;
    uint64_t start_time;
    long error; /* 0 unless a step failed */
    enum step step;
    uint32_t index;
    char missing[256]; /* the interpreter or loader that `path` needs */
    char path[PATH_MAX];

    const char *vectors[]; /* the arguments and the environment */
};

/* Returns NULL without memory. */
struct launch *create_launch(const struct sandbox *box, const struct job *job, int started);

/* Lets a child go on that waits to be traced. */
void release_launch(struct launch *launch, bool traced);
/* Waits until a supervised child has descriptors of its own, or has ended. Returns its listener, if it made one. */
int await_listener(struct launch *launch, int pid);
/* Lets a held child execute. */
void let_execute(struct launch *launch);

void free_launch(struct launch **launch);

/* Takes a struct launch. */
_Noreturn void become_command(void *argument);
