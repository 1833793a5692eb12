/*
 * The Landlock ruleset: scopes, TCP ports, and where a FIFO may be opened for writing or a socket be connected to.
 *
 * Landlock cannot tell a FIFO from a file, so it denies writing everywhere but in the mounts that allow it anyway. A
 * socket that the sandbox made itself needs no rule.
 */
#pragma once

#include "sandbox.h"

enum opening {
    FOR_OWN_FOLDER, /* for writing; the other two for connecting as well */
    FOR_HOSTS_FOLDER,
    FOR_HOSTS_FILE
};

struct file_rules {
    int ruleset;
    uint64_t handled; /* none if the kernel or the plan allows no rules for files */
};

/* Sets the sandbox's ruleset, which is -1 if this kernel has nothing that the plan needs, and notes its features. */
struct file_rules begin_ruleset(struct sandbox *box);

/* Opens a file, or all that is or will be beneath a folder, further mounts included. Returns 0 or -errno. */
int open_up(const struct file_rules *rules, int place, enum opening opening);

/* Adds the plan's ports, and returns the sandbox's ruleset. */
int create_ruleset(struct sandbox *box);

/* Returns 0 or -errno. */
int enforce_ruleset(int ruleset);
