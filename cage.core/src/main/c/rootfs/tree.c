#include "rootfs/tree.h"

enum {
    SCAFFOLDING_SIZE = 16 << 20,
    BYTES_PER_INODE = 2048,
    SPARE_INODES = 1024
};

int create_mount(const char *type, const char *const *options, int attributes)
{
    int context = sys(fsopen, type, FSOPEN_CLOEXEC);
    int result = MIN(context, 0);
    for (; result == 0 && options[0]; options += 2)
        result = sys(fsconfig, context, options[1] ? FSCONFIG_SET_STRING : FSCONFIG_SET_FLAG, options[0], options[1]);
    if (result == 0)
        result = sys(fsconfig, context, FSCONFIG_CMD_CREATE);
    if (result == 0)
        result = sys(fsmount, context, FSMOUNT_CLOEXEC, attributes | MOUNT_ATTR_NOSUID);
    release(&context);
    return result;
}

int create_tmpfs(struct tree *tree, const char *mode, uint64_t size, bool seal)
{
    if (tree->own_count == MOST_OWN_MOUNTS)
        return -EMFILE;
    /* Empty files take kernel memory too, which the size alone does not limit. */
    struct phrase bytes = phrase("", size, ""), inodes = phrase("", size / BYTES_PER_INODE + SPARE_INODES, "");
    const char *options[] = { "mode", mode, "size", bytes.text, "nr_inodes", inodes.text, NULL };
    int mount = create_mount("tmpfs", options, MOUNT_ATTR_NODEV);
    struct statx status;
    int error = mount < 0 ? mount : status_at(mount, "", 0, &status);
    if (error)
        return error;
    tree->own[tree->own_count++] = (struct own_mount){ mount, seal, status.device };
    return mount;
}

int create_scaffolding(struct tree *tree)
{
    return create_tmpfs(tree, "0755", SCAFFOLDING_SIZE, true);
}

int adopt(struct tree *tree, int overlay)
{
    struct statx status;
    int error = tree->own_count == MOST_OWN_MOUNTS ? -EMFILE : status_at(overlay, "", 0, &status);
    if (!error)
        tree->own[tree->own_count++] = (struct own_mount){ -1, false, status.device };
    return error;
}

int attach(int mount, int at, const char *name)
{
    return mount < 0 ? mount : at < 0 ? at : sys(move_mount, mount, "", at, name, MOVE_MOUNT_BETWEEN_FDS);
}

int bind_by_path(const char *source, struct place point, uint64_t attributes)
{
    struct mount_attr changes = { .set = attributes, .propagation = MS_PRIVATE };
    int error = sys(fchdir, point.at);
    if (!error)
        error = sys(mount, source, point.name, NULL, MS_BIND | MS_REC);
    return error ? error : sys(mount_setattr, point.at, point.name, AT_RECURSIVE, &changes, sizeof changes);
}

int open_in_tree(const struct tree *tree, const char *path, int flags)
{
    struct open_how how = { flags | O_CLOEXEC, 0, RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS };
    /* The kernel gives up on ".." when a mount or rename anywhere on the host raced with it. */
    int fd = -EAGAIN;
    for (int tries = 0; fd == -EAGAIN && tries < 1000; tries++)
        fd = sys(openat2, tree->root, path[0] ? path : "/", &how, sizeof how);
    return fd;
}

static int create_entry(int parent, const char *name, bool folder)
{
    return folder ? sys(mkdirat, parent, name, 0755) : sys(mknodat, parent, name, S_IFREG | 0444, 0);
}

int copy_link(int from, int to, const char *name)
{
    char content[PATH_MAX];
    long length = read_link(from, name, content, sizeof content);
    return length < 0 ? length : sys(symlinkat, content, to, name);
}

static int copy_entry(int from, int to, const char *name)
{
    struct statx status;
    int error = status_at(from, name, AT_SYMLINK_NOFOLLOW, &status);
    if (!error && is_type(&status, S_IFLNK))
        return copy_link(from, to, name);
    if (error || (error = create_entry(to, name, is_type(&status, S_IFDIR))))
        return error;
    int copy = sys(open_tree, from, name, OPEN_TREE_CLONE | AT_RECURSIVE | AT_SYMLINK_NOFOLLOW | O_CLOEXEC);
    error = attach(copy, to, name);
    release(&copy);
    return error;
}

int make_room(struct tree *tree, int folder)
{
    struct statx status, root;
    struct listing listing = { .fd = open_at(folder, ".", O_RDONLY | O_DIRECTORY) };
    int cover = listing.fd < 0 ? listing.fd : create_scaffolding(tree);
    int error = attach(cover, folder, "");
    for (const char *name; !error && (name = next_name(&listing));)
        error = copy_entry(listing.fd, cover, name);
    release(&listing.fd);
    if (error || (error = listing.end) || (error = status_at(folder, "", 0, &status)) ||
        (error = status_at(tree->root, "", 0, &root)))
        return error;
    if (is_same_file(&status, &root))
        tree->root = cover;
    return sys(fcntl, cover, F_DUPFD_CLOEXEC, 0);
}

int make_own(struct tree *tree, int folder)
{
    struct statx status;
    int result = folder < 0 ? folder : status_at(folder, "", 0, &status);
    bool own = false;
    for (size_t i = 0; result == 0 && i < tree->own_count; i++)
        own |= tree->own[i].device == status.device;
    struct statfs filesystem;
    if (result == 0 && (result = sys(fstatfs, folder, &filesystem)) == 0) {
        /* A protected folder of a writable root is read-only, though it is the sandbox's own. */
        if (own && !(filesystem.flags & ST_RDONLY))
            return folder;
        result = filesystem.flags & ST_RDONLY ? make_room(tree, folder) : ON_THE_HOST;
    }
    release(&folder);
    return result;
}

/* Opens the folder that the first `length` bytes of the path name, and creates what is missing of it. */
static int open_folder(struct tree *tree, char *path, size_t length)
{
    path[length] = 0;
    int folder = open_in_tree(tree, path, O_PATH | O_DIRECTORY);
    if (folder != -ENOENT || length == 0)
        return folder;
    size_t slash = parent_length(path, length);
    int parent = make_own(tree, open_folder(tree, path, slash));
    const char *name = path + slash + 1;
    int error = parent < 0 ? parent : create_entry(parent, name, true);
    folder = error ? error : open_at(parent, name, O_PATH | O_DIRECTORY);
    release(&parent);
    return folder;
}

/* Entries come folder by folder, and a new one changes nothing on the way to its folder, so that is not found again. */
static bool is_in_last_folder(const struct tree *tree, const char *path, size_t slash)
{
    return tree->last_folder && slash == tree->last_length && memcmp(path, tree->last_folder, slash) == 0;
}

static void remember(struct tree *tree, int fd, const char *folder, size_t length, bool own)
{
    release(&tree->last);
    tree->last = fd;
    tree->last_folder = fd < 0 ? NULL : folder;
    tree->last_length = length;
    tree->last_is_own = own;
}

void forget_place(struct tree *tree)
{
    remember(tree, -1, NULL, 0, false);
}

static struct place find(struct tree *tree, const char *path, bool own)
{
    size_t length = strlen(path), slash = parent_length(path, length);
    if (length == 0 || length >= PATH_MAX)
        return (struct place){ length ? -ENAMETOOLONG : -ENOENT, "" };
    if (!is_in_last_folder(tree, path, slash) || (own && !tree->last_is_own)) {
        char copy[slash + 1];
        memcpy(copy, path, slash);
        copy[slash] = 0;
        int folder =
            own ? make_own(tree, open_folder(tree, copy, slash)) : open_in_tree(tree, copy, O_PATH | O_DIRECTORY);
        remember(tree, folder, path, slash, own);
    }
    return (struct place){ tree->last, path + slash + 1 };
}

struct place find_place(struct tree *tree, const char *path)
{
    return find(tree, path, false);
}

struct place find_own_place(struct tree *tree, const char *path)
{
    return find(tree, path, true);
}

struct place create_mount_point(struct tree *tree, const char *path, bool folder)
{
    struct place place = find_own_place(tree, path);
    int error = place.at < 0 ? place.at : create_entry(place.at, place.name, folder);
    return error ? (struct place){ error, "" } : place;
}

struct place find_mount_point(struct tree *tree, const char *path, bool folder)
{
    size_t slash = parent_length(path, strlen(path));
    if (path[0] && tree->last_is_own && is_in_last_folder(tree, path, slash) &&
        create_entry(tree->last, path + slash + 1, folder) == 0)
        return (struct place){ tree->last, path + slash + 1 };

    /* A file is mounted on a link itself, which may dangle, as /etc/resolv.conf often does. */
    int point = open_in_tree(tree, path, O_PATH | (folder ? O_DIRECTORY : O_NOFOLLOW));
    if (point == -ENOENT)
        return create_mount_point(tree, path, folder);
    remember(tree, point, NULL, 0, false);
    struct statx status;
    bool unfit = !folder && point >= 0 && status_at(point, "", 0, &status) == 0 && is_type(&status, S_IFDIR);
    return (struct place){ unfit ? -EISDIR : point, "" };
}
