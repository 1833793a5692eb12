#include "rootfs/binds.h"

#include "rootfs/overlays.h"
#include "rootfs/passages.h"
#include "rootfs/sources.h"
#include "setup/confine.h"

void check_writable(const struct builder *builder, int mount)
{
    if (!planned(builder->box, PLAN_ROOT_CALLER))
        return;
    must(use_capabilities(false), STEP_PRIVILEGES);
    must_at(sys(faccessat2, mount, "", W_OK, AT_EMPTY_PATH | AT_EACCESS), STEP_MOUNT_UNWRITABLE, builder->index);
    must(use_capabilities(true), STEP_PRIVILEGES);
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
    if (!veil_root(builder, mount) && !(mount->flags & ENTRY_CACHED))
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
