#include "rename/lift.h"

#include "rename/likeness.h"

enum {
    DEEPEST_FOLDER = 2048,
    SWEEPS = 8, /* of a folder in which others still make files */
    ANYONE_WRITES = 0222,
    PASS_OVER = 1 /* from a visit: what the folder holds needs none */
};

typedef int visitor(struct lift *lift, struct entry entry, const struct statx *status);

static int status_of(struct entry entry, struct statx *status)
{
    return status_at(entry.folder, entry.name, AT_SYMLINK_NOFOLLOW, status);
}

/* Other processes go on meanwhile, so an entry may be gone. */
static int walk(struct lift *lift, struct entry entry, int depth, visitor *visit)
{
    struct statx status;
    int error = depth > DEEPEST_FOLDER ? -EXDEV : status_of(entry, &status) ?: visit(lift, entry, &status);
    if (!error && is_type(&status, S_IFDIR)) {
        struct listing listing = { .fd = open_folder(entry) };
        for (const char *name; !error && (name = next_name(&listing));)
            error = walk(lift, (struct entry){ listing.fd, name }, depth + 1, visit);
        error = error ?: listing.fd < 0 ? listing.fd : listing.end;
        release(&listing.fd);
    }
    return error == PASS_OVER || error == -ENOENT ? 0 : error;
}

static int check_entry(struct lift *lift, struct entry entry, const struct statx *status)
{
    (void)entry;
    if (status->mount != lift->mount)
        return -EBUSY;
    return status->uid != lift->uid || status->gid != lift->gid || is_device(status) ? -EXDEV : 0;
}

int check_tree(struct lift *lift, struct entry top)
{
    return walk(lift, top, 0, check_entry);
}

/* The layers may be on two disks, and a file that was copied earlier can still show its former inode. */
static uint64_t version_of(const struct statx *file)
{
    return file->device ^ (file->times[STATX_CHANGED] * SECOND + (uint32_t)file->times[STATX_CHANGED + 1]);
}

/* Returns the descriptor of the copy that another name of this file has got, or -1. */
static int copy_of(const struct lift *lift, const struct statx *file)
{
    const struct row *row = file->links > 1 && !is_type(file, S_IFDIR) ? find_row(&lift->copies, file->inode) : NULL;
    return row && row->value == version_of(file) ? row->handle : -1;
}

static void hold_copy(struct lift *lift, struct entry entry, const struct statx *original)
{
    int copy = open_at(entry.folder, entry.name, O_PATH | O_NOFOLLOW);
    if (copy >= 0 && copy <= lift->most_held)
        *row_of(&lift->copies, original->inode) = (struct row){ original->inode, version_of(original), copy, 0 };
    else
        release(&copy);
}

/* Of a folder in the upper layer. Overlayfs does not count the subfolders of one that it merges with a lower one. */
static bool may_be_merged(const struct statx *folder)
{
    return folder->links == 1;
}

/* Any change makes overlayfs copy, and this one changes nothing. */
static int copy_up_entry(struct lift *lift, struct entry entry, const struct statx *status)
{
    if (lift->is_interrupted())
        return -EINTR;
    if (copy_of(lift, status) >= 0)
        return 0;
    const struct timespec times[] = { time_of(status, STATX_ACCESSED), { 0, UTIME_OMIT } };
    int error =
        check_entry(lift, entry, status) ?: sys(utimensat, entry.folder, entry.name, times, AT_SYMLINK_NOFOLLOW);
    bool is_folder = is_type(status, S_IFDIR);
    struct statx copy;
    if (error || (!is_folder && status->links == 1) || (error = status_of(entry, &copy)))
        return error;
    if (!is_folder && copy.links == 1)
        hold_copy(lift, entry, status);
    return is_folder && !may_be_merged(&copy) ? PASS_OVER : 0;
}

int copy_up_tree(struct lift *lift, struct entry top)
{
    return walk(lift, top, 0, copy_up_entry);
}

static int rename_entry(struct entry from, struct entry to, int flags)
{
    return sys(renameat2, from.folder, from.name, to.folder, to.name, flags);
}

/* Returns whether the new name is now a link to the file's copy, and the old one gone. */
static bool move_by_link(const struct lift *lift, struct entry from, struct entry to)
{
    struct statx status;
    int copy = lift->copies.count > 0 && status_of(from, &status) == 0 ? copy_of(lift, &status) : -1;
    if (copy < 0 ||
        sys(linkat, lift->proc, phrase("self/fd/", copy, "").text, to.folder, to.name, AT_SYMLINK_FOLLOW) < 0)
        return false;
    bool moved = sys(unlinkat, from.folder, from.name, 0) == 0;
    if (!moved)
        sys(unlinkat, to.folder, to.name, 0);
    return moved;
}

static int move_to_twin(const struct lift *lift, struct entry folder, struct entry twin, bool is_top);

static int move_entries(const struct lift *lift, int source, int twin)
{
    struct listing listing = { .fd = source };
    int error = sys(lseek, source, 0, SEEK_SET);
    for (const char *name; !error && (name = next_name(&listing));) {
        struct entry from = { source, name }, to = { twin, name };
        error = move_by_link(lift, from, to) ? 0 : rename_entry(from, to, RENAME_NOREPLACE);
        if (error == -EXDEV)
            error = sys(mkdirat, twin, name, 0700) ?: move_to_twin(lift, from, to, false);
        if (error == -ENOENT)
            error = 0;
    }
    return error;
}

/* All of them are in the upper layer, and each takes the place of its own whiteout, so this needs no room. */
static void move_back(int twin, int source)
{
    struct listing listing = { .fd = twin };
    for (const char *name; (name = next_name(&listing));)
        rename_entry((struct entry){ twin, name }, (struct entry){ source, name }, RENAME_NOREPLACE);
}

/* The kernel removes or replaces only an empty folder, so a file that another process makes meanwhile is not lost. */
static int empty_into(const struct lift *lift, struct entry folder, int source, struct entry twin, int target,
                      bool is_top)
{
    int error = -ENOTEMPTY;
    for (int i = 0; i < SWEEPS && error == -ENOTEMPTY; i++) {
        error = move_entries(lift, source, target);
        if (!error)
            error = is_top ? rename_entry(twin, folder, 0) : sys(unlinkat, folder.folder, folder.name, AT_REMOVEDIR);
    }
    return error == -ENOTEMPTY ? -EBUSY : error;
}

/* The twin is a new folder, and is removed after an error. */
static int move_to_twin(const struct lift *lift, struct entry folder, struct entry twin, bool is_top)
{
    struct statx status;
    int source = open_folder(folder), target = open_folder(twin);
    int error = MIN(source, target) < 0 ? MIN(source, target) : status_at(source, "", 0, &status);
    if (!error && !(error = give_likeness(source, &status, target, lift->password))) {
        /* A program that appends to a log would otherwise begin a second one where the first has just left. */
        error = give_mode(source, status.mode & ~ANYONE_WRITES, lift->password)
                    ?: empty_into(lift, folder, source, twin, target, is_top);
        if (error) {
            move_back(target, source);
            give_mode(source, status.mode, lift->password);
        }
        give_times(&status, error ? source : target);
    }
    if (error)
        sys(unlinkat, twin.folder, twin.name, AT_REMOVEDIR);
    release(&source);
    release(&target);
    return error;
}

int detach_tree(struct lift *lift, struct entry folder, struct entry spare)
{
    struct statx status;
    int error = status_of(folder, &status);
    if (error || !is_type(&status, S_IFDIR) || !may_be_merged(&status))
        return error;
    struct phrase hidden = phrase(".cage-rename-", now(), "");
    if ((error = sys(mkdirat, spare.folder, spare.name, 0700)) == -EEXIST) {
        spare = (struct entry){ folder.folder, hidden.text };
        error = sys(mkdirat, spare.folder, spare.name, 0700);
    }
    return error ?: move_to_twin(lift, folder, spare, true);
}
