#include "rootfs/yard.h"

/* Without permissions, opening a FIFO fails instead of waiting for its other end. */
static const struct {
    const char *path;
    int mode;
} blanks[] = {
    [BLANK_FILE] = { YARD "/empty", S_IFREG | 0444 },
    [BLANK_FOLDER] = { YARD "/folder", S_IFDIR | 0555 },
    [BLANK_CLOSED_FOLDER] = { YARD "/closed", S_IFDIR },
    [BLANK_SOCKET] = { YARD "/socket", S_IFSOCK },
    [BLANK_FIFO] = { YARD "/fifo", S_IFIFO },
};

int park(int yard, int mount, const char *name)
{
    int error = sys(mkdirat, yard, name, 0700);
    return error ? error : attach(mount, yard, name);
}

int copy_from_yard(const char *path)
{
    int copy = sys(open_tree, AT_FDCWD, path, OPEN_TREE_CLONE | O_CLOEXEC);
    struct mount_attr read_only = { .set = MOUNT_ATTR_RDONLY };
    int error = copy < 0 ? copy : sys(mount_setattr, copy, "", AT_EMPTY_PATH, &read_only, sizeof read_only);
    if (error)
        release(&copy);
    return error ? error : copy;
}

static int ensure_blank(enum blank blank)
{
    static bool made[COUNT(blanks)];
    if (made[blank])
        return 0;
    const char *path = blanks[blank].path;
    int mode = blanks[blank].mode;
    int error = (mode & S_IFMT) == S_IFDIR ? sys(mkdirat, AT_FDCWD, path, mode & ~S_IFMT)
                                           : sys(mknodat, AT_FDCWD, path, mode, 0);
    made[blank] = !error;
    return error;
}

int copy_blank(enum blank blank)
{
    int error = ensure_blank(blank);
    return error ? error : copy_from_yard(blanks[blank].path);
}

int cover(struct place point, enum blank blank)
{
    int copy = copy_blank(blank);
    int error = attach(copy, point.at, point.name);
    release(&copy);
    return error;
}

int cover_steady(struct place point, enum blank blank)
{
    int error = ensure_blank(blank);
    return error ? error : bind_by_path(blanks[blank].path, point, MOUNT_ATTR_RDONLY);
}
