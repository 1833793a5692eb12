#include "rootfs/linings.h"

#include "rootfs/yard.h"

enum {
    DEEPEST_MIRROR = 64,
    MIRROR_SIZE = 1 << 30, /* which stands for half a million folders */
    OPEN_TO_ALL = 05
};

/* A lining holds no link, and nobody else can reach it, so its paths are safe. */
static int lay(int lining, const char *path, const struct mount *file)
{
    char copy[PATH_MAX];
    size_t length = strlen(path);
    if (length >= sizeof copy)
        return -ENAMETOOLONG;
    memcpy(copy, path, length + 1);
    for (size_t end = 1; end < length; end++) {
        if (copy[end] != '/')
            continue;
        copy[end] = 0;
        sys(mkdirat, lining, copy + 1, 0755); /* if this fails, so does the last step */
        copy[end] = '/';
    }
    return file ? create_file(lining, copy + 1, file->source, file->source_size) : sys(mkdirat, lining, copy + 1, 0755);
}

static bool binds_file(const struct mount *mount, int source)
{
    struct statx status;
    return mount->kind == MOUNT_BIND && status_at(source, "", 0, &status) == 0 && !is_type(&status, S_IFDIR);
}

/* Whether nothing of the root is in the way of a lower layer's entry. */
static bool root_lacks(const struct tree *tree, const char *path)
{
    struct open_how how = { O_PATH | O_NOFOLLOW | O_CLOEXEC, 0, RESOLVE_IN_ROOT | RESOLVE_NO_SYMLINKS };
    int found = sys(openat2, tree->root, path, &how, sizeof how);
    bool lacks = found == -ENOENT;
    release(&found);
    return lacks;
}

uint64_t line_with_points(const struct builder *builder, const char *lining)
{
    static const struct mount empty = { .source = "" };
    uint64_t shown = 0;
    must_mount(builder, sys(mkdirat, builder->yard, lining, 0755));
    int top = must_mount(builder, open_at(builder->yard, lining, O_PATH));
    struct list rest = builder->rest;
    for (uint32_t index = builder->index + 1; rest.count > 0; rest.count--, index++) {
        struct mount mount = take_mount(&rest.items);
        /* A point that cannot be laid here is made the slow way, or is reported, when its turn comes. */
        if (!(mount.flags & ENTRY_IN_ROOT))
            continue;
        if (mount.kind != MOUNT_FILE)
            lay(top, mount.target, binds_file(&mount, builder->box->trees[index]) ? &empty : NULL);
        else if (root_lacks(&builder->tree, mount.target) && lay(top, mount.target, &mount) == 0)
            shown |= bit_of_mount(index);
    }
    release(&top);
    return shown;
}

static int mirror_entries(int folder, int twin, int depth);

/* What the command may not look into stays another's. */
static int mirror_folder(int parent, int twin_parent, const char *name, int depth)
{
    struct statx status;
    int folder = open_at(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW), twin = -1, error = 0;
    if (folder < 0 || status_at(folder, "", 0, &status) < 0 || (status.mode & OPEN_TO_ALL) != OPEN_TO_ALL) {
        release(&folder);
        return 0;
    }
    error = sys(mkdirat, twin_parent, name, (status.mode & 01777) | 0700);
    /* Each folder in it would add a link. File systems that do not count them say 1. */
    if (!error && status.links != 2 && depth < DEEPEST_MIRROR) {
        twin = open_at(twin_parent, name, O_PATH);
        error = twin < 0 ? twin : mirror_entries(folder, twin, depth + 1);
    }
    release(&folder);
    release(&twin);
    /* Programs compare the time of a cache with that of its folder. */
    return error ? error : give_time(twin_parent, name, &status);
}

static int mirror_entries(int folder, int twin, int depth)
{
    struct listing listing = { .fd = folder };
    int error = 0;
    for (const char *name; !error && (name = next_name(&listing));)
        if (type_of_name(name) == DT_DIR || type_of_name(name) == DT_UNKNOWN)
            error = mirror_folder(folder, twin, name, depth);
    return error ? error : listing.end;
}

static int open_lining(struct builder *builder, const char *lining)
{
    int top = must_mount(builder, create_tmpfs(&builder->tree, "0755", MIRROR_SIZE, true));
    must_mount(builder, park(builder->yard, top, lining));
    return top;
}

bool line_root_part(struct builder *builder, const struct mount *part, int source, const char *lining)
{
    int top = -1;
    struct statx status;
    must_mount(builder, status_at(source, "", 0, &status));
    if (status.uid != builder->box->plan.uid) {
        int folder = must_mount(builder, open_at(source, ".", O_RDONLY | O_DIRECTORY));
        must_mount(builder, mirror_entries(folder, top = open_lining(builder, lining), 0));
        release(&folder);
    }
    for (struct list rest = builder->rest; rest.count > 0; rest.count--) {
        struct mount seed = take_mount(&rest.items);
        const char *path = seed.flags & ENTRY_SEED ? after_prefix(seed.target, part->target) : NULL;
        if (!path || path[0] != '/')
            continue;
        top = top >= 0 ? top : open_lining(builder, lining);
        int error = lay(top, path, &seed);
        must_mount(builder, error == -EEXIST ? 0 : error);
    }
    return top >= 0;
}
