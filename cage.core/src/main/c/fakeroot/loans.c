#include "fakeroot/loans.h"

#include "rename/likeness.h"
#include "setup/modes.h"

enum {
    LARGEST_COPY = 1 << 20,
    FRESH_SECONDS = 3,
    OVERLAYFS_SUPER_MAGIC = 0x794c7630
};

static uint16_t lent_mode(uint16_t mode)
{
    return mode | ((mode & S_IFMT) == S_IFDIR ? 0700 : 0600);
}

static struct loan *first_of(struct loans *loans, loan_set set)
{
    return &loans->all[__builtin_ctzll(set)];
}

static loan_set bit_of(const struct loans *loans, const struct loan *loan)
{
    return 1ull << (loan - loans->all);
}

/* An overlay can give a file a new inode number with its copy, so none is remembered. */
static struct loan *find_loan(struct loans *loans, const struct statx *file)
{
    for (loan_set rest = loans->open; rest; rest &= rest - 1) {
        struct loan *loan = first_of(loans, rest);
        struct statx lent;
        if (status_at(loan->file, "", 0, &lent) == 0 && lent.device == file->device && lent.inode == file->inode)
            return loan;
    }
    return NULL;
}

/* A setuid file could become another program, and a chmod can cost a folder of another group its setgid bit. */
static bool is_lendable(const struct plan *plan, const struct statx *status)
{
    bool has_bit_to_lose = status->mode & SETUID_OR_SETGID && (is_type(status, S_IFREG) || status->gid != plan->gid);
    return status->uid == plan->uid && (is_type(status, S_IFREG) || is_type(status, S_IFDIR)) && !has_bit_to_lose;
}

/* An overlay does not tell which layer has a file, but one that has just been changed is in the upper. */
static bool may_take_long(int file, const struct statx *status)
{
    struct statfs disk;
    return is_type(status, S_IFREG) && status->size > LARGEST_COPY &&
           (time_of(status, STATX_CHANGED).seconds + FRESH_SECONDS) * SECOND < clock_nanos(CLOCK_REALTIME) &&
           sys(fstatfs, file, &disk) == 0 && disk.type == OVERLAYFS_SUPER_MAGIC;
}

/* A new loan takes the descriptor. */
static enum answer lend_file(struct sandbox *box, int *file, bool amid_chmod, loan_set *held)
{
    struct loans *loans = &box->fake_root.loans;
    struct statx status;
    if (status_at(*file, "", 0, &status) < 0 || !is_lendable(&box->plan, &status))
        return NO_LOAN;
    struct loan *loan = find_loan(loans, &status);
    if (!loan) {
        /* A mover closes the folder that it empties, so that nothing new appears there. */
        if (amid_chmod || (is_type(&status, S_IFDIR) && box->renames.movers.count > 0))
            return ASK_AGAIN;
        if (may_take_long(*file, &status))
            return COPY_FIRST;
        uint16_t mode = lent_mode(status.mode);
        if (!~loans->open || (mode != status.mode && set_mode(box, *file, mode) < 0))
            return NO_LOAN;
        loan = first_of(loans, ~loans->open);
        *loan = (struct loan){ *file, 0, status.mode };
        *file = -1;
    }
    loan->borrowers += !(*held & bit_of(loans, loan));
    *held |= bit_of(loans, loan);
    loans->open |= *held;
    return LENT;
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

enum answer lend(struct sandbox *box, struct need *need, loan_set *held)
{
    struct file_ids own = take_commands_ids(box);
    int file = need->content ? find_file(box, need->start, need->path, 0) : -ENOENT;
    if (file == -ENOENT && need->entry)
        file = find_file(box, need->start, cut_to_folder(need->path), 0);
    enum answer answer = lend_file(box, &file, need->amid_chmod, held);
    release(&file);
    take_own_ids(own);
    return answer == COPY_FIRST && !need->content ? NO_LOAN : answer; /* a file has taken the folder's place */
}

/* A mode that has been set past the init, by the host or with an ACL, stays. */
static void put_back(struct sandbox *box, const struct loan *loan)
{
    struct file_ids own = take_commands_ids(box);
    struct statx status;
    if (status_at(loan->file, "", 0, &status) == 0 && status.mode == lent_mode(loan->mode) && status.mode != loan->mode)
        set_mode(box, loan->file, loan->mode);
    take_own_ids(own);
}

void end_loans(struct sandbox *box, loan_set *held)
{
    struct loans *loans = &box->fake_root.loans;
    for (; *held; *held &= *held - 1) {
        struct loan *loan = first_of(loans, *held);
        if (--loan->borrowers == 0) {
            put_back(box, loan);
            release(&loan->file);
            loans->open &= ~bit_of(loans, loan);
        }
    }
}

bool change_lent_mode(struct sandbox *box, int file, uint32_t mode)
{
    struct statx status;
    struct loan *loan = status_at(file, "", 0, &status) == 0 ? find_loan(&box->fake_root.loans, &status) : NULL;
    if (!loan)
        return false;
    mode = (status.mode & S_IFMT) | (mode & (is_type(&status, S_IFDIR) ? 07777 : 01777));
    if (set_mode(box, file, lent_mode(mode)) < 0 || status_at(file, "", 0, &status) < 0)
        return false;
    loan->mode = mode & status.mode; /* the kernel may have dropped the setgid bit */
    return true;
}
