#include "rename/mover.h"

#include "rename/lift.h"
#include "setup/confine.h"

enum {
    LOOKUPS = 8,
    /* The only descriptors that a mover starts with. */
    FROM_FD = 0,
    TO_FD,
    PROC_FD,
    STATUS_FD,
    TURN_FD
};

static int keep_only(const struct sandbox *box, const struct move *move)
{
    int kept[] = { move->from.start, move->to.start, box->host_proc, move->status,
                   open_at(box->layers, ".", O_RDONLY | O_DIRECTORY) };
    long result = 0;
    for (int fd = 0; fd <= TURN_FD; fd++)
        kept[fd] = sys(fcntl, kept[fd], F_DUPFD_CLOEXEC, TURN_FD + 1);
    for (int fd = 0; fd <= TURN_FD && result >= 0; fd++)
        result = sys(dup3, kept[fd], fd, 0);
    return result < 0 ? result : sys(close_range, TURN_FD + 1, ~0u, 0);
}

static int take_commands_rights(const struct sandbox *box, const struct move *move)
{
    /* A command can lower this process's limits until it crashes, and a core would show the password. */
    if (sys(prctl, PR_SET_DUMPABLE, 0) < 0 || join_cgroup(&box->cgroup) < 0 || keep_only(box, move) < 0)
        return -EXDEV;
    sys(setfsgid, box->plan.gid);
    sys(setfsuid, box->plan.uid);
    return use_capabilities(false);
}

/* Returns how many descriptors it may then have. */
static int raise_file_limit(void)
{
    uint64_t both[2] = { 0 };
    sys(prlimit64, 0, RLIMIT_NOFILE, NULL, both);
    both[0] = both[1];
    sys(prlimit64, 0, RLIMIT_NOFILE, both, NULL);
    return MIN(both[0], INT32_MAX);
}

/* Cuts the path. The entry's folder is -errno unless the command may change it. */
static struct entry find_entry(const struct sandbox *box, int start, char *path)
{
    struct open_how how = { O_PATH | O_DIRECTORY | O_CLOEXEC, 0,
                            RESOLVE_NO_MAGICLINKS | (path[0] == '/' ? RESOLVE_IN_ROOT : 0) };
    size_t length = strlen(path);
    while (length > 0 && path[length - 1] == '/')
        path[--length] = 0;
    size_t slash = parent_length(path, length);
    struct entry entry = { -EAGAIN, path + slash + (path[slash] == '/') };
    if (slash > 0)
        path[slash] = 0;
    /* Within a root, the kernel gives up on ".." whenever anything is renamed meanwhile. */
    for (int i = 0; i < LOOKUPS && entry.folder == -EAGAIN; i++)
        entry.folder = sys(openat2, start, slash > 0 ? path : ".", &how, sizeof how, 0, box->deputy.password);
    if (!entry.name[0] || equal(entry.name, ".") || equal(entry.name, "..") ||
        sys(faccessat2, entry.folder, "", W_OK | X_OK, AT_EMPTY_PATH | AT_EACCESS) < 0)
        release(&entry.folder);
    return entry;
}

/* A writable bind can be an overlay too, but that one is the host's. A nested sandbox has mounts of its own. */
static bool is_copy_on_write(const struct plan *plan, const struct statx *folder)
{
    struct reader mounts = plan->mounts.items;
    for (uint32_t i = 0; i < plan->mounts.count; i++) {
        struct mount mount = take_mount(&mounts);
        struct statx top;
        if (mount.kind == MOUNT_OVERLAY && status_at(AT_FDCWD, target_of(&mount), 0, &top) == 0 &&
            top.device == folder->device)
            return true;
    }
    return false;
}

static bool has_entries(struct entry entry)
{
    struct listing listing = { .fd = open_folder(entry) };
    bool any = next_name(&listing);
    release(&listing.fd);
    return any;
}

/* A stopped thread takes no signal, and Ctrl-C must not wait for a large folder. */
static bool is_asked_to_end(void)
{
    uint64_t pending = 0, unwanted = 0;
    struct lines lines = { .fd = STATUS_FD };
    sys(lseek, STATUS_FD, 0, SEEK_SET);
    for (const char *line, *set; (line = next_line(&lines));) {
        if ((set = after_prefix(line, "SigPnd:\t") ?: after_prefix(line, "ShdPnd:\t")))
            pending |= take_hex(&set);
        else if ((set = after_prefix(line, "SigBlk:\t") ?: after_prefix(line, "SigIgn:\t")))
            unwanted |= take_hex(&set);
    }
    return (pending & ~unwanted) << 1 & (1 << SIGHUP | 1 << SIGINT | 1 << SIGQUIT | 1 << SIGTERM);
}

/* Whatever can take long or fill the disk comes first, while nothing shows and the process can be ended at once. */
static int lift_all(struct lift *lift, const struct entry *entries, size_t count, struct entry spare)
{
    int error = 0;
    set_blocked_signals(~(1ull << (SIGTERM - 1)));
    for (size_t i = 0; i < count && !error; i++)
        error = check_tree(lift, entries[i]);
    for (size_t i = 0; i < count && !error; i++)
        error = copy_up_tree(lift, entries[i]);
    /* Another mover's folder may lie in this one. */
    if (!error)
        error = sys(flock, TURN_FD, LOCK_EX);
    set_blocked_signals(~0ull);
    for (size_t i = 0; i < count && !error; i++)
        error = detach_tree(lift, entries[i], spare);
    return error;
}

static int ready_entries(const struct sandbox *box, struct move *move)
{
    struct entry from = find_entry(box, FROM_FD, move->from.path), to = find_entry(box, TO_FD, move->to.path);
    struct statx here, there;
    if (status_at(from.folder, "", 0, &here) < 0 || status_at(to.folder, "", 0, &there) < 0 ||
        here.mount != there.mount || !is_copy_on_write(&box->plan, &here))
        return -EXDEV;
    /* A rename takes along what is closed or read-only. The lift touches only what the command owns and could open. */
    if (use_only_capability(CAP_DAC_OVERRIDE) < 0)
        return -EXDEV;
    if (!move->exchanges && has_entries(to))
        return -ENOTEMPTY; /* overlayfs looks at this last */

    struct lift lift = { .uid = box->plan.uid,
                         .gid = box->plan.gid,
                         .mount = here.mount,
                         .password = box->deputy.password,
                         .proc = PROC_FD,
                         .is_interrupted = is_asked_to_end,
                         .most_held = raise_file_limit() / 2 };
    return lift_all(&lift, (struct entry[]){ from, to }, move->exchanges ? 2 : 1, to);
}

/* After any other error than these, a program such as mv may still succeed with a copy of its own. */
static bool is_worth_telling(int error)
{
    return error == -ENOTEMPTY || error == -EBUSY || error == -ENOSPC || error == -EDQUOT || error == -EIO ||
           error == -EINTR;
}

int fork_mover(const struct sandbox *box, struct move *move)
{
    int pid = sys(clone, SIGCHLD);
    if (pid != 0)
        return pid;
    int error = take_commands_rights(box, move) ?: ready_entries(box, move);
    exit_now(is_worth_telling(error) ? -error : 0);
}
