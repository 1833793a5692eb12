#include "setup/modes.h"

#include "setup/confine.h"

/* Any of the chmod calls, in the terms of fchmodat2. */
struct request {
    int folder;
    char path[PATH_MAX];
    uint32_t mode, flags;
};

static int read_path(int thread, uint64_t address, char path[PATH_MAX])
{
    int memory = open_at(thread, "mem", O_RDONLY);
    long size = sys(pread64, memory, path, PATH_MAX, address);
    release(&memory);
    for (long i = 0; i < size; i++)
        if (!path[i])
            return 0;
    return size == PATH_MAX ? -ENAMETOOLONG : -EPERM;
}

static int read_request(int thread, const struct seccomp_data *call, struct request *request)
{
    const uint64_t *next = call->arguments;
    bool by_descriptor = call->number == SYS_fchmod;
    bool has_folder = by_descriptor || call->number == SYS_fchmodat || call->number == SYS_fchmodat2;
    request->folder = has_folder ? (int)*next++ : AT_FDCWD;
    request->path[0] = 0;
    int error = by_descriptor ? 0 : read_path(thread, *next++, request->path);
    request->mode = *next++;
    request->flags = by_descriptor ? AT_EMPTY_PATH : call->number == SYS_fchmodat2 ? *next : 0;
    if (error)
        return error;

    /* This is how a C library changes a mode without following a link. */
    const char *number = after_prefix(request->path, "/proc/self/fd/");
    if (number && equal(number, phrase("", parse_number(number), "").text)) {
        request->folder = parse_number(number);
        request->path[0] = 0;
        request->flags = AT_EMPTY_PATH;
    }
    return request->path[0] || request->flags & AT_EMPTY_PATH ? 0 : -ENOENT;
}

struct file_ids take_commands_ids(const struct sandbox *box)
{
    struct file_ids own = { .gid = sys(setfsgid, box->plan.gid), .uid = sys(setfsuid, box->plan.uid) };
    sys(prctl, PR_SET_DUMPABLE, 1); /* a change of ids clears it, and the door needs it */
    if (use_capabilities(false) < 0)
        exit_now(1);
    return own;
}

void take_own_ids(struct file_ids own)
{
    if (use_capabilities(true) < 0)
        exit_now(1);
    sys(setfsuid, own.uid);
    sys(setfsgid, own.gid);
    sys(prctl, PR_SET_DUMPABLE, 1);
}

/* Only the init's own links in /proc could lead it to something that the command cannot reach. */
int find_file(const struct sandbox *box, int start, const char *path, int flags)
{
    struct open_how how = { O_PATH | O_CLOEXEC | flags, 0, RESOLVE_NO_MAGICLINKS };
    return path[0] ? sys(openat2, start, path, &how, sizeof how, 0, box->deputy.password)
                   : sys(fcntl, start, F_DUPFD_CLOEXEC, 0);
}

int set_mode(const struct sandbox *box, int file, uint32_t mode)
{
    return sys(fchmodat, box->host_proc, phrase("self/fd/", file, "").text, mode, 0, 0, box->deputy.password);
}

int open_start_of(int thread, int folder, const char *path)
{
    bool in_cwd = folder == AT_FDCWD || path[0] == '/';
    return open_at(thread, in_cwd ? "cwd" : phrase("fd/", (uint32_t)folder, "").text, O_PATH);
}

int change_folder(struct sandbox *box, int file, uint32_t mode)
{
    struct statx status;
    return status_at(file, "", 0, &status) == 0 && is_type(&status, S_IFDIR) ? set_mode(box, file, mode) : -EPERM;
}

int change_mode_for(struct sandbox *box, int thread, const struct seccomp_data *call, mode_changer *change)
{
    struct request request;
    int error = read_request(thread, call, &request);
    if (error)
        return error;
    int start = open_start_of(thread, request.folder, request.path);
    if (start < 0)
        return -EPERM;
    struct file_ids own = take_commands_ids(box);
    int file = find_file(box, start, request.path, request.flags & AT_SYMLINK_NOFOLLOW ? O_NOFOLLOW : 0);
    error = file >= 0 ? change(box, file, request.mode) : file == -ELOOP ? -EPERM : file;
    take_own_ids(own);
    release(&file);
    release(&start);
    return error;
}
