#include "rootfs/passages.h"

#include "rootfs/sources.h"
#include "rootfs/yard.h"

/* clang-format off */
enum { ENOTCONN = 107, ESTALE = 116 };
enum { AUTOFS_MAGIC = 0x187, DEVPTS_MAGIC = 0x1cd1, PROC_MAGIC = 0x9fa0, CGROUP_MAGIC = 0x27e0eb,
       SYSFS_MAGIC = 0x62656572, CGROUP2_MAGIC = 0x63677270, DEBUGFS_MAGIC = 0x64626720, TRACEFS_MAGIC = 0x74726163 };
/* clang-format on */

/* The paths of the folders that are still to be listed, one after the other. */
struct queue {
    char *paths;
    size_t room, head, tail;
};

struct walk {
    const struct search *search;
    bool among_mounts; /* a listing gives the type of what lies under a mount, so each entry needs a look */
    struct queue queue;
    char path[PATH_MAX]; /* of the folder at work, from the top */
};

static int enqueue(struct queue *queue, const char *folder, const char *name)
{
    size_t start = strlen(folder), size = start + 1 + strlen(name) + 1, used = queue->tail - queue->head;
    if (size > PATH_MAX)
        return -ENAMETOOLONG;
    if (queue->tail + size > queue->room) {
        size_t room = 2 * used + 4 * PATH_MAX;
        char *paths = allocate(room);
        if (!paths)
            return -ENOMEM;
        memcpy(paths, queue->paths + queue->head, used);
        deallocate(queue->paths, queue->room);
        *queue = (struct queue){ paths, room, 0, used };
    }
    char *path = memcpy(queue->paths + queue->tail, folder, start);
    path[start] = '/';
    memcpy(path + start + 1, name, size - start - 1);
    queue->tail += size;
    return 0;
}

static bool dequeue(struct queue *queue, char *path)
{
    if (queue->head == queue->tail)
        return false;
    size_t size = strlen(queue->paths + queue->head) + 1;
    memcpy(path, queue->paths + queue->head, size);
    queue->head += size;
    return true;
}

/* What is gone or closed to the init is so for the command too. Any other failure may hide a passage. */
static int unless_out_of_reach(int error)
{
    bool gone = error == -ENOENT || error == -ENOTDIR || error == -ELOOP || error == -ESTALE || error == -ENOTCONN;
    return gone || error == -EACCES || error == -EPERM ? 0 : error;
}

/* These hold no passages, and opening a folder in some of them makes the kernel mount things. */
static bool is_kernels_own(long type)
{
    static const uint32_t types[] = { DEVPTS_MAGIC,  PROC_MAGIC,    CGROUP_MAGIC, SYSFS_MAGIC,
                                      CGROUP2_MAGIC, DEBUGFS_MAGIC, TRACEFS_MAGIC };
    for (size_t i = 0; i < COUNT(types); i++)
        if (type == types[i])
            return true;
    return false;
}

/* Only an entry that is gone or replaced may stay uncovered. */
static int close_entry(int folder, const char *name, enum blank blank)
{
    int error = cover((struct place){ folder, name }, blank);
    return error == -ENOENT || error == -ENOTDIR ? 0 : error;
}

/* A folder that is too deep to be named is closed. To fail would let one command's output stop the next launch. */
static int descend(struct walk *walk, int folder, const char *name)
{
    int error = enqueue(&walk->queue, walk->path, name);
    return error == -ENAMETOOLONG && !walk->search->only_finds ? close_entry(folder, name, BLANK_CLOSED_FOLDER) : error;
}

static int search_entry(struct walk *walk, int folder, const char *name)
{
    uint8_t type = type_of_name(name);
    if (type == DT_DIR)
        return descend(walk, folder, name);
    if ((type == DT_REG || type == DT_LNK) && !walk->among_mounts)
        return 0;
    struct statx status;
    int error = status_at(folder, name, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT, &status);
    if (error)
        return unless_out_of_reach(error);
    if (walk->search->only_finds && (is_type(&status, S_IFIFO) || is_device(&status)))
        return -EEXIST;
    if (!walk->search->only_finds && is_passage(&status))
        return close_entry(folder, name, is_type(&status, S_IFSOCK) ? BLANK_SOCKET : BLANK_FIFO);
    return is_type(&status, S_IFDIR) ? descend(walk, folder, name) : 0;
}

static int open_folder(const struct walk *walk, int flags)
{
    struct open_how how = { flags | O_CLOEXEC, 0, RESOLVE_NO_SYMLINKS };
    return sys(openat2, walk->search->top, walk->path, &how, sizeof how);
}

/* A folder that can be entered but not listed lets through whoever knows a name, so it is closed as a whole. */
static int close_unlisted(const struct walk *walk)
{
    int folder = open_folder(walk, O_PATH | O_DIRECTORY);
    int error = folder < 0 ? folder : sys(faccessat2, folder, "", X_OK, AT_EMPTY_PATH | AT_EACCESS);
    if (error)
        error = unless_out_of_reach(error);
    else
        error =
            equal(walk->path, ".") || walk->search->only_finds ? -EACCES : close_entry(folder, "", BLANK_CLOSED_FOLDER);
    release(&folder);
    return error;
}

static int search_folder(struct walk *walk)
{
    struct listing listing = { .fd = open_folder(walk, O_RDONLY | O_DIRECTORY) };
    int error = 0;
    for (const char *name; listing.fd >= 0 && !error && (name = next_name(&listing));)
        error = search_entry(walk, listing.fd, name);
    /* A network or FUSE file system may let a folder be opened, and then refuse to list it. */
    int unlisted = listing.fd < 0 ? listing.fd : MIN(listing.end, 0);
    release(&listing.fd);
    if (error)
        return error;
    return unlisted == -EACCES || unlisted == -EPERM ? close_unlisted(walk) : unless_out_of_reach(unlisted);
}

static int search_tree(const struct search *search, const char *start, bool among_mounts);

/* Few folders have mounts beneath them, and the rest is searched several times faster on its own. */
static int search_among_mounts(struct walk *walk)
{
    struct statfs filesystem = { 0 };
    int folder = open_folder(walk, O_PATH);
    sys(fstatfs, folder, &filesystem);
    release(&folder);
    if (is_kernels_own(filesystem.type))
        return 0;
    if (has_submounts(walk->search->original, walk->path))
        return search_folder(walk);
    /* To list an automounter's idle folder would mount it. */
    return filesystem.type == AUTOFS_MAGIC ? 0 : search_tree(walk->search, walk->path, false);
}

static int search_tree(const struct search *search, const char *start, bool among_mounts)
{
    struct walk walk = { search, .among_mounts = among_mounts };
    memcpy(walk.path, start, strlen(start) + 1);
    int error;
    do
        error = among_mounts ? search_among_mounts(&walk) : search_folder(&walk);
    while (!error && dequeue(&walk.queue, walk.path));
    deallocate(walk.queue.paths, walk.queue.room);
    return error;
}

int close_passages(const struct search *search)
{
    return search_tree(search, ".", true);
}

int find_passages(int folder, bool among_mounts)
{
    return search_tree(&(struct search){ folder, -1, true }, ".", among_mounts);
}
