#include "passages.h"

#include "yard.h"

/* clang-format off */
enum { DT_DIR = 4, DT_REG = 8, DT_LNK = 10, RESOLVE_NO_SYMLINKS = 4, AT_NO_AUTOMOUNT = 0x800 };
enum { ENOTCONN = 107, ESTALE = 116 };
enum { AUTOFS_MAGIC = 0x187, DEVPTS_MAGIC = 0x1cd1, PROC_MAGIC = 0x9fa0, CGROUP_MAGIC = 0x27e0eb,
       SYSFS_MAGIC = 0x62656572, CGROUP2_MAGIC = 0x63677270, DEBUGFS_MAGIC = 0x64626720, TRACEFS_MAGIC = 0x74726163 };
/* clang-format on */

enum {
    SHORT_SEARCH = 1000 /* entries */
};

/* The paths of the folders that are still to be listed, one after the other, so that the search goes level by level. */
struct queue {
    char *paths;
    size_t room, head, tail;
};

struct walk {
    const struct search *search;
    struct queue queue;
    uint64_t entries_left;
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
static bool is_kernels_own(int folder)
{
    static const uint32_t types[] = { AUTOFS_MAGIC, DEVPTS_MAGIC,  PROC_MAGIC,    CGROUP_MAGIC,
                                      SYSFS_MAGIC,  CGROUP2_MAGIC, DEBUGFS_MAGIC, TRACEFS_MAGIC };
    struct statfs filesystem = { 0 };
    sys(fstatfs, folder, &filesystem);
    for (size_t i = 0; i < COUNT(types); i++)
        if (filesystem.type == types[i])
            return true;
    return false;
}

/* A short search ends somewhere anyway. */
static int descend(struct walk *walk, const char *name)
{
    int error = enqueue(&walk->queue, walk->path, name);
    return error == -ENAMETOOLONG && !walk->search->thorough ? 0 : error;
}

static int search_entry(struct walk *walk, int folder, const char *name)
{
    uint8_t type = ((const struct dirent *)(name - offsetof(struct dirent, name)))->type;
    if (type == DT_DIR)
        return descend(walk, name);
    if ((type == DT_REG || type == DT_LNK) && !walk->search->has_submounts)
        return 0;
    struct statx status;
    int error = status_at(folder, name, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT, &status);
    if (!error && is_passage(&status))
        return cover((struct place){ folder, name }, is_type(&status, S_IFSOCK) ? BLANK_SOCKET : BLANK_FIFO);
    return !error && is_type(&status, S_IFDIR) ? descend(walk, name) : error;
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
        error = equal(walk->path, ".") ? -EACCES : cover((struct place){ folder, "" }, BLANK_CLOSED_FOLDER);
    release(&folder);
    return error;
}

static bool can_hold_passages(const struct walk *walk)
{
    if (!walk->search->has_submounts)
        return true;
    int folder = open_folder(walk, O_PATH);
    bool can = !is_kernels_own(folder);
    release(&folder);
    return can;
}

static int search_folder(struct walk *walk)
{
    if (!can_hold_passages(walk))
        return 0;
    struct listing listing = { .fd = open_folder(walk, O_RDONLY | O_DIRECTORY) };
    if (listing.fd < 0)
        return listing.fd == -EACCES && walk->search->thorough ? close_unlisted(walk) : unless_out_of_reach(listing.fd);
    int error = 0;
    for (const char *name; !error && walk->entries_left > 0 && (name = next_name(&listing)); walk->entries_left--)
        error = unless_out_of_reach(search_entry(walk, listing.fd, name));
    release(&listing.fd);
    return error ? error : unless_out_of_reach(MIN(listing.end, 0));
}

int close_passages(const struct search *search)
{
    if (is_kernels_own(search->top))
        return 0;
    struct walk walk = { search, .entries_left = search->thorough ? UINT64_MAX : SHORT_SEARCH, .path = "." };
    int error;
    do
        error = search_folder(&walk);
    while (!error && walk.entries_left > 0 && dequeue(&walk.queue, walk.path));
    deallocate(walk.queue.paths, walk.queue.room);
    return error;
}
