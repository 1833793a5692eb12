/* The way to a hidden or protected path from the top of the mount that holds it, name by name. */
#pragma once

#include "plan.h"
#include "sys/protocol.h"
#include "sys/text.h"

struct way {
    const char *rest; /* empty, or it starts with a slash */
    char name[257];   /* one that is too long is cut, and is then still too long for the kernel */
};

/* Takes the next of a list of mounts if it is a cover, which belongs to the last one that was none. */
static inline bool take_cover(struct list *mounts, struct mount *cover)
{
    struct reader next = mounts->items;
    if (mounts->count == 0 || (*cover = take_mount(&next)).kind < MOUNT_HIDDEN)
        return false;
    *mounts = (struct list){ mounts->count - 1, next };
    return true;
}

static inline struct way way_to(const struct mount *cover, const struct mount *holder)
{
    return (struct way){ .rest = cover->target + MIN(strlen(holder->target), strlen(cover->target)) };
}

static inline bool take_name(struct way *way)
{
    if (!way->rest[0])
        return false;
    size_t length = 0;
    for (way->rest++; way->rest[0] && way->rest[0] != '/'; way->rest++)
        if (length < sizeof way->name - 1)
            way->name[length++] = way->rest[0];
    way->name[length] = 0;
    return true;
}
