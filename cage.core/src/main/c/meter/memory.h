/* Measures the memory of a sandbox that has a limit and no cgroup. Its result is the meter's peak_memory. */
#pragma once

#include "supervise/members.h"

static inline bool samples_memory(const struct sandbox *box)
{
    return box->meter.tmpfs;
}

void open_memory_meter(struct meter *meter, size_t most_mounts);

/* Returns what counts against the limit: all that the kernel could not drop and read back from a disk. */
uint64_t sample_memory(struct sandbox *box);

/* For a traced process that is about to give memory back, or to end. */
void look_before_release(struct sandbox *box, int pid);

/* For a traced process that is about to execute a program. Its high-water mark stays, and what made it goes. */
void note_mapped_files(struct sandbox *box, int pid);

/* For a process that has ended. Its high-water mark shows a spike that no sample saw. */
void note_high_water(struct sandbox *box, const struct rusage *ended);
