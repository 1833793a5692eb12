#include "rootfs/binds.h"

#include "rootfs/covers.h"
#include "rootfs/passages.h"
#include "rootfs/sources.h"
#include "rootfs/yard.h"
#include "setup/confine.h"

/* A root caller's command is a stranger to the host, unless the mount could be id-mapped. */
static void check_writable(const struct builder *builder, int mount)
{
    if (!planned(builder->box, PLAN_ROOT_CALLER))
        return;
    must(use_capabilities(false), STEP_PRIVILEGES);
    must_at(sys(faccessat2, mount, "", W_OK, AT_EMPTY_PATH | AT_EACCESS), STEP_MOUNT_UNWRITABLE, builder->index);
    must(use_capabilities(true), STEP_PRIVILEGES);
}

/* Overlayfs takes paths of attached mounts, and shows them in mountinfo. These start at the yard. */
static int create_overlay(const struct builder *builder, const char *const *options, int attributes)
{
    int error = sys(fchdir, builder->yard);
    return error ? error : create_mount("overlay", options, attributes | MOUNT_ATTR_NODEV);
}

/*
 * Under an overlay a given root has no path in mountinfo and no passage to the host, whatever its size. An overlay may
 * miss what the host changes later, so this is not for other binds. Returns whether the kernel made one.
 */
static bool veil_root(struct builder *builder, const char *path)
{
    if (has_submounts(builder->origin, path))
        return false;
    must_mount(builder, sys(mkdirat, builder->yard, "nothing", 0755));
    /* One layer alone is refused. In any but the last, a folder must be readable to be found. */
    const char *options[] = { "lowerdir", "nothing:root", "userxattr", NULL, NULL };
    int overlay = create_overlay(builder, options, MOUNT_ATTR_RDONLY);
    if (overlay < 0)
        return false;
    must_mount(builder, park(builder->yard, overlay, "veiled"));
    release(&builder->tree.root);
    builder->tree.root = overlay;
    return true;
}

static void search_bind(struct builder *builder, const struct mount *mount, int folder, const struct statx *status)
{
    /* Landlock passes over a hidden folder, and so over the rule that the host's root has. */
    bool hide_top = builder->rules.handled && is_same_file(status, &builder->host_root);
    int scaffolding = hide_top ? must_mount(builder, make_room(&builder->tree, folder)) : -1;
    struct search search = { .top = hide_top ? scaffolding : folder,
                             .original = open_at(builder->origin, mount->source, O_PATH | O_DIRECTORY) };
    must_at(close_passages(&search), STEP_MOUNT_SEARCH, builder->index);
    release(&search.original);
    release(&scaffolding);
}

void add_bind(struct builder *builder, const struct mount *mount, int *source)
{
    struct statx status;
    must_mount(builder, status_at(*source, "", 0, &status));
    bool folder = is_type(&status, S_IFDIR), read_only = mount->flags & ENTRY_READ_ONLY;
    mount_at(builder, *source, mount->target, folder);
    if (!read_only)
        check_writable(builder, *source);
    /* A passage that the policy names is meant. */
    if (!read_only || is_passage(&status) || mount->flags & ENTRY_DEVICE)
        must_open_up(builder, *source, folder ? FOR_HOSTS_FOLDER : FOR_HOSTS_FILE);
    else if (folder && mount->flags & ENTRY_CALLERS)
        search_bind(builder, mount, *source, &status);
    release(source);
}

void add_given_root(struct builder *builder, const struct mount *mount, int *source)
{
    struct tree *tree = &builder->tree;
    struct statx status;
    must_mount(builder, status_at(*source, "", 0, &status));
    mount_at(builder, *source, "", true);
    release(&tree->root);
    tree->root = *source;
    /* A cached root was unpacked without any passage. */
    if (!veil_root(builder, mount->source) && !(mount->flags & ENTRY_CACHED))
        search_bind(builder, mount, tree->root, &status);
}

void add_optional_bind(struct builder *builder, const struct mount *mount)
{
    struct statx status;
    int error = status_at(AT_FDCWD, mount->source, 0, &status);
    if ((error == -ENOENT || error == -ENOTDIR || error == -EACCES) && !(mount->flags & ENTRY_CACHED))
        return;
    must_at(error, STEP_MOUNT_SOURCE, builder->index);
    struct tree *tree = &builder->tree;
    struct place point = must_reach(builder, mount->flags & ENTRY_PLACED
                                                 ? find_place(tree, mount->target)
                                                 : create_mount_point(tree, mount->target, is_type(&status, S_IFDIR)));
    must_at(bind_by_path(mount->source, point, bind_attributes(mount->flags)), STEP_MOUNT_SOURCE, builder->index);
    if (mount->flags & ENTRY_DEVICE) {
        int device = must_mount(builder, open_at(point.at, point.name, O_PATH));
        must_open_up(builder, device, FOR_HOSTS_FILE);
        release(&device);
    }
}

/* An overlay's top has the owner of the upper folder, which is a root caller's unless it could be id-mapped. */
static void copy_owner(const struct builder *builder, int lower, const char *upper)
{
    const struct plan *plan = &builder->box->plan;
    struct statx status;
    must_mount(builder, status_at(lower, "", 0, &status));
    if (status.uid != plan->uid)
        return;
    int folder = must_mount(builder, open_at(builder->yard, upper, O_RDONLY | O_DIRECTORY));
    must_mount(builder, sys(fchown, folder, plan->uid, plan->gid));
    release(&folder);
}

void add_overlay(struct builder *builder, const struct mount *mount, int *source)
{
    struct phrase lower = phrase("lower", mount->size, "");
    struct phrase upper = phrase("layers/", mount->size, "/upper"), work = phrase("layers/", mount->size, "/work");
    if (planned(builder->box, PLAN_ROOT_CALLER))
        copy_owner(builder, *source, upper.text);
    must_mount(builder, park(builder->yard, *source, lower.text));
    if (prepare_layers(builder, mount, *source, phrase("points", mount->size, "").text))
        lower = phrase(phrase("lower", mount->size, ":points").text, mount->size, "");
    release(source);
    const char *options[] = { "lowerdir", lower.text,  "upperdir", upper.text, "workdir",
                              work.text,  "userxattr", NULL,       NULL };
    int overlay = create_overlay(builder, options, 0);
    mount_at(builder, overlay, mount->target, true);
    /* If it cannot make its work folder, as on a full disk, overlayfs does not fail but turns read-only. */
    struct statfs filesystem;
    must_mount(builder, sys(fstatfs, overlay, &filesystem));
    must_mount(builder, filesystem.flags & ST_RDONLY ? -EROFS : 0);
    check_writable(builder, overlay);
    add_window(builder, overlay);
    /* A passage in an overlay is the overlay's own, whatever lies beneath. */
    must_open_up(builder, overlay, FOR_OWN_FOLDER);
    release(&overlay);
}
