#include "rootfs/placeholders.h"

#include "io/streams.h"
#include "rootfs/sources.h"
#include "rootfs/tree.h"
#include "rootfs/way.h"
#include "setup/init.h"

enum {
    MOST_PLACEHOLDERS = 4096,
    MOST_TRIES = 1000,
    /* The descriptors that the stage keeps, with the channel. */
    TO_INIT = 0,
    INIT_PIDFD = 1,
    TO_CHILD = 2
};

struct placeholder {
    int fd, parent;
    struct way way;
    bool made; /* here, which counts where the file system keeps no mode */
};

struct placeholders {
    struct placeholder *all;
    size_t count;
    bool as_root;
};

static bool may_be_placeholder(const struct statx *status)
{
    return is_type(status, S_IFDIR) && (status->mode & (S_ISVTX | 022)) == S_ISVTX;
}

static bool is_named(int fd, int parent, const char *name)
{
    struct statx held, named;
    return status_at(fd, "", 0, &held) == 0 && status_at(parent, name, AT_SYMLINK_NOFOLLOW, &named) == 0 &&
           is_same_file(&held, &named);
}

static void mark(int folder, int parent, bool as_root)
{
    struct statx status;
    if (status_at(folder, "", 0, &status) == 0)
        sys(fchmod, folder, (status.mode & ~S_IFMT) | S_ISUID);
    /* Where a bind is not id-mapped, the command could not write in a folder of root's. */
    if (as_root && status_at(parent, "", 0, &status) == 0)
        sys(fchown, folder, status.uid, status.gid);
}

/* Returns a folder, which is locked if it may be a placeholder, or -EAGAIN if another sandbox is just removing that. */
static int try_to_enter(struct placeholders *held, int parent, const struct way *way, bool create)
{
    if (held->count == MOST_PLACEHOLDERS)
        return -EMFILE;
    struct statx status;
    int error = status_at(parent, way->name, AT_SYMLINK_NOFOLLOW, &status);
    if (!error && !may_be_placeholder(&status))
        return open_at(parent, way->name, O_PATH | O_NOFOLLOW);
    bool missing = error == -ENOENT && create;
    if (missing)
        error = sys(mkdirat, parent, way->name, PLACEHOLDER_MODE);
    if (error)
        return error == -EEXIST ? -EAGAIN : error;

    int folder = open_at(parent, way->name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    if (missing && folder >= 0)
        mark(folder, parent, held->as_root);
    error = folder < 0 ? folder : sys(flock, folder, LOCK_SH | LOCK_NB);
    if (!error && !is_named(folder, parent, way->name))
        error = -EAGAIN;
    int kept = error ? error : sys(fcntl, parent, F_DUPFD_CLOEXEC, 0);
    if (kept < 0) {
        if (missing && kept != -EAGAIN && kept != -ENOENT)
            sys(unlinkat, parent, way->name, AT_REMOVEDIR);
        release(&folder);
        return kept == -ENOENT ? -EAGAIN : kept;
    }
    held->all[held->count++] = (struct placeholder){ folder, kept, *way, missing };
    return sys(fcntl, folder, F_DUPFD_CLOEXEC, 0);
}

/* In other mounts than a writable bind nothing is made, but another sandbox's placeholder must stay too. */
static int hold_way(struct placeholders *held, const struct mount *holder, struct way way)
{
    bool create = holder->kind == MOUNT_BIND && !(holder->flags & ENTRY_READ_ONLY);
    int at = open_source(holder);
    while (at >= 0 && take_name(&way)) {
        int next, tries = 0;
        while ((next = try_to_enter(held, at, &way, create)) == -EAGAIN && ++tries < MOST_TRIES)
            pause_for(MILLISECOND);
        release(&at);
        at = next;
    }
    int error = create ? MIN(at, 0) : 0;
    release(&at);
    return error;
}

static bool hold_all(struct placeholders *held, const struct plan *plan)
{
    struct reader mounts = plan->mounts.items;
    struct mount holder = { .source = "", .target = "" };
    for (uint32_t i = 0; i < plan->mounts.count; i++) {
        struct mount mount = take_mount(&mounts);
        if (mount.kind < MOUNT_HIDDEN)
            holder = mount;
        int error = mount.flags & ENTRY_VACANT ? hold_way(held, &holder, way_to(&mount, &holder)) : 0;
        if (error) {
            send_failure(CHANNEL_FD, STEP_PLACEHOLDER, error, i);
            return false;
        }
    }
    return true;
}

/* Returns the result of rmdir. The command may have taken the owner's rights to the parent, as chmod -R a-w does. */
static int remove_folder(const struct placeholder *one)
{
    struct statx above;
    struct phrase parent = phrase("/proc/self/fd/", one->parent, "");
    bool lent = status_at(one->parent, "", 0, &above) == 0 && (above.mode & 0300) != 0300 &&
                sys(fchmodat, AT_FDCWD, parent.text, (above.mode & ~S_IFMT) | 0300) == 0;
    int error = is_named(one->fd, one->parent, one->way.name) ? sys(unlinkat, one->parent, one->way.name, AT_REMOVEDIR)
                                                              : -ENOENT;
    if (lent)
        sys(fchmodat, AT_FDCWD, parent.text, above.mode & ~S_IFMT);
    return error;
}

/* One that has gained an entry is an ordinary folder from now on, with any mode that the command gave it. */
static void let_go(struct placeholder *one)
{
    struct statx status;
    sys(flock, one->fd, LOCK_UN);
    if (sys(flock, one->fd, LOCK_EX | LOCK_NB) == 0 && status_at(one->fd, "", 0, &status) == 0 &&
        (one->made || status.mode & S_ISUID) && remove_folder(one) == -ENOTEMPTY)
        sys(fchmod, one->fd, status.mode & ~(S_IFMT | S_ISUID | (may_be_placeholder(&status) ? S_ISVTX : 0)));
    release(&one->fd);
    release(&one->parent);
}

/* An init that dies closes its socket first. Its pidfd says when the rest of the sandbox has gone too. */
static void await_end(void)
{
    char dismissed;
    if (sys(read, TO_INIT, &dismissed, 1) != 1)
        sys(ppoll, (&(struct pollfd){ INIT_PIDFD, POLLIN, 0 }), 1, NULL, NULL, 0);
}

int plan_placeholders(struct sandbox *box)
{
    int ends[2] = { -1, -1 };
    struct reader mounts = box->plan.mounts.items;
    for (uint32_t i = 0; planned(box, PLAN_COVERS) && i < box->plan.mounts.count && ends[0] < 0; i++)
        if (take_mount(&mounts).flags & ENTRY_VACANT)
            must(sys(socketpair, AF_UNIX, SOCK_STREAM | O_CLOEXEC, 0, ends), STEP_RESOURCES);
    box->placeholders = ends[0];
    return ends[1];
}

void keep_placeholders(const struct sandbox *box, int socket, int init_pidfd)
{
    if (socket < 0)
        return;
    struct placeholders held = { must_allocate(MOST_PLACEHOLDERS * sizeof *held.all), 0,
                                 planned(box, PLAN_ROOT_CALLER) };
    int gate[2];
    must(sys(pipe2, gate, O_CLOEXEC), STEP_RESOURCES);
    int child = must(sys(clone, SIGCHLD), STEP_FORK);
    if (child == 0) {
        release(&gate[1]);
        await_stage(gate[0]);
        return;
    }
    /* A SIGKILL for the caller's process group must not take this process along with the init. */
    sys(setsid, 0);
    must(sys(dup3, socket, TO_INIT, 0), STEP_RESOURCES);
    must(sys(dup3, init_pidfd, INIT_PIDFD, 0), STEP_RESOURCES);
    must(sys(dup3, gate[1], TO_CHILD, 0), STEP_RESOURCES);
    must(sys(close_range, CHANNEL_FD + 1, ~0u, 0), STEP_RESOURCES);

    bool ready = hold_all(&held, &box->plan) && write_all(TO_CHILD, "", 1) == 0;
    sys(close, TO_CHILD);
    sys(chdir, "/");
    if (box->given[GIVEN_KEEPER] < 0)
        sys(wait4, child, NULL, 0, NULL); /* a terminal's keeper stays to the end */
    if (ready && held.count)
        await_end();
    while (held.count)
        let_go(&held.all[--held.count]);
    sys(close, TO_INIT);
    sys(wait4, child, NULL, 0, NULL);
    exit_now(0);
}
