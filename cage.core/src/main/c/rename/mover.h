/*
 * The process that readies what one rename moves. It counts as one of the sandbox's, and dies with them. It keeps
 * the init's capabilities without using them, so that no command can read it. SIGTERM ends it, unless it is moving.
 */
#pragma once

#include "sandbox.h"

struct move_operand {
    int start; /* the thread's root, for a path that is absolute */
    char path[PATH_MAX];
};

struct move {
    struct move_operand from, to;
    bool exchanges;
    int status; /* the thread's file of that name in /proc */
};

/* Returns its pid, or -errno. */
int fork_mover(const struct sandbox *box, struct move *move);

/* Takes its status. Returns the -errno for a rename that overlayfs still refuses, or -EINTR if it gave way to a signal.
 */
static inline int refusal_of_mover(int status)
{
    return status >> 8 ? -(status >> 8) : -EXDEV;
}
