#include "rootfs/sources.h"

#include "setup/idmap.h"

uint64_t bind_attributes(uint32_t flags)
{
    return MOUNT_ATTR_NOSUID | (flags & ENTRY_DEVICE ? 0 : MOUNT_ATTR_NODEV) |
           (flags & ENTRY_READ_ONLY ? MOUNT_ATTR_RDONLY : 0);
}

int open_source(const struct mount *mount)
{
    return mount->flags & ENTRY_NO_LINKS ? open_without_links(mount->source, O_PATH)
                                         : open_at(AT_FDCWD, mount->source, O_PATH);
}

static int clone_source(const struct mount *mount)
{
    int flags = OPEN_TREE_CLONE | AT_RECURSIVE | O_CLOEXEC;
    if (!(mount->flags & ENTRY_NO_LINKS))
        return sys(open_tree, AT_FDCWD, mount->source, flags);
    /* open_tree cannot be told to refuse a link on the way. */
    int source = open_source(mount);
    int tree = source < 0 ? source : sys(open_tree, source, "", flags | AT_EMPTY_PATH);
    release(&source);
    return tree;
}

static int copy_tree(const struct mount *mount)
{
    int tree = clone_source(mount);
    /* A copy stays a peer of the host's mount, and would share later mounts with it, until it is made private. */
    struct mount_attr attributes = { .set = bind_attributes(mount->flags), .propagation = MS_PRIVATE };
    int error =
        tree < 0 ? tree : sys(mount_setattr, tree, "", AT_EMPTY_PATH | AT_RECURSIVE, &attributes, sizeof attributes);
    if (error)
        release(&tree);
    return error ? error : tree;
}

/* The plan's mounts are followed by one more source: the folder of the copy-on-write layers. */
static struct mount next_source(const struct plan *plan, struct reader *mounts, uint32_t index)
{
    struct mount mount = { MOUNT_BIND, ENTRY_CALLERS, plan->layer_folder, "", 0, 0 };
    if (index < plan->mounts.count)
        mount = take_mount(mounts);
    if (mount.kind == MOUNT_OVERLAY || mount.kind == MOUNT_SCRATCH)
        mount.flags |= ENTRY_READ_ONLY;
    else if (mount.kind != MOUNT_BIND)
        mount.source = "";
    return mount;
}

/* The lock tells later launches that the layers are still in use, even when their JVM is gone. */
static void hold_layers(struct sandbox *box)
{
    box->layers = must(open_at(AT_FDCWD, box->plan.layer_folder, O_RDONLY | O_DIRECTORY), STEP_LAYER);
    struct flock shared = { 0 };
    must(sys(fcntl, must(open_at(box->layers, "lock", O_RDONLY), STEP_LAYER), F_OFD_SETLK, &shared), STEP_LAYER);
}

/* Whoever clears the cache locks the file beside a root first, and so spares one that is held. */
static int hold_cached_root(const char *folder, uint32_t index)
{
    static const char suffix[] = ".use";
    char path[PATH_MAX + sizeof suffix];
    size_t length = strlen(folder);
    must_at(length < PATH_MAX ? 0 : -ENAMETOOLONG, STEP_MOUNT_SOURCE, index);
    memcpy((char *)memcpy(path, folder, length) + length, suffix, sizeof suffix);

    int lock = must_at(open_at(AT_FDCWD, path, O_RDONLY), STEP_MOUNT_SOURCE, index);
    struct flock shared = { 0 };
    int error = sys(fcntl, lock, F_OFD_SETLK, &shared);
    must_at(error == -EAGAIN ? -EBUSY : error, STEP_MOUNT_SOURCE, index);

    /* If the cache was cleared between the two calls, this lock guards nothing, though the root may be back. */
    struct statx held, named;
    must_at(status_at(lock, "", 0, &held), STEP_MOUNT_SOURCE, index);
    must_at(status_at(AT_FDCWD, path, 0, &named), STEP_MOUNT_SOURCE, index);
    must_at(held.inode == named.inode ? 0 : -EBUSY, STEP_MOUNT_SOURCE, index);
    return lock;
}

/* systemd-tmpfiles removes old files, but spares a folder that is locked. The descriptor stays open for that. */
static void ward_off_cleaners(const char *folder)
{
    int inner = open_at(AT_FDCWD, folder, O_PATH);
    sys(flock, open_at(inner, "..", O_RDONLY | O_DIRECTORY), LOCK_SH | LOCK_NB);
    release(&inner);
}

/* Closing would not do while the stage has its copy of the descriptor. */
void release_cached_root(struct sandbox *box)
{
    struct flock none = { .type = F_UNLCK };
    if (box->root_use >= 0)
        sys(fcntl, box->root_use, F_OFD_SETLK, &none);
}

/* Mapping swaps root with the command's uid on the host, and so would take a source that this uid owns away from it. */
static bool belongs_to_command(const struct plan *plan, int tree)
{
    const char *host_uid = plan->uid_map; /* its first line is the command's uid inside, then on the host */
    while (*host_uid && *host_uid != ' ')
        host_uid++;
    struct statx status;
    return status_at(tree, "", 0, &status) == 0 && status.uid == parse_number(host_uid);
}

void hold_sources(struct sandbox *box)
{
    if (box->plan.layer_folder[0])
        hold_layers(box);
    struct reader mounts = box->plan.mounts.items;
    for (uint32_t i = 0; i < box->plan.mounts.count && box->root_use < 0; i++) {
        struct mount mount = take_mount(&mounts);
        if (mount.flags & ENTRY_CACHED) {
            box->root_use = hold_cached_root(mount.source, i);
            ward_off_cleaners(mount.source);
        }
    }
}

void copy_callers_sources(struct sandbox *box)
{
    const struct plan *plan = &box->plan;
    box->trees = must_allocate((plan->mounts.count + 1) * sizeof(int));

    int mapping = -1;
    bool all_mapped = true;
    struct reader mounts = plan->mounts.items;
    for (uint32_t i = 0; i <= plan->mounts.count; i++) {
        struct mount mount = next_source(plan, &mounts, i);
        box->trees[i] = -1;
        if (!planned(box, PLAN_ROOT_CALLER) || !(mount.flags & ENTRY_CALLERS) || !mount.source[0])
            continue;
        /* A container's root may not mount here. The init then tries, and reports a source that is really bad. */
        int tree = box->trees[i] = copy_tree(&mount);
        if (tree >= 0 && belongs_to_command(plan, tree))
            continue;
        if (tree >= 0 && mapping < 0)
            mapping = must(create_mapping(box->host_proc, plan->bind_uid_map, plan->bind_gid_map), STEP_USER_NAMESPACE);
        /* A file system without id-mapping stays plain, which gives the command less access and never more. */
        struct mount_attr mapped = { .set = MOUNT_ATTR_IDMAP, .user_namespace = mapping };
        all_mapped &=
            tree >= 0 && sys(mount_setattr, tree, "", AT_EMPTY_PATH | AT_RECURSIVE, &mapped, sizeof mapped) == 0;
    }
    if (mapping >= 0 && all_mapped)
        box->features |= FEATURE_ID_MAPPED;
    release(&mapping);
}

void copy_remaining_sources(struct sandbox *box)
{
    struct reader mounts = box->plan.mounts.items;
    for (uint32_t i = 0; i <= box->plan.mounts.count; i++) {
        struct mount mount = next_source(&box->plan, &mounts, i);
        if (box->trees[i] >= 0 || !mount.source[0] || mount.flags & ENTRY_OPTIONAL)
            continue;
        box->trees[i] = must_at(copy_tree(&mount), i < box->plan.mounts.count ? STEP_MOUNT_SOURCE : STEP_LAYER, i);
    }
}

/* The mounts that came with a new user namespace are locked, so a copy that would leave one out is refused. */
bool has_submounts(int origin, const char *path)
{
    int alone = sys(open_tree, origin, path, OPEN_TREE_CLONE | AT_NO_AUTOMOUNT | O_CLOEXEC);
    bool refused = alone < 0;
    release(&alone);
    return refused;
}
