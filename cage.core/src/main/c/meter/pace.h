/* How fast processes are assumed to use things up, which sets how soon they could next be in trouble. */
#pragma once

#include "sys/runtime.h"

enum {
    MEMORY_PER_MILLISECOND = 16 << 20,
    BUSY_PROCESSORS = 16
};

#define SHORTEST_PAUSE (4 * MILLISECOND)
#define LONGEST_PAUSE (100 * MILLISECOND)

/* Each returns CPU time, and takes 0 for no limit. */
static inline uint64_t time_to_spend(uint64_t limit, uint64_t cpu_time)
{
    return limit ? limit - MIN(cpu_time, limit) : SECOND * BUSY_PROCESSORS;
}

static inline uint64_t time_to_fill(uint64_t limit, uint64_t memory)
{
    return limit ? MIN((limit - MIN(memory, limit)) / MEMORY_PER_MILLISECOND, 1000) * MILLISECOND : SECOND;
}

static inline uint64_t safe_pause(uint64_t to_spend, uint64_t to_fill, uint64_t longest)
{
    return MAX(MIN(MIN(to_spend / BUSY_PROCESSORS, to_fill), longest), SHORTEST_PAUSE);
}
