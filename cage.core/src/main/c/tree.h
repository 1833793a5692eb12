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
    int last;                /* the descriptor of the place that was found last */
    const char *last_folder; /* its path, if it is a folder of the sandbox's own; `last_length` bytes count */
    size_t last_length;
};

/* A name in a folder, or with an empty name the descriptor itself. The tree keeps it open until it finds another. */
struct place {
    int at;
    const char *name;
};

/* All of these return -errno on failure. */

/* Returns a new, detached file system. The options are pairs of key and value, NULL for a flag, and end with NULL. */
int create_mount(const char *type, const char *const *options, int attributes);

/* Returns a new, detached tmpfs, which the tree owns. */
int create_tmpfs(struct tree *tree, const char *mode, uint64_t size, bool seal);
int create_scaffolding(struct tree *tree);

int attach(int mount, int at, const char *name);

/* Returned, as an error, where a mount point could only be made by changing a folder of the host. */
enum {
    ON_THE_HOST = -10000
};

/* Returns where the last part of the path can be created. The path must outlive the tree, here and below. */
struct place find_own_place(struct tree *tree, const char *path);

/* Returns the folder or file at the path, which is created if it is missing. */
struct place find_mount_point(struct tree *tree, const char *path, bool folder);
