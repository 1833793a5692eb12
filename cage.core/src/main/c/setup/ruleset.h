/*
 * The Landlock ruleset: scopes, TCP ports, and where a FIFO may be opened for writing or a socket be connected to.
 *
 * Landlock cannot tell a FIFO from a file, so it denies writing everywhere but in the mounts that allow it anyway. A
 * socket that the sandbox made itself needs no rule.
 */
#pragma once

#include "sandbox.h"

enum {
    ABI_WITH_RENAMES = 2,
    ABI_WITH_TRUNCATION = 3,
    ABI_WITH_PORTS = 4,
    ABI_WITH_SCOPES = 6,
    ABI_WITH_SOCKETS = 9
};

enum {
    LANDLOCK_EXECUTE = 1 << 0,
    LANDLOCK_WRITE_FILE = 1 << 1,
    LANDLOCK_READ_FILE = 1 << 2,
    LANDLOCK_READ_DIR = 1 << 3,
    LANDLOCK_MAKE_CHAR = 1 << 6,
    LANDLOCK_MAKE_BLOCK = 1 << 11,
    LANDLOCK_REFER = 1 << 13,
    LANDLOCK_TRUNCATE = 1 << 14,
    LANDLOCK_RESOLVE_UNIX = 1 << 16
};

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

/* Each returns 0 or -errno. */
int add_file_rule(int ruleset, int place, uint64_t access);
int enforce_ruleset(int ruleset);
