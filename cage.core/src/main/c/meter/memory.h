/* Measures the memory of a sandbox that has a limit and no cgroup, or of a budget. Its result is a gauge's peak. */
#pragma once

#include "supervise/members.h"

static inline bool samples_memory(const struct sandbox *box)
{
    return box->meter.tmpfs;
}

void open_memory_meter(struct sandbox *box);

/* For the processes with a mark, whose command gets `input` as its stdin. */
void open_command_gauge(struct sandbox *box, struct gauge *gauge, uint64_t limit, uint64_t mark, int input);

/* Returns what counts against the limit: all that the kernel could not drop and read back from a disk. For a
   budget, only what its processes map or hold open. */
uint64_t sample_memory(struct sandbox *box, struct gauge *gauge);

/* The same for the whole sandbox, only to tell: it raises no peak, and so ends nothing. */
uint64_t present_memory(struct sandbox *box);

/* For a traced process that is about to give memory back, or to end. */
void look_before_release(struct sandbox *box, int pid);

/* For a traced process that is about to execute a program. Its high-water mark stays, and what made it goes. */
void note_mapped_files(struct sandbox *box, int pid);

/* For a process that has ended. Its high-water mark shows a spike that no sample saw. */
void note_high_water(const struct sandbox *box, struct gauge *gauge, const struct rusage *ended);
