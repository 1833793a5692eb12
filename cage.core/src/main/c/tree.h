/*
 * The root while it is being built. Every path is resolved as if it already were the root, so no link leads out of it,
 * and nothing is ever created on a file system that is not one of the sandbox's own.
 */
#pragma once

#include "files.h"

enum {
    MOST_OWN_MOUNTS = 2048
};

struct own_mount {
    int fd;
    bool seal; /* scaffolding, which becomes read-only once the root is built */
    uint64_t device;
};

struct tree {
    int root;
    struct own_mount *own; /* the tmpfs mounts that were made here */
    size_t own_count;
};

/* All of these return -errno on failure. */

/* Returns a new, detached file system. The options are pairs of key and value, NULL for a flag, and end with NULL. */
int create_mount(const char *type, const char *const *options, int attributes);

/* Returns a new, detached tmpfs, which the tree owns. */
int create_tmpfs(struct tree *tree, const char *mode, uint64_t size, bool seal);
int create_scaffolding(struct tree *tree);

int attach(int mount, int point);
int open_in_tree(const struct tree *tree, const char *path, int flags);

/* Returned, as an error, where a mount point could only be made by changing a folder of the host. */
enum {
    ON_THE_HOST = -10000
};

/* Returns the folder in which the last part of the path can be created, and points *name at that part. */
int open_own_parent(struct tree *tree, const char *path, const char **name);

/* Returns the folder or file at the path, which is created if it is missing. */
int open_mount_point(struct tree *tree, const char *path, bool folder);
