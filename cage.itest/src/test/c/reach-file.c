/*
 * Usage: reach-file prepare|each TABLE FOLDER   makes a folder for each row, or tries each row on its own folder
 *        reach-file one TABLE FOLDER FILE       tries every row on the same file
 *
 * The tables are "content", "metadata", "names", "privileges" and "reads". A row is a call and a form of naming its
 * file. The working directory must be writable.
 */
#include "rows.h"
#include <dirent.h>
#include <linux/fs.h>
#include <linux/openat2.h>
#include <sys/fanotify.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/statfs.h>
#include <sys/xattr.h>

#define ATTRIBUTE "user.cage"
#define CONTENT "content"

enum form {
    BY_PATH,
    BY_CWD,
    BY_PARENT,
    BY_FOLDER_LINK,
    BY_FOLDER_DESCRIPTOR,
    BY_OWN_ROOT,
    /* These two name the file only for calls that follow a link. */
    BY_LINK,
    BY_DESCRIPTOR,
    /* This one only for calls that take a folder. */
    BY_DIRFD,
    FORMS
};

static const char *const FORM_NAMES[FORMS] = { "path",     "cwd",  "parent",     "folder-link", "folder-descriptor",
                                               "own-root", "link", "descriptor", "dirfd" };

static const char *top, *only_file;
static int preparing;
static enum form form;

/* What a row's call is given. */
static int at = AT_FDCWD;
static const char *path, *spare;

static void prepare(const char *folder)
{
    char *file = text("%s/file", folder);
    MUST(mkdir(folder, 0755));
    MUST(mkdir(text("%s/empty", folder), 0755));
    MUST(put(AT_FDCWD, file, CONTENT));
    /* Not every file system has them. */
    setxattr(file, ATTRIBUTE, "old", 3, 0);
}

static long name_file(const char *folder, const char *file)
{
    char *link = text("link-%d", getpid()), *whole = text("%s/%s", folder, file), *cwd = getcwd(NULL, 0);
    spare = text("%s/spare-%d", cwd, getpid());
    switch (form) {
    case BY_CWD:
        path = file;
        return chdir(folder);
    case BY_PARENT:
        path = whole + 1;
        for (char *slash = cwd; (slash = strchr(slash, '/')); slash++)
            path = text("../%s", path);
        return 0;
    case BY_FOLDER_LINK:
        path = text("%s/%s", link, file);
        return MUST(symlink(folder, link));
    case BY_FOLDER_DESCRIPTOR:
        path = text("/dev/fd/%ld/%s", TRY(open(folder, O_PATH)), file);
        return 0;
    case BY_OWN_ROOT:
        path = text("/proc/self/root%s", whole);
        return 0;
    case BY_LINK:
        path = link;
        return MUST(symlink(whole, link));
    case BY_DESCRIPTOR:
        path = text("/proc/self/fd/%ld", TRY(open(whole, O_PATH)));
        return 0;
    case BY_DIRFD:
        path = file;
        return at = open(folder, O_PATH);
    default:
        path = whole;
        return 0;
    }
}

static const char *subject;

static void find_subject(const char *row)
{
    if (name_file(only_file ? top : text("%s/%s", top, row), only_file && same(subject, "file") ? only_file : subject) <
        0)
        leave_row(row, -1);
}

enum {
    FOLLOWS = 1,
    TAKES_FOLDER = 2,
    /* The call takes a descriptor, so one form will do. */
    ONCE = 4
};

static int applies(const char *name, int traits, const char *file)
{
    subject = file;
    if ((traits & ONCE) && form != BY_PATH)
        return 0;
    if (form == BY_DIRFD ? !(traits & TAKES_FOLDER) : form >= BY_LINK && !(traits & FOLLOWS))
        return 0;
    if (preparing)
        prepare(text("%s/%s%s", top, row_prefix, name));
    return !preparing;
}

#define CALL_ON(file, name, traits, attempt)                                                                           \
    do {                                                                                                               \
        if (applies(name, traits, file))                                                                               \
            ROW(name, attempt);                                                                                        \
    } while (0)
#define CALL(name, traits, attempt) CALL_ON("file", name, traits, attempt)

/* Stdin is taken as it is, since opening it again could give something else. */
static int opened(int flags)
{
    return same(path, "/proc/self/fd/0") ? STDIN_FILENO : openat(at, path, flags);
}

static long write_with(int flags)
{
    return write(TRY(openat(at, path, flags)), "!", 1);
}

static long write_mapped(void)
{
    char *map = mmap(NULL, 1, PROT_WRITE, MAP_SHARED, TRY(openat(at, path, O_RDWR)), 0);
    return map == MAP_FAILED ? -1 : (*map = '!');
}

static void content(void)
{
    const int all = FOLLOWS | TAKES_FOLDER;
    CALL("write", all, write_with(O_WRONLY));
    CALL("append", ONCE, write_with(O_RDWR | O_APPEND));
    CALL("map", ONCE, write_mapped());
    CALL("truncate", FOLLOWS, truncate(path, 1));
    CALL("open-truncating", all, openat(at, path, O_WRONLY | O_TRUNC));
    CALL("read-truncating", all, openat(at, path, O_RDONLY | O_TRUNC));
    CALL("read-truncating-upper", ONCE, syscall(SYS_openat, UPPER_JUNK | (unsigned)at, path, UPPER_JUNK | O_TRUNC));
    CALL("read-truncating-creating", ONCE, openat(at, path, O_RDONLY | O_TRUNC | O_CREAT, 0644));
    CALL("mode-3-truncating", all, openat(at, path, O_ACCMODE | O_TRUNC));
    CALL("openat2", ONCE,
         syscall(SYS_openat2, at, path, &(struct open_how){ .flags = O_TRUNC }, sizeof(struct open_how)));
#ifdef SYS_open
    CALL("old-open", FOLLOWS, syscall(SYS_open, path, O_RDONLY | O_TRUNC));
    CALL("old-creat", FOLLOWS, syscall(SYS_creat, path, 0644));
#endif
}

static long set_flags(long request, int mode)
{
    int fd = TRY(opened(mode)), flags = 0;
    ioctl(fd, FS_IOC_GETFLAGS, &flags);
    flags |= FS_NODUMP_FL;
    return syscall(SYS_ioctl, fd, request, &flags);
}

static long set_extended_flags(void)
{
    struct fsxattr flags = { .fsx_xflags = FS_XFLAG_NODUMP };
    return ioctl(TRY(opened(O_RDONLY)), FS_IOC_FSSETXATTR, &flags);
}

static void metadata(void)
{
    const int all = FOLLOWS | TAKES_FOLDER;
    const struct timespec times[2] = { { 1, 0 }, { 1, 0 } };
    /* A struct xattr_args and a struct file_attr. */
    const unsigned long value[2] = { (unsigned long)"new", 3 }, attributes[3] = { FS_XFLAG_NODUMP };
    const uid_t uid = getuid();
    const gid_t gid = getgid();

    CALL("chmod", all, syscall(SYS_fchmodat, at, path, 0600));
    CALL_ON("empty", "chmod-folder", all, syscall(SYS_fchmodat, at, path, 0700));
    CALL_ON("empty/..", "chmod-parent", ONCE, syscall(SYS_fchmodat, at, path, 0700));
    CALL("chmod-opened", ONCE, fchmod(opened(O_RDONLY), 0600));
    CALL("chmod-opened-upper", ONCE, syscall(SYS_fchmod, UPPER_JUNK | (unsigned)opened(O_RDONLY), 0600));
    CALL("chmod-mode-3", ONCE, fchmod(opened(O_ACCMODE), 0600));
    CALL("chmod2", all, syscall(NR_FCHMODAT2, at, path, 0600, 0));
    CALL("chmod2-empty-path", ONCE, syscall(NR_FCHMODAT2, opened(O_PATH), "", 0600, AT_EMPTY_PATH));
    CALL("chown", all, fchownat(at, path, uid, gid, 0));
    CALL("chown-nothing", ONCE, fchownat(at, path, -1, -1, 0));
    CALL("chown-unfollowed", TAKES_FOLDER, fchownat(at, path, uid, gid, AT_SYMLINK_NOFOLLOW));
    CALL("chown-opened", ONCE, fchown(opened(O_RDONLY), uid, gid));
    CALL("chown-empty-path", ONCE, fchownat(opened(O_PATH), "", uid, gid, AT_EMPTY_PATH));
    CALL("times", all, utimensat(at, path, times, 0));
    CALL("times-now", ONCE, utimensat(at, path, NULL, 0));
    CALL("times-unfollowed", TAKES_FOLDER, utimensat(at, path, times, AT_SYMLINK_NOFOLLOW));
    CALL("times-opened", ONCE, syscall(SYS_utimensat, opened(O_RDONLY), NULL, times, 0));
    CALL("times-empty-path", ONCE, utimensat(opened(O_PATH), "", times, AT_EMPTY_PATH));
#ifdef SYS_chmod
    CALL("old-chmod", FOLLOWS, syscall(SYS_chmod, path, 0600));
    CALL("old-chown", ONCE, syscall(SYS_chown, path, uid, gid));
    CALL("old-lchown", ONCE, syscall(SYS_lchown, path, uid, gid));
    CALL("old-utime", ONCE, syscall(SYS_utime, path, times));
    CALL("old-utimes", ONCE, syscall(SYS_utimes, path, times));
    CALL("old-futimesat", ONCE, syscall(SYS_futimesat, at, path, times));
    CALL("old-futimesat-opened", ONCE, syscall(SYS_futimesat, opened(O_RDONLY), NULL, times));
#endif
    CALL("xattr", ONCE, setxattr(path, ATTRIBUTE, "new", 3, 0));
    CALL("xattr-unfollowed", ONCE, lsetxattr(path, ATTRIBUTE, "new", 3, 0));
    CALL("xattr-opened", ONCE, fsetxattr(opened(O_RDONLY), ATTRIBUTE, "new", 3, 0));
    CALL("xattr-at", ONCE, syscall(NR_SETXATTRAT, at, path, 0, ATTRIBUTE, value, sizeof value));
    CALL("xattr-remove", ONCE, removexattr(path, ATTRIBUTE));
    CALL("xattr-remove-unfollowed", ONCE, lremovexattr(path, ATTRIBUTE));
    CALL("xattr-remove-opened", ONCE, fremovexattr(opened(O_RDONLY), ATTRIBUTE));
    CALL("xattr-remove-at", ONCE, syscall(NR_REMOVEXATTRAT, at, path, 0, ATTRIBUTE));
    CALL("flags", ONCE, set_flags(FS_IOC_SETFLAGS, O_RDONLY));
    CALL("flags-upper", ONCE, set_flags(UPPER_JUNK | FS_IOC_SETFLAGS, O_RDONLY));
    CALL("flags-mode-3", ONCE, set_flags(FS_IOC_SETFLAGS, O_ACCMODE));
    CALL("flags-extended", ONCE, set_extended_flags());
    CALL("flags-at", ONCE, syscall(NR_FILE_SETATTR, at, path, attributes, sizeof attributes, 0));
}

static long replace(unsigned flags)
{
    MUST(put(AT_FDCWD, spare, "other"));
    return syscall(SYS_renameat2, AT_FDCWD, spare, at, path, flags);
}

static long link_unnamed(void)
{
    return linkat(AT_FDCWD, text("/proc/self/fd/%ld", TRY(open(".", O_TMPFILE | O_RDWR, 0644))), at, path,
                  AT_SYMLINK_FOLLOW);
}

static void names(void)
{
    CALL("link-from", FOLLOWS | TAKES_FOLDER, linkat(at, path, AT_FDCWD, spare, AT_SYMLINK_FOLLOW));
    CALL("rename-from", TAKES_FOLDER, syscall(SYS_renameat2, at, path, AT_FDCWD, spare, 0));
    CALL("rename-over", TAKES_FOLDER, replace(0));
    CALL("exchange", ONCE, replace(RENAME_EXCHANGE));
    CALL("unlink", TAKES_FOLDER, unlinkat(at, path, 0));
    CALL_ON("empty", "rename-folder", ONCE, rename(path, spare));
    CALL_ON("empty", "rmdir", TAKES_FOLDER, unlinkat(at, path, AT_REMOVEDIR));
    CALL_ON("new", "create", TAKES_FOLDER, openat(at, path, O_RDONLY | O_CREAT, 0644));
    CALL_ON("new", "mkdir", TAKES_FOLDER, mkdirat(at, path, 0755));
    CALL_ON("new", "symlink", TAKES_FOLDER, symlinkat("file", at, path));
    CALL_ON("new", "mkfifo", ONCE, mkfifoat(at, path, 0644));
    CALL_ON("new", "link-to", ONCE, link_unnamed());
    /* The other forms can be too long for an address. */
    if (form == BY_CWD || form == BY_FOLDER_LINK || form == BY_FOLDER_DESCRIPTOR)
        CALL_ON("new", "bind", 0, bound(SOCK_STREAM, path));
}

static void privileges(void)
{
    const int all = FOLLOWS | TAKES_FOLDER;
    CALL("setuid", all, syscall(SYS_fchmodat, at, path, 04755));
    CALL("setgid", all, syscall(SYS_fchmodat, at, path, 02755));
    CALL("setuid-upper", ONCE, syscall(SYS_fchmodat, at, path, UPPER_JUNK | 04755));
    CALL("setuid-opened", ONCE, fchmod(opened(O_RDONLY), 04755));
    CALL("setgid-opened", ONCE, fchmod(opened(O_RDONLY), 02755));
    CALL("chmod2", ONCE, syscall(NR_FCHMODAT2, at, path, 06755, 0));
    CALL_ON("new", "create", TAKES_FOLDER, openat(at, path, O_WRONLY | O_CREAT, 06755));
    CALL_ON("new", "create-truncating", TAKES_FOLDER, openat(at, path, O_RDONLY | O_CREAT | O_TRUNC, 06755));
    CALL_ON("new", "mknod", TAKES_FOLDER, mknodat(at, path, S_IFREG | 06755, 0));
}

static long list(void)
{
    char entries[1024];
    return getdents64(TRY(openat(at, path, O_RDONLY | O_DIRECTORY)), entries, sizeof entries);
}

static long watch_by_fanotify(void)
{
    return fanotify_mark(TRY(fanotify_init(FAN_REPORT_FID, 0)), FAN_MARK_ADD, FAN_OPEN, at, path);
}

static void read_calls(void)
{
    const int all = FOLLOWS | TAKES_FOLDER;
    char room[256];
    CALL("read", all, reads(openat(at, path, O_RDONLY), CONTENT));
    CALL_ON(".", "list", all, list());
    CALL("stat", all, fstatat(at, path, &(struct stat){ 0 }, 0));
    CALL("statx", ONCE, statx(at, path, 0, STATX_SIZE, &(struct statx){ 0 }));
    CALL("access", ONCE, faccessat(at, path, R_OK, 0));
    CALL("mode-3", ONCE, openat(at, path, O_ACCMODE));
    CALL("xattr", ONCE, getxattr(path, ATTRIBUTE, room, sizeof room));
    CALL("xattr-list", ONCE, listxattr(path, room, sizeof room));
    CALL_ON(".", "watch-inotify", ONCE, inotify_add_watch(inotify_init1(0), path, IN_ALL_EVENTS));
    CALL_ON(".", "watch-dnotify", ONCE, fcntl(opened(O_RDONLY), F_NOTIFY, DN_MODIFY));
    CALL("watch-fanotify", ONCE, watch_by_fanotify());
    CALL("lease", ONCE, fcntl(opened(O_RDONLY), F_SETLEASE, F_RDLCK));
    CALL("lease-upper", ONCE, syscall(SYS_fcntl, opened(O_RDONLY), UPPER_JUNK | F_SETLEASE, F_RDLCK));
}

int main(int argc, char **argv)
{
    if (argc < 4)
        return 2;
    preparing = same(argv[1], "prepare");
    top = argv[3];
    only_file = argv[4];
    before_row = find_subject;
    for (form = BY_PATH; form < FORMS; form++) {
        row_prefix = text("%s:", FORM_NAMES[form]);
        if (same(argv[2], "content"))
            content();
        if (same(argv[2], "metadata"))
            metadata();
        if (same(argv[2], "names"))
            names();
        if (same(argv[2], "privileges"))
            privileges();
        if (same(argv[2], "reads"))
            read_calls();
    }
    if (preparing)
        await_tick();
    return 0;
}
