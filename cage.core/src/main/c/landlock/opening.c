/*
 * Files that the init opens for a command. No Landlock rule can name the folders of a sandbox's future processes or
 * terminals without those of its neighbours. Nothing here can be renamed or replaced by the command.
 */
#include "io/standin.h"
#include "landlock/mounts.h"
#include "landlock/services.h"
#include "landlock/terminals.h"

enum {
    KEPT_FLAGS = O_ACCMODE | O_DIRECTORY | O_NOFOLLOW | O_NONBLOCK | O_APPEND
};

static const char *last_name(const char *path)
{
    return path + parent_length(path, strlen(path));
}

static bool writes(uint32_t flags)
{
    return (flags & O_ACCMODE) != O_RDONLY;
}

/* Java covers the two lists of mounts, and only the init can tell which mounts the view has. */
static int fill_cover(const struct sandbox *box, int file, const struct mount *cover)
{
    bool is_mountinfo = equal(cover->target, "/proc/self/mountinfo");
    return is_mountinfo || equal(cover->target, "/proc/self/mounts")
               ? list_mounts(box, file, is_mountinfo)
               : write_all(file, cover->source, cover->source_size);
}

/* A cover hides a folder and all in it, and is the content of a file. That stays one file, since cp checks. */
static int content_of_cover(const struct sandbox *box, const struct route *route)
{
    struct site *cover = route->cover;
    struct statx status;
    if (status_at(AT_FDCWD, route->real, 0, &status) < 0 || is_type(&status, S_IFDIR) ||
        !equal(last_name(route->real), last_name(cover->mount.target)))
        return -ENOENT;
    if (cover->content)
        return cover->content;
    int file = sys(memfd_create, cover->mount.target, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    int error = file < 0 ? file : fill_cover(box, file, &cover->mount);
    if (error || (error = sys(fchmod, file, 0644)) || (error = seal_input(box->host_proc, &file))) {
        release(&file);
        return error;
    }
    return cover->content = file;
}

static int open_cover(const struct sandbox *box, const struct route *route, uint32_t flags)
{
    int content = content_of_cover(box, route);
    if (content < 0 || writes(flags))
        return content < 0 ? content : -EACCES;
    return open_at(box->host_proc, phrase("self/fd/", content, "").text, flags & KEPT_FLAGS & ~O_NOFOLLOW);
}

bool is_threads_name(const struct route *route)
{
    return route->site->mount.kind == MOUNT_PROC && equal(last_name(route->real), "/comm");
}

static int open_hosts_file(const struct route *route, uint32_t flags)
{
    if (route->end != ROUTE_FOUND || (writes(flags) && !is_threads_name(route)))
        return -EACCES;
    return open_without_links(route->real, (flags & KEPT_FLAGS) | O_NOCTTY);
}

static int open_pty(struct sandbox *box, const struct route *route, uint32_t flags)
{
    flags &= KEPT_FLAGS & ~O_NOFOLLOW;
    if (equal(route->real, "/dev/pts/ptmx"))
        return create_terminal(&box->supervisor, flags);
    int terminal = find_terminal(&box->supervisor, route->real);
    return terminal < 0 ? -EACCES : open_at(box->host_proc, phrase("self/fd/", terminal, "").text, flags);
}

static int open_for_command(struct sandbox *box, const struct route *route, uint32_t flags)
{
    if (flags & O_PATH || route->end == ROUTE_KERNELS || !route->site)
        return LET_KERNEL_ANSWER;
    const struct mount *mount = &route->site->mount;
    if (route->cover)
        return open_cover(box, route, flags);
    if (mount->kind == MOUNT_DEVPTS)
        return open_pty(box, route, flags);
    /* Landlock would let the command into the prepared tree, but this is quicker than a detour. */
    bool in_tree = mount->flags & ENTRY_CACHED && route->diverges;
    return mount->kind == MOUNT_PROC || in_tree ? open_hosts_file(route, flags) : LET_KERNEL_ANSWER;
}

long serve_open(const struct call *call, const struct route *route)
{
    uint32_t flags = flags_of(call);
    int file = open_for_command(call->box, route, flags);
    long result = hand_over(call, file, flags & O_CLOEXEC);
    release(&file);
    return result;
}

/* The route has followed the links that the call would, but for one of the kernel's. A link that has appeared since
   could lead the init where the command cannot go. */
static int open_to_describe(const struct sandbox *box, const struct route *route)
{
    if (route->cover)
        return open_cover(box, route, O_RDONLY);
    return route->end == ROUTE_KERNELS ? open_at(AT_FDCWD, route->real, O_PATH)
                                       : open_without_links(route->real, O_PATH | O_NOFOLLOW);
}

long serve_stat(const struct call *call, const struct route *route)
{
    int file = open_to_describe(call->box, route);
    if (file < 0)
        return file;
    struct statx status; /* which is larger than a struct stat */
    bool is_statx = call->number == SYS_statx;
    long error = is_statx ? sys(statx, file, "", flags_of(call) | AT_EMPTY_PATH, call->arguments[3], &status)
                          : sys(newfstatat, file, "", &status, AT_EMPTY_PATH);
    release(&file);
    uint64_t address = call->arguments[is_statx ? 4 : (call->shape.operands[0] & OPERAND_INDEX) + 1];
    return error ? error : write_memory(call, address, &status, is_statx ? sizeof status : STAT_BYTES);
}
