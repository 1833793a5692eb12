/* Samples the memory of a sandbox that has no cgroup. */
#pragma once

#include "members.h"

struct memory_tally {
    uint32_t processes;
    uint64_t resident;
    uint64_t anonymous, page_tables, shared; /* a page that several processes map is in these once for each */
    uint64_t descriptors, memfd_bytes, memfds[64];
    size_t memfd_count;
};

void open_memory_meter(struct meter *meter, size_t most_mounts);
void tally_process(const struct sandbox *box, struct memory_tally *tally, int process);

/* What counts against the limit: all that the kernel could not drop and read back from a disk. */
uint64_t total_memory(const struct sandbox *box, const struct memory_tally *tally);
