/*
 * The root while it is being built. Every path is resolved as if it already were the root, so no link leads out of it,
 * and nothing is ever created on a file system that is not one of the sandbox's own.
 */
#pragma once

#include "sys/files.h"

enum {
    MOST_OWN_MOUNTS = 2048
};

struct own_mount {
    int fd;    /* -1 for an overlay */
    bool seal; /* scaffolding, which becomes read-only once the root is built */
    uint64_t device;
};

struct tree {
    int root;
    struct own_mount *own; /* the tmpfs mounts that were made here, and the overlays that no host gets */
    size_t own_count;
    int last;                /* the descriptor of the place that was found last */
    const char *last_folder; /* its path, if it is a folder; `last_length` bytes count */
    size_t last_length;
    bool last_is_own;
};

/* A name in a folder, or with an empty name the descriptor itself. The tree keeps it open until it finds another. */
struct place {
    int at;
    const char *name;
};

static inline bool is_same_file(const struct statx *a, const struct statx *b)
{
    return a->device == b->device && a->inode == b->inode;
}

/* All of these return -errno on failure. */

/* Returns a new, detached file system. The options are pairs of key and value, NULL for a flag, and end with NULL. */
int create_mount(const char *type, const char *const *options, int attributes);

/* Returns a new, detached tmpfs, which the tree owns. */
int create_tmpfs(struct tree *tree, const char *mode, uint64_t size, bool seal);
int create_scaffolding(struct tree *tree);

/* Lets mount points be created in an overlay whose changes never reach the host. */
int adopt(struct tree *tree, int overlay);

int attach(int mount, int at, const char *name);

/*
 * Takes half the time of a copy and its attachment. It changes the working directory, and would follow a link at the
 * point, so nobody else must be able to put one there.
 */
int bind_by_path(const char *source, struct place point, uint64_t attributes);

/* Gives one folder a link like that of the same name in another. */
int copy_link(int from, int to, const char *name);

/* Covers a read-only folder with scaffolding that shows the same entries and has room for more, and returns that. */
int make_room(struct tree *tree, int folder);

/* Returned, as an error, where a mount point could only be made by changing a folder of the host. */
enum {
    ON_THE_HOST = -10000
};

/* Takes a folder, and returns one at the same place in which entries can be created. */
int make_own(struct tree *tree, int folder);

int open_in_tree(const struct tree *tree, const char *path, int flags);

/* For whoever has mounted something by other means than the places below. */
void forget_place(struct tree *tree);

/* Returns where the last part of the path would be. The path must outlive the tree, here and below. */
struct place find_place(struct tree *tree, const char *path);

/* Returns where the last part of the path can be created. */
struct place find_own_place(struct tree *tree, const char *path);

/* Returns a new, empty folder or file. */
struct place create_mount_point(struct tree *tree, const char *path, bool folder);

/* Returns the folder or file at the path, which is created if it is missing. */
struct place find_mount_point(struct tree *tree, const char *path, bool folder);
