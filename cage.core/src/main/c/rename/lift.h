/*
 * Puts a file or a folder of an overlay wholly in the upper layer. Overlayfs ties a folder to the lower one for good,
 * so each that has one gives its entries to a new twin. Take the three steps in order. Each returns 0 or -errno.
 */
#pragma once

#include "sys/files.h"
#include "sys/table.h"

/* A name in a folder. */
struct entry {
    int folder;
    const char *name;
};

struct lift {
    uint32_t uid, gid;
    uint64_t mount;
    uint64_t password; /* the deputy's, for a setgid bit */
    int proc;
    bool (*is_interrupted)(void);
    /* A copy parts a file from its other names. By its former inode, these hold the copy for those names to link. */
    struct table copies;
    int most_held; /* the highest descriptor for that */
};

static inline int open_folder(struct entry entry)
{
    return open_at(entry.folder, entry.name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
}

/* Fails for a mount inside with EBUSY, and for what overlayfs cannot copy with EXDEV. */
int check_tree(struct lift *lift, struct entry top);

/* Copies all files to the upper layer. Between two, it can fail with EINTR. */
int copy_up_tree(struct lift *lift, struct entry top);

/*
 * Moves the entries to the twins, and the top twin into the folder's place. After an error it moves them back. The top
 * twin has the spare name if that is free, and else a hidden one. A kill leaves each file in the folder or its twin.
 */
int detach_tree(struct lift *lift, struct entry folder, struct entry spare);
