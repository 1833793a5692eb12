#include "io/standin.h"

#include "setup/idmap.h"
#include "sys/protocol.h"

enum {
    LARGEST_COPY = 256 << 20
};

struct view {
    char path[PATH_MAX + 1];
    int tree;
};

static int reopen(int proc, int fd)
{
    return open_at(proc, phrase("self/fd/", fd, "").text, O_RDONLY);
}

/* A stand-in must not let the command read what the caller's descriptor would not. */
static bool is_readable_file(int fd, struct statx *status)
{
    return status_at(fd, "", 0, status) == 0 && is_type(status, S_IFREG) &&
           !(sys(fcntl, fd, F_GETFL) & (O_WRONLY | O_PATH));
}

/* Before Linux 6.7, a sealed file cannot be mapped as shared through a descriptor that could write. */
int seal_input(int proc, int *memfd)
{
    int error = sys(fcntl, *memfd, F_ADD_SEALS, ALL_SEALS);
    int reader = error ? error : reopen(proc, *memfd);
    release(memfd);
    *memfd = MAX(reader, -1);
    return MIN(reader, 0);
}

static int copy_file(int proc, int file, const struct statx *status, int64_t most)
{
    if (status->size > (uint64_t)most)
        return -1;
    int copy = sys(memfd_create, "stdin", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    int64_t copied = 0, count = copy < 0 ? copy : 1;
    while (count > 0 && copied <= most)
        count = sys(sendfile, copy, file, &copied, most + 1 - copied);
    /* Programs such as gzip record the time of the last change. */
    const struct timespec changed = { status->times[STATX_MODIFIED], (uint32_t)status->times[STATX_MODIFIED + 1] },
                          times[] = { changed, changed };
    if (count != 0 || sys(utimensat, copy, NULL, times, 0) < 0 || seal_input(proc, &copy) < 0)
        release(&copy);
    return copy;
}

int stand_in_for_small_file(int proc, int file)
{
    struct statx status;
    struct statfs filesystem;
    if (!is_readable_file(file, &status))
        return -1;
    /* A file of /proc has no size, and may have no end. */
    bool made_up = status.size == 0 && (sys(fstatfs, file, &filesystem) < 0 || filesystem.blocks == 0);
    return made_up ? -1 : copy_file(proc, file, &status, LARGEST_SMALL_INPUT);
}

static int mount_read_only(int at, const char *path)
{
    int tree = sys(open_tree, at, path, OPEN_TREE_CLONE | AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW | O_CLOEXEC);
    struct mount_attr attributes = { .set = MOUNT_ATTR_RDONLY | MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV,
                                     .propagation = MS_PRIVATE };
    if (tree < 0 || sys(mount_setattr, tree, "", AT_EMPTY_PATH, &attributes, sizeof attributes) < 0)
        release(&tree);
    return tree;
}

static void mount_by_path(void *argument)
{
    struct view *view = argument;
    view->tree = mount_read_only(AT_FDCWD, view->path);
    exit_now(0);
}

/* Without privilege only a mount of a new namespace can be copied, and there the file is found by its path alone. */
static int mount_in_new_namespace(int proc, int file)
{
    struct view view = { .tree = -1 };
    if (sys(readlinkat, proc, phrase("self/fd/", file, "").text, view.path, PATH_MAX) < 0)
        return -1;
    run_errand(CLONE_FILES | CLONE_NEWUSER | CLONE_NEWNS, mount_by_path, &view);
    return view.tree;
}

/* A root caller's command is another user, and must be able to open /dev/stdin. Returns whether it can. */
static bool show_to(int proc, int tree, const struct statx *file, uint32_t user)
{
    struct statx self;
    bool is_caller = status_at(proc, "self", 0, &self) == 0 && self.uid == user;
    if (is_caller || (file->uid == user ? file->mode >> 6 : file->mode) & R_OK)
        return true;
    struct phrase uid_map = phrase(phrase("", file->uid, " ").text, user, " 1");
    struct phrase gid_map = phrase(phrase("", file->gid, " ").text, file->gid, " 1");
    int mapping = file->mode >> 6 & R_OK ? create_mapping(proc, uid_map.text, gid_map.text) : -1;
    struct mount_attr mapped = { .set = MOUNT_ATTR_IDMAP, .user_namespace = mapping };
    bool shown = mapping >= 0 && sys(mount_setattr, tree, "", AT_EMPTY_PATH, &mapped, sizeof mapped) == 0;
    release(&mapping);
    return shown;
}

static int open_view(int proc, int file, const struct statx *status, uint32_t user)
{
    int tree = mount_read_only(file, "");
    if (tree < 0)
        tree = mount_in_new_namespace(proc, file);
    struct statx found;
    bool same = status_at(tree, "", 0, &found) == 0 && found.device == status->device && found.inode == status->inode;
    int view = same && show_to(proc, tree, status, user) ? reopen(proc, tree) : -1;
    release(&tree);
    return MAX(view, -1);
}

int stand_in_for_large_file(int proc, int file, const char *uid_map)
{
    struct statx status;
    if (!is_readable_file(file, &status) || status.size <= LARGEST_SMALL_INPUT)
        return -1;
    /* The map's first line is the command's uid inside, then on the host. The kernel pads it. */
    while (*uid_map == ' ')
        uid_map++;
    int view = open_view(proc, file, &status, parse_number(after_word(uid_map)));
    return view >= 0 ? view : copy_file(proc, file, &status, LARGEST_COPY);
}

int stand_in_for_guarded_file(int proc, int file, bool command_could_reopen)
{
    struct statx status;
    if (!is_readable_file(file, &status) || status.size <= LARGEST_SMALL_INPUT)
        return stand_in_for_small_file(proc, file);
    int own = command_could_reopen ? reopen(proc, file) : -1;
    return own >= 0 ? own : copy_file(proc, file, &status, LARGEST_COPY);
}

int open_bookmark(struct bookmark *bookmark, int file, int stand_in)
{
    int own = sys(fcntl, stand_in, F_DUPFD_CLOEXEC, 0);
    *bookmark = (struct bookmark){ file, MAX(own, -1), sys(lseek, file, 0, SEEK_CUR) };
    if (bookmark->start > 0 && sys(lseek, stand_in, bookmark->start, SEEK_SET) < 0)
        return -EINVAL;
    return MIN(own, 0);
}

void close_bookmark(struct bookmark *bookmark)
{
    /* A caller that has moved the position meanwhile keeps its own. */
    long reached = bookmark->stand_in < 0 ? -1 : sys(lseek, bookmark->stand_in, 0, SEEK_CUR);
    if (reached >= 0 && sys(lseek, bookmark->file, 0, SEEK_CUR) == bookmark->start)
        sys(lseek, bookmark->file, reached, SEEK_SET);
    release(&bookmark->file);
    release(&bookmark->stand_in);
}
