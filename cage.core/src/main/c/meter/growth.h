/*
 * How much the sandbox's anonymous shared mappings hold, which the kernel tells to no ordinary user. Each of their
 * pages cost the sandbox a fault, and made the host's shared memory grow at that moment. So they count as much as both
 * agree.
 */
#pragma once

#include "sys/runtime.h"

struct growth {
    uint64_t bytes;
    uint64_t counted, faulted; /* at the last sample */
    int64_t rest;              /* of the host's shared memory, without what was counted */
    int64_t least_rest;        /* since the first mapping */
    uint64_t unmatched;        /* recent growth for which there was no fault */
};

/* For the first mapping, before it is touched. */
void begin_growth(struct growth *growth);

/* Takes the mappings' sizes, the bytes of all the sandbox's other shared memory, and those of all its faults so far. */
uint64_t bytes_in_mappings(struct growth *growth, uint64_t mapped, uint64_t counted, uint64_t faulted);
