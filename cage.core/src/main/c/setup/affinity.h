/*
 * Pins a sandbox to its plan's processors. The stage takes them, and every later process inherits them.
 *
 * Only sched_setaffinity leads out again, and its mask is in memory, where a filter cannot judge it. So the filter
 * never lets that call through. The init makes it instead, with a copy of the mask that is cut down as a cpuset would
 * cut it.
 */
#pragma once

#include "plan.h"

struct sandbox;

enum {
    CPU_TEXT_SIZE = 2 * LARGEST_CPU_MASK + 1
};

static inline bool is_pinned(const struct plan *plan)
{
    return plan->cpus.size > 0;
}

/* Gives this process exactly the plan's processors, if it names any, and returns 0. Otherwise returns -errno, which is
   -EINVAL if one is not to be had, and describes those that are: the bytes of their mask, in hexadecimal. */
int take_processors(const struct sandbox *box, char available[CPU_TEXT_SIZE]);

/* The same for the stage, which reports a failure and exits. */
void pin_stage(const struct sandbox *box);

/* How much is to be read of a mask that a command says has this size. */
static inline uint32_t size_to_read(const struct plan *plan, uint32_t size)
{
    return MIN(size, plan->cpus.size);
}

/* Gives a thread of the sandbox those of a mask's processors that the plan has. Returns 0 or -errno. */
int move_within_plan(const struct sandbox *box, int thread, uint8_t *mask, uint32_t size);
