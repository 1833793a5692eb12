/* What the sandbox uses: from its cgroup where it has one, else from samples of /proc. */
#pragma once

#include "files.h"
#include "protocol.h"

struct sandbox;
struct tick_record;

struct meter {
    int own_proc; /* -1 if the sandbox has none, and the host's must be searched */
    int *tmpfs;   /* kept only for a memory limit that is sampled */
    size_t tmpfs_count;
    uint64_t memfd_device, page_size;
    struct tick_record *records; /* the processes of the last sample, and room for the next one's */
    size_t record_count, generation;
    uint64_t sampled_ticks, peak_memory;
};

struct sample {
    uint32_t processes;
    uint64_t cpu_time; /* in nanoseconds, with that of processes that have ended */
    uint64_t resident; /* the processes' resident sets, added up */
    uint64_t memory;   /* what counts against a limit; measured only if there is one */
};

struct usage {
    uint64_t cpu_time, peak_memory;
    enum source cpu_source, memory_source;
};

void open_meter(struct sandbox *box);

/* Returns whether the meter keeps the descriptor. */
bool meter_tmpfs(struct meter *meter, int mount);

struct sample take_sample(struct sandbox *box);
uint64_t cgroup_cpu_time(const struct sandbox *box);

/* Of one command and the children that it waited for. */
struct usage usage_of_command(const struct rusage *waited);

/* Of all that ran, once it has been collected. */
struct usage usage_of_sandbox(const struct sandbox *box);
