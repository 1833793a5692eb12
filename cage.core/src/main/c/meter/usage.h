/* What the sandbox uses: from its cgroup where it has one, else from tracing it and from samples of /proc. */
#pragma once

#include "meter/hoard.h"
#include "meter/scratch.h"
#include "meter/sockets.h"
#include "meter/tracer.h"
#include "sys/protocol.h"

struct budget;

/* The CPU time of processes that are not traced, as samples have seen it grow. */
struct progress {
    struct table processes; /* by pid: the ticks that were last seen, and part of the start time as the handle */
    uint32_t pass;
    uint64_t ticks;
};

/* The sampled memory of the sandbox, or of one budget's processes. */
struct gauge {
    uint64_t limit; /* 0 if it is not sampled */
    uint64_t peak;
    uint64_t most_mapped; /* the most of files that one process was seen to have resident */
    uint64_t next_look;

    /* For a budget. */
    uint64_t mark;
    struct scratch scratch;
};

struct meter {
    int own_proc; /* -1 if the sandbox has none, and the host's must be searched */
    struct tracer tracer;
    uint64_t events; /* commands that started, and stops and ends of traced threads */
    struct budget *budgets;

    /* For a sandbox that is not traced. */
    struct table known; /* the processes of the last look */
    uint64_t activity;  /* their CPU time before it; 0 forces another */
    struct progress progress;

    /* For memory that is sampled. */
    int *tmpfs;
    size_t tmpfs_count;
    struct hoard hoard;
    struct sockets sockets;
    uint64_t page_size;
    struct gauge gauge;
};

/* What a sandbox says of itself. */
struct sample {
    uint32_t processes;
    uint64_t cpu_time; /* in nanoseconds, with that of processes that have ended */
    uint64_t memory;   /* what counts against its limit; without one, the processes' resident sets added up */
};

struct usage {
    uint64_t cpu_time, peak_memory;
    enum source cpu_source, memory_source;
};

void open_meter(struct sandbox *box);

/* Returns whether the meter keeps the descriptor. */
bool meter_tmpfs(struct meter *meter, int mount);

struct sample take_sample(struct sandbox *box);

/* Of all that ran so far. */
uint64_t cpu_time_used(struct sandbox *box);

/* Of the processes with a mark, or for 0 of all. Takes the time of those that the init has collected. `progress` may be
   NULL. */
uint64_t sample_cpu_time(const struct sandbox *box, uint64_t mark, uint64_t collected, struct progress *progress);

/* For a sandbox that is not traced, at far less cost than a sample: whether any of it has run since the last call. */
bool has_run(struct sandbox *box);

/* Of one command and the children that it waited for. */
struct usage usage_of_command(const struct rusage *waited);

/* Each takes another account's figure, if that shows more. */
void raise_cpu_time(struct usage *usage, uint64_t cpu_time, enum source source);
void raise_peak_memory(struct usage *usage, uint64_t peak, enum source source);

/* Of all that ran, once it has been collected. */
struct usage usage_of_sandbox(const struct sandbox *box);
