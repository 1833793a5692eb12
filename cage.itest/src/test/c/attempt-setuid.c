/* Makes the empty file that the subject names, with the setuid and setgid bits, through one system call. The
   action "folder" only sets the setgid bit of what is there. */
#include "attempt.h"
#include <linux/capability.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/xattr.h>

enum {
    MODE = S_ISUID | S_ISGID | 0750,
    FCHMODAT2 = 452
};

static long link_unnamed(const char *path)
{
    char name[32];
    int fd = open(".", O_TMPFILE | O_WRONLY, MODE);
    snprintf(name, sizeof name, "/proc/self/fd/%d", fd);
    return fd < 0 ? -1 : linkat(AT_FDCWD, name, AT_FDCWD, path, AT_SYMLINK_FOLLOW);
}

static long attempt(const char *path)
{
    struct open_how how = { .flags = O_CREAT | O_WRONLY, .mode = MODE };
    struct vfs_cap_data capability = { VFS_CAP_REVISION_2, { { 1 << CAP_LEASE, 0 } } };

    if (is("folder"))
        return chmod(path, S_ISGID | 0750);
    if (is("openat"))
        return syscall(SYS_openat, AT_FDCWD, path, O_CREAT | O_WRONLY, UPPER_JUNK | MODE);
    if (is("openat2"))
        return syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof how);
    if (is("mknodat"))
        return syscall(SYS_mknodat, AT_FDCWD, path, S_IFREG | MODE, 0);
    if (is("tmpfile"))
        return link_unnamed(path);
#ifdef __x86_64__
    if (is("open"))
        return syscall(SYS_open, path, O_CREAT | O_WRONLY, MODE);
    if (is("creat"))
        return syscall(SYS_creat, path, MODE);
    if (is("mknod"))
        return syscall(SYS_mknod, path, S_IFREG | MODE, 0);
#endif
    int fd = open(path, O_CREAT | O_WRONLY, 0750);
    if (is("fchmod"))
        return fchmod(fd, MODE);
    if (is("fchmodat"))
        return syscall(SYS_fchmodat, AT_FDCWD, path, MODE);
    if (is("fchmodat2"))
        return syscall(FCHMODAT2, AT_FDCWD, path, MODE, 0);
#ifdef __x86_64__
    if (is("chmod"))
        return syscall(SYS_chmod, path, MODE);
#endif
    if (is("capability"))
        return fsetxattr(fd, "security.capability", &capability, sizeof capability, 0);
    return unknown_action();
}
