/*
 * A socket or FIFO is a passage to whoever has its other end, and a read-only mount does not close it. Two things do:
 * Landlock's rules (ruleset.h), which also hold for one that appears later, and a search at the launch, which covers
 * what it finds. The rules alone would miss sockets before Linux 7.1, a folder that inherits the rights of a writable
 * one above it, and on any kernel the reading of a FIFO, which takes the bytes from the host's reader.
 */
#pragma once

#include "sys/files.h"

static inline bool is_passage(const struct statx *status)
{
    return is_type(status, S_IFSOCK) || is_type(status, S_IFIFO);
}

struct search {
    int top;      /* an attached folder */
    int original; /* the same among the host's mounts, or negative if the init cannot reach it there */
    bool only_finds;
};

/* Covers the passages beneath a folder. Returns 0 or -errno. */
int close_passages(const struct search *search);

/* Where nothing can be covered, and the init guards sockets. Returns -EEXIST if a FIFO or a device lies beneath the
   folder, otherwise 0 or another -errno. */
int find_passages(int folder, bool among_mounts);
