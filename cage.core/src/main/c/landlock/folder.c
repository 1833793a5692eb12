#include "landlock/folder.h"

enum {
    YOUNG_SECONDS = 60 /* from its creation to its lock, however busy the host is */
};

void create_private_folder(struct sandbox *box)
{
    const struct plan *plan = &box->plan;
    must(sys(mkdirat, AT_FDCWD, plan->private_folder, 0700), STEP_PRIVATE_FOLDER);
    box->layers = must(open_at(AT_FDCWD, plan->private_folder, O_RDONLY | O_DIRECTORY), STEP_PRIVATE_FOLDER);
    /* The lock also keeps systemd-tmpfiles away. */
    must(sys(flock, box->layers, LOCK_SH | LOCK_NB), STEP_PRIVATE_FOLDER);
    must(sys(fchmod, box->layers, 0700), STEP_PRIVATE_FOLDER);
    if (planned(box, PLAN_ROOT_CALLER))
        must(sys(fchown, box->layers, plan->uid, plan->gid), STEP_PRIVATE_FOLDER);
}

/* Whatever mode the command gave it. */
static int enter(int parent, const char *name)
{
    int folder = open_at(parent, name, O_PATH | O_DIRECTORY | O_NOFOLLOW);
    if (folder < 0)
        return folder;
    sys(fchmodat, AT_FDCWD, phrase("/proc/self/fd/", folder, "").text, 0700);
    int opened = open_at(folder, ".", O_RDONLY | O_DIRECTORY);
    release(&folder);
    return opened;
}

/* Returns a subfolder that has entries, -ENOENT once the folder is empty, or another error. */
static int remove_entries(int folder)
{
    struct listing listing = { .fd = folder };
    for (const char *name; (name = next_name(&listing));) {
        int error = sys(unlinkat, folder, name, 0);
        if (error == -EISDIR)
            error = sys(unlinkat, folder, name, AT_REMOVEDIR);
        if (error && error != -ENOENT)
            return error == -ENOTEMPTY ? enter(folder, name) : error;
    }
    return listing.end < 0 ? listing.end : -ENOENT;
}

/* It holds one descriptor at any depth. Nothing moves meanwhile, so ".." is the way back. */
static void empty_folder(int parent, const char *name)
{
    int folder = enter(parent, name);
    for (uint64_t depth = 0; folder >= 0;) {
        int next = remove_entries(folder);
        if (next >= 0) {
            depth++;
        } else if (next == -ENOENT && depth > 0) {
            next = open_at(folder, "..", O_RDONLY | O_DIRECTORY);
            depth--;
        }
        release(&folder);
        folder = next;
    }
}

/* A container's root may have no right to another user's files but that of becoming the user. */
static void remove_folder(const struct sandbox *box, int parent, const char *name)
{
    struct statx status;
    if (status_at(parent, name, AT_SYMLINK_NOFOLLOW, &status) < 0)
        return;
    bool is_anothers = planned(box, PLAN_ROOT_CALLER);
    if (is_anothers)
        sys(setfsuid, status.uid);
    empty_folder(parent, name);
    if (is_anothers) {
        sys(setfsuid, 0);
        sys(prctl, PR_SET_DUMPABLE, 1); /* the change has cleared it, and a stage's warden needs it for the door */
    }
    sys(unlinkat, parent, name, AT_REMOVEDIR);
}

void remove_private_folder(const struct sandbox *box)
{
    remove_folder(box, AT_FDCWD, box->plan.private_folder);
}

void sweep_private_folders(const struct sandbox *box)
{
    const char *own = box->plan.private_folder;
    char home[PATH_MAX];
    size_t length = parent_length(own, MIN(strlen(own), sizeof home));
    ((char *)memcpy(home, own, length))[length] = 0;
    struct listing listing = { .fd = open_at(AT_FDCWD, home, O_RDONLY | O_DIRECTORY) };
    uint64_t old = clock_nanos(CLOCK_REALTIME) / SECOND - YOUNG_SECONDS;
    for (const char *name; (name = next_name(&listing));) {
        struct statx status;
        if (status_at(listing.fd, name, AT_SYMLINK_NOFOLLOW, &status) < 0 ||
            MIN(status.times[STATX_CHANGED], status.times[STATX_MODIFIED]) > old)
            continue;
        int folder = open_at(listing.fd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
        if (folder >= 0 && sys(flock, folder, LOCK_EX | LOCK_NB) == 0)
            remove_folder(box, listing.fd, name);
        release(&folder);
    }
    release(&listing.fd);
}
