#include "fakeroot/loans.h"

#include "setup/modes.h"

enum {
    /* Overlayfs copies a file whose mode changes, and meanwhile the init would keep no limit. */
    LARGEST_FILE = 64 << 20,
    OVERLAYFS_SUPER_MAGIC = 0x794c7630
};

static uint16_t lent_mode(uint16_t mode)
{
    return mode | ((mode & S_IFMT) == S_IFDIR ? 0700 : 0600);
}

/* An overlay can give a file a new inode number with its copy, so none is remembered. */
static const struct loan *find_loan(const struct loans *loans, const struct statx *file)
{
    struct statx lent;
    for (const struct loan *loan = loans->all; loan < loans->all + loans->count; loan++)
        if (status_at(loan->file, "", 0, &lent) == 0 && lent.device == file->device && lent.inode == file->inode)
            return loan;
    return NULL;
}

/* A setuid file stays as it is: writable it could become another program, and the command cannot give the bit back. */
static bool is_lendable(int file, const struct statx *status)
{
    struct statfs disk;
    if (!is_type(status, S_IFREG))
        return is_type(status, S_IFDIR);
    return !(status->mode & SETUID_OR_SETGID) &&
           (status->size <= LARGEST_FILE || (sys(fstatfs, file, &disk) == 0 && disk.type != OVERLAYFS_SUPER_MAGIC));
}

/* Takes over the descriptor, which may be -errno. */
static bool lend_file(struct sandbox *box, int thread, int file)
{
    struct loans *loans = &box->fake_root.loans;
    struct statx status;
    if (loans->count < MOST_LOANS && status_at(file, "", 0, &status) == 0 && is_lendable(file, &status)) {
        const struct loan *earlier = find_loan(loans, &status);
        uint16_t mode = lent_mode(status.mode);
        if (mode != status.mode ? set_mode(box, file, mode) == 0 : earlier != NULL) {
            loans->all[loans->count++] =
                (struct loan){ thread, file, mode != status.mode ? status.mode : earlier->mode };
            return true;
        }
    }
    release(&file);
    return false;
}

static const char *cut_to_folder(char *path)
{
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    size_t slash = parent_length(path, length);
    path[slash > 0 ? slash : path[0] == '/'] = 0;
    return path;
}

bool lend(struct sandbox *box, struct need *need)
{
    struct file_ids own = take_commands_ids(box);
    int file = need->content ? find_file(box, need->start, need->path, 0) : -ENOENT;
    if (file == -ENOENT && need->entry)
        file = find_file(box, need->start, cut_to_folder(need->path), 0);
    bool lent = lend_file(box, need->thread, file);
    take_own_ids(own);
    return lent;
}

/* A mode that the command has set meanwhile stays. */
static void end_loan(struct sandbox *box, struct loan loan)
{
    struct file_ids own = take_commands_ids(box);
    struct statx status;
    if (status_at(loan.file, "", 0, &status) == 0 && status.mode == lent_mode(loan.mode) &&
        !find_loan(&box->fake_root.loans, &status))
        set_mode(box, loan.file, loan.mode);
    take_own_ids(own);
    release(&loan.file);
}

void end_loans(struct sandbox *box, int thread)
{
    struct loans *loans = &box->fake_root.loans;
    for (size_t i = loans->count; i-- > 0;) {
        struct loan loan = loans->all[i];
        if (loan.thread == thread) {
            loans->all[i] = loans->all[--loans->count];
            end_loan(box, loan);
        }
    }
}
