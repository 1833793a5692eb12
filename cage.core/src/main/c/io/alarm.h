/* Bounds a call on a device whose blocking mode is the caller's, and which has no flag not to wait. */
#pragma once

#include "sys/runtime.h"

/* Makes a read or a write, by its number. If that would wait, returns the count so far or -EAGAIN within a moment. */
long transfer_briefly(long call, int fd, char *bytes, size_t size);
