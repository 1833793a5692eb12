/* Makes a new folder look like another. */
#pragma once

#include "sys/files.h"

/* Takes STATX_ACCESSED or one of its kin. */
static inline struct timespec time_of(const struct statx *status, int which)
{
    return (struct timespec){ status->times[which], (uint32_t)status->times[which + 1] };
}

/* These take the deputy's password, and return 0 or -errno. */
static inline int give_mode(int folder, uint32_t mode, uint64_t password)
{
    return sys(fchmodat, folder, ".", mode & ~S_IFMT, 0, 0, password);
}

/* Gives the twin the folder's mode, ACLs and extended attributes. */
int give_likeness(int folder, const struct statx *status, int twin, uint64_t password);

static inline void give_times(const struct statx *status, int folder)
{
    const struct timespec times[] = { time_of(status, STATX_ACCESSED), time_of(status, STATX_MODIFIED) };
    sys(utimensat, folder, NULL, times, 0);
}
