/* What the sandbox uses: from its cgroup where it has one, else from tracing it and from samples of /proc. */
#pragma once

#include "meter/hoard.h"
#include "meter/sockets.h"
#include "meter/tracer.h"
#include "sys/protocol.h"

struct meter {
    int own_proc; /* -1 if the sandbox has none, and the host's must be searched */
    struct tracer tracer;
    uint64_t events; /* commands that started, and stops and ends of traced threads */

    /* For a sandbox that is not traced. */
    struct table known;    /* the processes of the last look */
    uint64_t activity;     /* their CPU time before it; 0 forces another */
    struct table progress; /* by pid: the ticks that were last seen, and part of the start time as the handle */
    uint32_t pass;
    uint64_t sampled_ticks;

    /* For memory that is sampled. */
    int *tmpfs;
    size_t tmpfs_count;
    struct hoard hoard;
    struct sockets sockets;
    uint64_t page_size, peak_memory;
    uint64_t most_mapped; /* the most of files that one process was seen to have resident */
    uint64_t next_look;
};

/* What a sandbox says of itself. */
struct sample {
    uint32_t processes;
    uint64_t cpu_time; /* in nanoseconds, with that of processes that have ended */
    uint64_t resident; /* the processes' resident sets, added up */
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

/* For a sandbox that is not traced, at far less cost than a sample: whether any of it has run since the last call. */
bool has_run(struct sandbox *box);

/* Of one command and the children that it waited for. */
struct usage usage_of_command(const struct rusage *waited);

/* Of all that ran, once it has been collected. */
struct usage usage_of_sandbox(const struct sandbox *box);
