#include "rootfs/overlays.h"

#include "rootfs/binds.h"
#include "rootfs/covers.h"
#include "rootfs/linings.h"
#include "rootfs/sources.h"
#include "rootfs/yard.h"

/* Overlayfs takes paths of attached mounts, and shows them in mountinfo. These start at the yard. */
static int create_overlay(const struct builder *builder, const char *const *options, int attributes)
{
    int error = sys(fchdir, builder->yard);
    return error ? error : create_mount("overlay", options, attributes | MOUNT_ATTR_NODEV);
}

bool veil_root(struct builder *builder, const struct mount *root)
{
    /* Nothing is mounted in a cache, and asking makes the kernel wait for every processor. */
    bool cached = root->flags & ENTRY_CACHED;
    if (!cached && has_submounts(builder->origin, root->source))
        return false;
    /* One layer alone is refused. In any but the last a folder must be readable to be found, as a cache's are. */
    uint64_t lined = cached ? line_with_points(builder, "points") : 0;
    if (!cached)
        must_mount(builder, sys(mkdirat, builder->yard, "nothing", 0755));
    const char *options[] = { "lowerdir", cached ? "root:points" : "nothing:root", "userxattr", NULL, NULL };
    int overlay = create_overlay(builder, options, MOUNT_ATTR_RDONLY);
    if (overlay < 0)
        return false;
    builder->lined = lined;
    must_mount(builder, park(builder->yard, overlay, "veiled"));
    release(&builder->tree.root);
    builder->tree.root = overlay;
    return true;
}

/* Returns the new mount. One that nobody reads afterwards does not wait for the disk, in fsync or at its end. */
static int mount_writable(struct builder *builder, const struct mount *mount, const char *lower, const char *layer,
                          bool throwaway)
{
    struct phrase upper = joined(layer, "/upper"), work = joined(layer, "/work");
    const char *options[] = { "lowerdir",  lower,     "upperdir",
                              upper.text,  "workdir", work.text,
                              "userxattr", NULL,      throwaway ? "volatile" : NULL,
                              NULL,        NULL };
    int overlay = create_overlay(builder, options, 0);
    mount_at(builder, overlay, mount->target, true);
    /* If it cannot make its work folder, as on a full disk, overlayfs does not fail but turns read-only. */
    struct statfs filesystem;
    must_mount(builder, sys(fstatfs, overlay, &filesystem));
    must_mount(builder, filesystem.flags & ST_RDONLY ? -EROFS : 0);
    /* A passage in an overlay is the overlay's own, whatever lies beneath. */
    must_open_up(builder, overlay, FOR_OWN_FOLDER);
    return overlay;
}

/* An overlay's top has the owner of the upper folder, which is a root caller's unless it could be id-mapped. */
static void copy_owner(const struct builder *builder, const struct mount *mount, int lower, const char *layer)
{
    const struct plan *plan = &builder->box->plan;
    struct statx status;
    must_mount(builder, status_at(lower, "", 0, &status));
    if (status.uid != plan->uid && !(mount->flags & ENTRY_ROOT_PART))
        return;
    int folder = must_mount(builder, open_at(builder->yard, joined(layer, "/upper").text, O_RDONLY | O_DIRECTORY));
    must_mount(builder, sys(fchown, folder, plan->uid, plan->gid));
    release(&folder);
}

/* Returns the lower layers, the topmost first. */
static struct phrase stack_lower(struct builder *builder, const struct mount *mount, int source)
{
    struct phrase stack = phrase("lower", builder->index, "");
    struct phrase lining = phrase("lining", builder->index, ""), points = phrase("points", builder->index, "");
    must_mount(builder, park(builder->yard, source, stack.text));
    if (mount->flags & ENTRY_ROOT_PART && line_root_part(builder, mount, source, lining.text))
        stack = joined(joined(lining.text, ":").text, stack.text);
    if (prepare_layers(builder, mount, source, points.text))
        stack = joined(joined(stack.text, ":").text, points.text);
    return stack;
}

void add_overlay(struct builder *builder, const struct mount *mount, int *source)
{
    struct phrase layer = phrase("layers/", mount->size, "");
    bool of_root = mount->flags & ENTRY_ROOT_PART;
    if (planned(builder->box, PLAN_ROOT_CALLER))
        copy_owner(builder, mount, *source, layer.text);
    struct phrase lower = stack_lower(builder, mount, *source);
    release(source);
    int overlay =
        mount_writable(builder, mount, lower.text, layer.text, of_root && !planned(builder->box, PLAN_WORKSPACE));
    check_writable(builder, overlay);
    add_window(builder, overlay, mount->size);
    if (of_root)
        must_mount(builder, adopt(&builder->tree, overlay));
    if (!mount->target[0]) {
        release(&builder->tree.root);
        builder->tree.root = overlay;
        forget_place(&builder->tree);
    } else {
        release(&overlay);
    }
}

void add_overlay_in_memory(struct builder *builder, const struct mount *mount, int source, const char *layer)
{
    int overlay = mount_writable(builder, mount, stack_lower(builder, mount, source).text, layer, false);
    must_mount(builder, adopt(&builder->tree, overlay));
    release(&overlay);
}
