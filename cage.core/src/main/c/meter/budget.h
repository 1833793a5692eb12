/*
 * The limits of one further command, and what its processes have used of them.
 *
 * Its processes are those that carry its mark: a value of RLIMIT_LOCKS, which the kernel no longer enforces. Every
 * child inherits that, whatever becomes of its parent and its session, and the command's filter lets none change it.
 * They are traced where that is possible, and else sampled. A budget lasts until the last of them has gone.
 */
#pragma once

#include "sandbox.h"

struct budget {
    struct budget *next;
    uint64_t mark;
    bool traced;
    bool has_job;
    bool was_empty; /* at the last check */
    bool doomed;    /* its processes are killed as they are found */
    enum limit passed;
    uint64_t due; /* when to check next */

    uint64_t cpu_limit, cpu_time;
    uint64_t ended_cpu_time; /* of the processes that the init has collected */
    struct progress progress;

    struct gauge gauge;
    uint64_t memory, largest_process;
};

/* For a command whose stdin is ready. Returns 0 or -errno. */
int open_budget(struct sandbox *box, const struct command *command, int input, struct budget **budget);

/* Once the command is executing. Until then its process has the init's memory. */
void start_budget(struct budget *budget);

/* For a job that needs it no more. */
void release_budget(struct budget *budget);

/* Each returns NULL if there is none. */
struct budget *find_budget(const struct sandbox *box, uint64_t mark);
struct budget *budget_of(const struct sandbox *box, int thread);

/* Returns the tightest limit on the memory of a thread's process, or 0. */
uint64_t memory_limit_of(const struct sandbox *box, int thread);

/* For a process that the init has collected. `clock` is its own CPU time, if it was traced. */
void charge_budget(struct sandbox *box, struct budget *budget, uint64_t clock, const struct rusage *ended);

/* Measures now, and returns a limit that has been passed. */
enum limit judge_budget(struct sandbox *box, struct budget *budget);

/* Raises the figures of a command and the children that it waited for to those of all its processes. */
void add_budget_usage(struct sandbox *box, struct budget *budget, struct usage *usage);

void doom_budget(struct budget *budget);

void watch_budgets(struct watches *watches, const struct sandbox *box);

/* Makes the checks that are due, and kills the processes of each budget that has been passed. */
void check_budgets(struct sandbox *box);
