#include "rootfs/covers.h"

#include "rootfs/placeholders.h"
#include "rootfs/way.h"
#include "rootfs/yard.h"

enum {
    SHELF_SIZE = 4096
};

/* The cover at work, and how far the walk to it has come. */
struct walk {
    struct builder *builder;
    const struct mount *holder;
    struct mount cover;
    uint32_t index;
    struct way way;
    int at;
    struct statx status;
};

static struct walk begin_walks(struct builder *builder, const struct mount *holder)
{
    return (struct walk){ builder, holder, .index = builder->index, .at = -1 };
}

static int must_cover(const struct walk *walk, int result)
{
    return must_at(result, STEP_COVER, walk->index);
}

static bool next_walk(struct walk *walk, struct list *rest)
{
    release(&walk->at);
    if (!take_cover(rest, &walk->cover))
        return false;
    walk->index++;
    walk->way = way_to(&walk->cover, walk->holder);
    return true;
}

static void arrive(struct walk *walk, int place)
{
    release(&walk->at);
    walk->at = must_cover(walk, place);
    must_cover(walk, status_at(place, "", 0, &walk->status));
}

static int open_next(const struct walk *walk)
{
    return open_at(walk->at, walk->way.name, O_PATH | O_NOFOLLOW);
}

static void must_watch(const struct walk *walk, int next)
{
    must_at(notice_renames(walk->builder->box, next, walk->at), STEP_COVER_WATCH, walk->index);
}

/* Returns the new mount. */
static int bind_on_itself(const struct walk *walk, uint64_t attributes)
{
    struct mount_attr changes = { .set = attributes, .propagation = MS_PRIVATE };
    int copy =
        must_cover(walk, sys(open_tree, walk->at, "", OPEN_TREE_CLONE | AT_EMPTY_PATH | AT_RECURSIVE | O_CLOEXEC));
    must_cover(walk, sys(mount_setattr, copy, "", AT_EMPTY_PATH | AT_RECURSIVE, &changes, sizeof changes));
    must_cover(walk, attach(copy, walk->at, ""));
    return copy;
}

static int open_holder(const struct walk *walk)
{
    return must_cover(walk, open_in_tree(&walk->builder->tree, walk->holder->target, O_PATH));
}

/* They have a placeholder's mode, by which Java knows a copy in the upper layer from that of a folder of the host. */
static void lay_mount_point(struct walk *walk, const char *layer)
{
    struct way way = walk->way;
    arrive(walk, open_at(walk->builder->yard, layer, O_PATH));
    while (take_name(&way)) {
        int error = sys(mkdirat, walk->at, way.name, PLACEHOLDER_MODE);
        arrive(walk, error && error != -EEXIST ? error : open_at(walk->at, way.name, O_PATH));
    }
}

/* An overlay keeps a file that it has found. But a folder, with its mounts, goes where it is next found beneath. */
static void watch_lower_folders(struct walk *walk, int lower)
{
    arrive(walk, sys(fcntl, lower, F_DUPFD_CLOEXEC, 0));
    while (take_name(&walk->way)) {
        int folder = open_at(walk->at, walk->way.name, O_PATH | O_NOFOLLOW | O_DIRECTORY);
        if (folder == -ENOENT || folder == -ENOTDIR)
            return;
        must_watch(walk, must_cover(walk, folder));
        arrive(walk, folder);
    }
}

bool prepare_layers(struct builder *builder, const struct mount *holder, int lower, const char *bottom)
{
    bool laid = false;
    struct walk walk = begin_walks(builder, holder);
    for (struct list rest = builder->rest; next_walk(&walk, &rest);) {
        if (walk.cover.flags & ENTRY_VACANT) {
            must_cover(&walk, laid ? 0 : sys(mkdirat, builder->yard, bottom, 0755));
            laid = true;
            lay_mount_point(&walk, bottom);
        }
        watch_lower_folders(&walk, lower);
    }
    return laid;
}

static void pin_folders(struct walk *walk, int top)
{
    arrive(walk, sys(fcntl, top, F_DUPFD_CLOEXEC, 0));
    while (take_name(&walk->way) && walk->way.rest[0]) {
        uint64_t above = walk->status.mount;
        arrive(walk, open_next(walk));
        if (walk->status.mount == above)
            arrive(walk, bind_on_itself(walk, 0));
    }
}

/* A root that is covered would go with the old one. So its copy takes the pins, in a place that /dev will hide. */
static void shelve(struct walk *walk, int copy)
{
    int shelf = create_tmpfs(&walk->builder->tree, "0", SHELF_SIZE, true);
    mount_at(walk->builder, shelf, "/dev", true);
    must_cover(walk, park(shelf, copy, "pins"));
}

static void pin_all_folders(struct builder *builder, const struct mount *holder)
{
    struct walk walk = begin_walks(builder, holder);
    bool is_root = !holder->target[0];
    int top = -1, copy = -1;
    for (struct list rest = builder->rest; next_walk(&walk, &rest);) {
        if (parent_length(walk.way.rest, strlen(walk.way.rest)) == 0)
            continue;
        if (top < 0) {
            top = open_holder(&walk);
            copy =
                must_cover(&walk, sys(open_tree, top, "", OPEN_TREE_CLONE | AT_EMPTY_PATH | AT_RECURSIVE | O_CLOEXEC));
            if (is_root)
                shelve(&walk, copy);
        }
        pin_folders(&walk, is_root ? copy : top);
    }
    if (top >= 0 && !is_root)
        must_cover(&walk, attach(copy, top, ""));
    release(&top);
    release(&copy);
}

/* A workspace's earlier sandbox, or the host just now, can have put another link there, or one where none was. */
static void check_link(const struct walk *walk)
{
    char content[PATH_MAX] = "";
    if (is_type(&walk->status, S_IFLNK))
        must_cover(walk, read_link(walk->at, "", content, sizeof content));
    must_cover(walk, equal(content, walk->cover.source) ? 0 : -ELOOP);
}

static int mount_cover(const struct walk *walk)
{
    if (walk->cover.kind != MOUNT_HIDDEN) {
        check_link(walk);
        return bind_on_itself(walk, walk->cover.kind == MOUNT_PROTECTED ? MOUNT_ATTR_RDONLY : 0);
    }
    int blank = must_cover(walk, copy_blank(is_type(&walk->status, S_IFDIR) ? BLANK_FOLDER : BLANK_FILE));
    must_cover(walk, attach(blank, walk->at, ""));
    return blank;
}

static void add_cover(struct walk *walk)
{
    struct sandbox *box = walk->builder->box;
    struct post post = { .top = open_holder(walk), .way = walk->way.rest, .index = walk->index };
    arrive(walk, sys(fcntl, post.top, F_DUPFD_CLOEXEC, 0));
    while (take_name(&walk->way)) {
        int next = open_next(walk);
        if (next == -ENOENT && walk->holder->flags & ENTRY_READ_ONLY) {
            /* In a copy of the folder's entries, the path stays missing whatever the host creates. */
            post.mount = must_cover(walk, make_own(&walk->builder->tree, walk->at));
            walk->at = -1;
            add_post(box, post);
            return;
        }
        if (next >= 0 && walk->holder->kind != MOUNT_OVERLAY && walk->holder->kind != MOUNT_SCRATCH)
            must_watch(walk, next);
        arrive(walk, next);
        post.length = walk->way.rest - post.way;
    }
    post.mount = mount_cover(walk);
    add_post(box, post);
}

void add_covers(struct builder *builder, const struct mount *holder)
{
    struct mount first;
    struct list rest = builder->rest;
    if (!planned(builder->box, PLAN_COVERS) || !take_cover(&rest, &first))
        return;
    /* In a root's layer only a folder that a command has made can be renamed, which takes an earlier sandbox. */
    if (holder->flags & ENTRY_ROOT_PART ? planned(builder->box, PLAN_WORKSPACE) : !(holder->flags & ENTRY_READ_ONLY))
        pin_all_folders(builder, holder);
    struct walk walk = begin_walks(builder, holder);
    while (next_walk(&walk, &builder->rest))
        add_cover(&walk);
    builder->index = walk.index;
    forget_place(&builder->tree);
}
