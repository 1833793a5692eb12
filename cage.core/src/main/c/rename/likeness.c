#include "rename/likeness.h"

/* Others, such as a security label, are the kernel's to give. */
static bool is_the_owners(const char *name)
{
    return after_prefix(name, "user.") || after_prefix(name, "system.posix_acl_");
}

static int copy_attributes(int folder, int twin)
{
    static char names[XATTR_LIST_MAX], value[XATTR_SIZE_MAX];
    /* It may have inherited these. */
    sys(fremovexattr, twin, "system.posix_acl_access");
    sys(fremovexattr, twin, "system.posix_acl_default");
    long length = sys(flistxattr, folder, names, sizeof names), error = MIN(length, 0);
    for (const char *name = names; !error && name < names + length; name += strlen(name) + 1) {
        if (!is_the_owners(name))
            continue;
        long size = sys(fgetxattr, folder, name, value, sizeof value);
        error = size < 0 ? size : sys(fsetxattr, twin, name, value, size, 0);
    }
    return error == -EOPNOTSUPP ? 0 : error; /* from the disk, or from the filter */
}

int give_likeness(int folder, const struct statx *status, int twin, uint64_t password)
{
    return copy_attributes(folder, twin) ?: give_mode(twin, status->mode, password);
}
