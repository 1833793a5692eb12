/* Bounds a call that has no flag not to wait, or whose descriptor's blocking mode is another's to choose. */
#pragma once

#include "sys/runtime.h"

/* Makes a call by its number. If that takes longer, returns the count so far or -EAGAIN. */
long call_within(uint64_t nanos, long call, long a, long b, long c);

/* For a read or a write. */
static inline long transfer_briefly(long call, int fd, char *bytes, size_t size)
{
    return call_within(5 * MILLISECOND, call, fd, (long)bytes, size);
}
