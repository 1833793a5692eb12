#include "rootfs/root.h"

#include "rootfs/binds.h"
#include "rootfs/covers.h"
#include "rootfs/overlays.h"
#include "rootfs/scratch.h"
#include "rootfs/sources.h"
#include "rootfs/yard.h"

static struct phrase write_to_yard(const struct builder *builder, const struct mount *mount)
{
    struct phrase path = phrase(YARD "/file", builder->index, "");
    must_mount(builder, create_file(AT_FDCWD, path.text, mount->source, mount->source_size));
    return path;
}

/* In a given root the file may exist, so it is written elsewhere and mounted. */
static void add_file_by_mount(struct builder *builder, const struct mount *mount)
{
    int file = copy_from_yard(write_to_yard(builder, mount).text);
    mount_at(builder, file, mount->target, false);
    release(&file);
}

static void add_cover(struct builder *builder, const struct mount *mount)
{
    struct place point = find_place(&builder->tree, mount->target);
    struct statx status;
    int error = point.at < 0 ? point.at : status_at(point.at, point.name, AT_SYMLINK_NOFOLLOW, &status);
    if (error == -ENOENT)
        return;
    must_mount(builder, error);
    must_mount(builder, mount->source_size
                            ? bind_by_path(write_to_yard(builder, mount).text, point, MOUNT_ATTR_RDONLY)
                            : cover_steady(point, is_type(&status, S_IFDIR) ? BLANK_FOLDER : BLANK_FILE));
}

static void add_file_or_link(struct builder *builder, const struct mount *mount)
{
    struct place place = must_reach(builder, find_own_place(&builder->tree, mount->target));
    int error = mount->kind == MOUNT_FILE ? create_file(place.at, place.name, mount->source, mount->source_size)
                                          : sys(symlinkat, mount->source, place.at, place.name);
    /* A workspace's root has the link from its first sandbox. */
    must_mount(builder, error == -EEXIST && mount->flags & ENTRY_OPTIONAL ? 0 : error);
}

/* If a file or a link is in the way, only a command that needs the folder has to fail. */
static void add_folder(struct builder *builder, const struct mount *mount)
{
    struct place place = find_mount_point(&builder->tree, mount->target, true);
    if (place.at != -ENOTDIR && place.at != -EEXIST && place.at != -ELOOP && place.at != ON_THE_HOST)
        must_reach(builder, place);
}

static void add_tmpfs(struct builder *builder, const struct mount *mount)
{
    bool read_only = mount->flags & ENTRY_READ_ONLY;
    int tmpfs = create_tmpfs(&builder->tree, mount->source, mount->size, read_only);
    mount_at(builder, tmpfs, mount->target, true);
    if (!read_only)
        must_open_up(builder, tmpfs, FOR_OWN_FOLDER);
}

/* What is not a process's own stays read-only, and the init shows as it would in a read-only proc. */
static void guard_proc(struct builder *builder, int proc, int whole)
{
    static const char *const guarded[][2] = { { YARD "/whole/1", "1" },
                                              { YARD "/whole/sys", "sys" },
                                              { YARD "/whole/pressure", "pressure" } };
    must_mount(builder, park(builder->yard, whole, "whole"));
    for (size_t i = 0; i < COUNT(guarded); i++) {
        int error = bind_by_path(guarded[i][0], (struct place){ proc, guarded[i][1] }, MOUNT_ATTR_RDONLY);
        must_mount(builder, error == -ENOENT ? 0 : error);
    }
}

static void add_proc(struct builder *builder, const struct mount *mount)
{
    const int attributes = MOUNT_ATTR_NODEV | MOUNT_ATTR_NOEXEC;
    /* The meter's shows every process, also one that runs an unreadable program. */
    int whole = must_mount(builder, create_mount("proc", (const char *[]){ NULL }, attributes | MOUNT_ATTR_RDONLY));
    release(&builder->box->meter.own_proc);
    builder->box->meter.own_proc = whole;
    if (mount->flags & ENTRY_READ_ONLY) {
        mount_at(builder, whole, mount->target, true);
        return;
    }
    /* An ordinary caller's command owns the init's oom_score_adj and autogroup, so a writable /proc hides the init. */
    int proc = create_mount("proc", (const char *[]){ "hidepid", mount->source, NULL }, attributes);
    mount_at(builder, proc, mount->target, true);
    must_open_up(builder, proc, FOR_OWN_FOLDER);
    if (!(mount->flags & ENTRY_MOUNTABLE))
        guard_proc(builder, proc, whole);
    release(&proc);
}

static void add_devpts(struct builder *builder, const struct mount *mount)
{
    const char *options[] = { "ptmxmode", "0666", "mode", "0620", "max", "256", NULL };
    int devpts = create_mount("devpts", options, MOUNT_ATTR_NOEXEC);
    mount_at(builder, devpts, mount->target, true);
    must_open_up(builder, devpts, FOR_OWN_FOLDER);
    release(&devpts);
}

static void add(struct builder *builder, const struct mount *mount, bool given_root)
{
    int *source = &builder->box->trees[builder->index];
    if (mount->flags & ENTRY_SEED || builder->lined & bit_of_mount(builder->index))
        return;
    switch (mount->kind) {
    case MOUNT_BIND:
        if (mount->flags & ENTRY_OPTIONAL)
            add_optional_bind(builder, mount);
        else if (!mount->target[0])
            add_given_root(builder, mount, source);
        else
            add_bind(builder, mount, source);
        break;
    case MOUNT_OVERLAY:
        add_overlay(builder, mount, source);
        break;
    case MOUNT_SCRATCH:
        add_scratch(builder, mount, source);
        break;
    case MOUNT_FOLDER:
        add_folder(builder, mount);
        break;
    case MOUNT_TMPFS:
        add_tmpfs(builder, mount);
        break;
    case MOUNT_PROC:
        add_proc(builder, mount);
        break;
    case MOUNT_DEVPTS:
        add_devpts(builder, mount);
        break;
    default:
        if (mount->flags & ENTRY_COVER)
            add_cover(builder, mount);
        else if (mount->kind == MOUNT_FILE && given_root && !(mount->flags & ENTRY_PLACED))
            add_file_by_mount(builder, mount);
        else
            add_file_or_link(builder, mount);
    }
}

static void open_site(struct builder *builder, bool given_root)
{
    struct tree *tree = &builder->tree;
    int site = open_at(AT_FDCWD, YARD, O_PATH);
    must(attach(builder->yard = create_scaffolding(tree), site, ""), STEP_ROOT);
    release(&site);
    must(sys(mkdirat, builder->yard, "root", 0755), STEP_ROOT);
    /* A given root is the first mount, and lands on this folder. */
    tree->root = must(given_root ? open_at(builder->yard, "root", O_PATH) : create_scaffolding(tree), STEP_ROOT);
    if (!given_root)
        must(attach(tree->root, builder->yard, "root"), STEP_ROOT);

    int *layers = &builder->box->trees[builder->box->plan.mounts.count];
    if (*layers >= 0) {
        must(park(builder->yard, *layers, "layers"), STEP_ROOT);
        add_first_window(builder, *layers);
    }
    release(layers);
}

/*
 * The init goes on writing to its cgroup, and a command may reopen a terminal or FIFO that is its stream. Those are
 * reached through the host's mounts. Nothing in the sandbox lies beneath the host's root, but a bind of that very
 * folder, which binds.c sees to.
 */
static void open_up_host(struct builder *builder)
{
    int root = must(open_at(AT_FDCWD, "/", O_PATH), STEP_ROOT);
    must(status_at(root, "", 0, &builder->host_root), STEP_ROOT);
    must_open_up(builder, root, FOR_OWN_FOLDER);
    release(&root);
}

static void enter_root(const struct tree *tree)
{
    struct mount_attr read_only = { .set = MOUNT_ATTR_RDONLY };
    for (size_t i = 0; i < tree->own_count; i++)
        if (tree->own[i].seal)
            must(sys(mount_setattr, tree->own[i].fd, "", AT_EMPTY_PATH, &read_only, sizeof read_only), STEP_ROOT);

    /* This leaves the old root on top of the new one, from where it is detached, with the yard. */
    must(sys(fchdir, tree->root), STEP_PIVOT);
    must(sys(pivot_root, ".", "."), STEP_PIVOT);
    must(sys(umount2, ".", MNT_DETACH), STEP_PIVOT);
}

/* The meter keeps the tmpfs mounts that the command can fill. */
static void hand_over(struct builder *builder)
{
    struct tree *tree = &builder->tree;
    for (size_t i = 0; i < tree->own_count; i++)
        if (tree->own[i].seal || tree->own[i].fd < 0 || !meter_tmpfs(&builder->box->meter, tree->own[i].fd))
            release(&tree->own[i].fd);
    release(&tree->last);
    release(&builder->origin);
    deallocate(tree->own, MOST_OWN_MOUNTS * sizeof *tree->own);
    deallocate(builder->box->trees, (builder->box->plan.mounts.count + 1) * sizeof(int));
}

void build_root(struct sandbox *box)
{
    const struct plan *plan = &box->plan;
    copy_remaining_sources(box);
    struct builder builder = { .box = box, .tree.last = -1, .rules = begin_ruleset(box) };
    builder.origin = open_at(AT_FDCWD, ".", O_PATH);
    open_up_host(&builder);
    builder.tree.own = must_allocate(MOST_OWN_MOUNTS * sizeof(struct own_mount));
    builder.rest = plan->mounts;
    struct reader first = plan->mounts.items;
    bool given_root = plan->mounts.count > 0 && !take_mount(&first).target[0];

    /* What is created from here on belongs to the command. */
    long umask = sys(umask, 0);
    long fsgid = sys(setfsgid, plan->gid), fsuid = sys(setfsuid, plan->uid);
    open_site(&builder, given_root);
    open_hatch(box, YARD "/hatch");
    for (; builder.index < plan->mounts.count; builder.index++) {
        struct mount mount = take_mount(&builder.rest.items);
        builder.rest.count--;
        add(&builder, &mount, given_root);
        add_covers(&builder, &mount);
    }
    enter_root(&builder.tree);
    begin_sentry(box);
    sys(setfsuid, fsuid);
    sys(setfsgid, fsgid);
    sys(umask, umask);
    hand_over(&builder);
}
