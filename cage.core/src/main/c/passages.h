/*
 * A socket or FIFO is a passage to whoever has its other end, and a read-only mount does not close it. Two things do:
 * Landlock's rules (ruleset.h), which also hold for one that appears later, and a search at the launch, which covers
 * what it finds. The search is for what the rules miss: sockets before Linux 7.1, a folder that inherits the rights of
 * a writable one above it, and reading from a FIFO.
 */
#pragma once

#include "files.h"

static inline bool is_passage(const struct statx *status)
{
    return is_type(status, S_IFSOCK) || is_type(status, S_IFIFO);
}

struct search {
    int top;            /* an attached folder */
    bool has_submounts; /* a listing gives the type of what lies under a mount, so each entry needs a look */
    bool thorough;      /* if not, only the reading of FIFOs is at stake, and the search stays near the top */
};

/* Covers the passages beneath a folder. Returns 0 or -errno. */
int close_passages(const struct search *search);
