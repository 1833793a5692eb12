/* A root under construction, as the files of this folder share it. Whatever fails here ends the set-up. */
#pragma once

#include "rootfs/tree.h"
#include "setup/ruleset.h"

struct builder {
    struct sandbox *box;
    struct tree tree;
    struct file_rules rules;
    struct statx host_root;
    int yard;
    int origin;       /* the caller's working directory, where relative sources start */
    uint32_t index;   /* of the mount at work */
    struct list rest; /* the mounts after it */
    uint64_t lined;   /* the files that the root's lining shows, and that so need no mount */
};

/* Only the first mounts have one. */
static inline uint64_t bit_of_mount(uint32_t index)
{
    return index < 64 ? 1ull << index : 0;
}

static inline struct place must_reach(const struct builder *builder, struct place place)
{
    if (place.at == ON_THE_HOST)
        must_at(-ENOENT, STEP_MOUNT_POINT_MISSING, builder->index);
    must_at(place.at, STEP_MOUNT_POINT, builder->index);
    return place;
}

static inline int must_mount(const struct builder *builder, int result)
{
    return must_at(result, STEP_MOUNT, builder->index);
}

static inline void mount_at(struct builder *builder, int mount, const char *target, bool folder)
{
    must_mount(builder, mount);
    struct place point = must_reach(builder, find_mount_point(&builder->tree, target, folder));
    must_mount(builder, attach(mount, point.at, point.name));
}

static inline void must_open_up(const struct builder *builder, int place, enum opening opening)
{
    must(open_up(&builder->rules, place, opening), STEP_LANDLOCK);
}
