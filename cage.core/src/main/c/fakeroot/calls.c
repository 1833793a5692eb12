#include "fakeroot/calls.h"

#include "landlock/registers.h"
#include "setup/modes.h"
#include "supervise/members.h"
#include "sys/peek.h"

/* A letter for each argument of a call, as far as they matter. */
enum {
    FOLDER = 'd',    /* where the next path starts */
    FILE = 'f',      /* the path of a file that is read or written */
    OPEN_FILE = 'o', /* the descriptor of one */
    ENTRY = 'e',     /* a path that is made or removed */
    OPEN_FLAGS = 'g',
    NEW_MODE = 'm',
    NODE_MODE = 'n', /* with the file's type */
    CHANGED_MODE = 'c',
    OWNER = 'u', /* a user or a group */
    ATTRIBUTE = 'a'
};

/* RootHelp.java stops the same calls. */
static const struct signature {
    uint16_t number;
    char arguments[6];
} SIGNATURES[] = {
    { SYS_openat, "dfgm" },  { SYS_faccessat, "df" },  { SYS_faccessat2, "df" },  { SYS_truncate, "f" },
    { SYS_mkdirat, "de" },   { SYS_mknodat, "den" },   { SYS_symlinkat, "-de" },  { SYS_linkat, "--de" },
    { SYS_unlinkat, "de" },  { SYS_renameat, "dede" }, { SYS_renameat2, "dede" }, { SYS_fchmod, "-c" },
    { SYS_fchmodat, "--c" }, { SYS_fchmodat2, "--c" }, { SYS_fchown, "-uu" },     { SYS_fchownat, "--uu" },
    { SYS_setxattr, "fa" },  { SYS_lsetxattr, "fa" },  { SYS_fsetxattr, "oa" },   { SYS_setxattrat, "df-a" },
#if defined(__x86_64__)
    { SYS_open, "fgm" },     { SYS_creat, "fm" },      { SYS_access, "f" },       { SYS_mkdir, "e" },
    { SYS_mknod, "en" },     { SYS_symlink, "-e" },    { SYS_link, "-e" },        { SYS_unlink, "e" },
    { SYS_rmdir, "e" },      { SYS_rename, "ee" },     { SYS_chmod, "-c" },       { SYS_chown, "-uu" },
    { SYS_lchown, "-uu" },
#endif
};

struct root_call {
    struct call_info entry;
    const char *kinds; /* of its arguments */
    enum {
        DONE,
        FIRST_TRY,
        COPYING, /* the thread makes another call in this one's place */
        LAST_TRY
    } phase;
    loan_set loans;
};

static const char *kinds_of(long number)
{
    for (size_t i = 0; i < COUNT(SIGNATURES); i++)
        if (SIGNATURES[i].number == number)
            return SIGNATURES[i].arguments;
    return NULL;
}

static struct root_call *call_of(const struct sandbox *box, int thread)
{
    const struct row *row = find_row(&box->fake_root.calls, thread);
    return row ? (struct root_call *)row->value : NULL;
}

/* Returns the first argument of this kind, or NULL. */
static const uint64_t *argument_of(const struct root_call *call, char kind)
{
    for (int i = 0; call->kinds[i]; i++)
        if (call->kinds[i] == kind)
            return &call->entry.arguments[i];
    return NULL;
}

/* Returns what the kernel gets in an argument's place. */
static uint64_t tamed(char kind, uint64_t value)
{
    if (kind == NODE_MODE && ((value & S_IFMT) == S_IFCHR || (value & S_IFMT) == S_IFBLK))
        value = (value & ~S_IFMT) | S_IFREG;
    if (kind == NEW_MODE || kind == NODE_MODE || kind == CHANGED_MODE)
        return value & ~SETUID_OR_SETGID;
    return kind == OWNER ? UINT32_MAX : value;
}

static int change_lent_or_folder(struct sandbox *box, int file, uint32_t mode)
{
    return change_lent_mode(box, file, mode) ? 0 : mode & SETUID_OR_SETGID ? change_folder(box, file, mode) : -EPERM;
}

/* Returns whether the init has made this chmod. A folder may have both bits, as in any sandbox. */
static bool change_mode(struct sandbox *box, int thread, const struct call_info *call)
{
    uint64_t before = clock_nanos(CLOCK_THREAD_CPUTIME_ID);
    struct seccomp_data data = { .number = call->number_or_result };
    memcpy(data.arguments, call->arguments, sizeof data.arguments);
    int member = open_member(box, thread), error = change_mode_for(box, member, &data, change_lent_or_folder);
    release(&member);
    box->deputy.cpu_time += clock_nanos(CLOCK_THREAD_CPUTIME_ID) - before;
    return !error;
}

/* A change of owner that changes nothing has overlayfs copy the file, in the thread's time and under its limits. */
static void copy_in_place_of(int thread, const struct root_call *call)
{
    const uint64_t *folder = argument_of(call, FOLDER), *path = argument_of(call, FILE);
    if (path)
        replace_call(thread, SYS_fchownat, (uint64_t[6]){ folder ? *folder : (uint64_t)AT_FDCWD, *path, -1, -1 });
    else
        replace_call(thread, SYS_fchown, (uint64_t[6]){ *argument_of(call, OPEN_FILE), -1, -1 });
}

void enter_as_root(struct sandbox *box, int thread, const struct call_info *entry)
{
    const char *kinds = kinds_of(entry->number_or_result);
    if (!kinds)
        return;
    struct root_call *call = call_of(box, thread);
    if (!call && !(call = allocate(sizeof *call)))
        exit_now(1); /* as for a table's row */
    row_of(&box->fake_root.calls, thread)->value = (uint64_t)call;
    /* A signal's handler can come between a call and its repetition. */
    if (call->phase == DONE || call->entry.number_or_result != entry->number_or_result ||
        call->entry.stack != entry->stack) {
        end_loans(box, &call->loans);
        call->phase = FIRST_TRY;
    }
    call->entry = *entry;
    call->kinds = kinds;
    if (call->phase == COPYING) {
        copy_in_place_of(thread, call);
        return;
    }
    for (int i = 0; kinds[i]; i++)
        if (tamed(kinds[i], entry->arguments[i]) != entry->arguments[i])
            set_register(thread, ARGUMENT_REGISTERS[i], tamed(kinds[i], entry->arguments[i]));
    const uint64_t *mode = argument_of(call, CHANGED_MODE);
    if (mode && (*mode & SETUID_OR_SETGID || box->fake_root.loans.open) && change_mode(box, thread, entry))
        skip_call(thread, 0);
}

/* The request fails for a thread that has not yet stopped on its way out. */
static bool is_amid_chmod(const struct table *calls)
{
    for (const struct row *row = calls->rows; row < calls->rows + calls->count; row++) {
        const struct root_call *call = (struct root_call *)row->value;
        if (call->phase != DONE && argument_of(call, CHANGED_MODE) &&
            sys(ptrace, PTRACE_GETEVENTMSG, row->key, 0, &(uint64_t){ 0 }) < 0)
            return true;
    }
    return false;
}

static enum answer borrow(struct sandbox *box, int thread, struct root_call *call)
{
    uint64_t before = clock_nanos(CLOCK_THREAD_CPUTIME_ID);
    int member = open_member(box, thread), folder = AT_FDCWD;
    enum answer all = NO_LOAN;
    for (const char *kind = call->kinds; *kind; kind++) {
        const uint64_t *argument = &call->entry.arguments[kind - call->kinds];
        if (*kind == FOLDER || *kind == OPEN_FILE)
            folder = *argument;
        if (*kind != FILE && *kind != ENTRY && *kind != OPEN_FILE)
            continue;
        struct need need = { .content = *kind != ENTRY, .amid_chmod = is_amid_chmod(&box->fake_root.calls) };
        need.entry = *kind == ENTRY || kind[1] == NEW_MODE || (kind[1] == OPEN_FLAGS && argument[1] & O_CREAT);
        if (*kind != OPEN_FILE)
            peek(thread, *argument, need.path, PATH_MAX - 1, true);
        need.start = open_start_of(member, folder, need.path);
        enum answer answer = lend(box, &need, &call->loans);
        all = MAX(all, answer);
        release(&need.start);
    }
    release(&member);
    box->deputy.cpu_time += clock_nanos(CLOCK_THREAD_CPUTIME_ID) - before;
    return all;
}

/* Whether EPERM was for want of a capability alone. */
static bool is_forgiven(int thread, const struct root_call *call)
{
    char name[16] = { 0 };
    const uint64_t *attribute = argument_of(call, ATTRIBUTE);
    if (attribute)
        peek(thread, *attribute, name, sizeof name - 1, true);
    return argument_of(call, OWNER) || after_prefix(name, "security.") || after_prefix(name, "trusted.");
}

static int next_phase(struct sandbox *box, int thread, struct root_call *call, int64_t result)
{
    static const uint8_t AFTER[] = {
        [NO_LOAN] = DONE, [LENT] = LAST_TRY, [ASK_AGAIN] = FIRST_TRY, [COPY_FIRST] = COPYING
    };
    if (call->phase == FIRST_TRY && result == -EACCES)
        return AFTER[borrow(box, thread, call)];
    if (call->phase != COPYING || result == -ENOSPC || result == -EDQUOT)
        return DONE;
    return result == 0 || result == -EINTR || result == -ERESTARTSYS ? FIRST_TRY : LAST_TRY;
}

void leave_as_root(struct sandbox *box, int thread, long number, int64_t *result)
{
    struct root_call *call = call_of(box, thread);
    if (!call || call->entry.number_or_result != number)
        return;
    /* A compiler relies on a call to leave these registers alone. */
    bool changed = call->phase == COPYING;
    for (int i = 0; call->kinds[i]; i++)
        changed |= tamed(call->kinds[i], call->entry.arguments[i]) != call->entry.arguments[i];
    if (changed)
        restore_arguments(thread, &call->entry, *result);
    call->phase = next_phase(box, thread, call, *result);
    if (call->phase != LAST_TRY)
        end_loans(box, &call->loans);
    if (call->phase != DONE) {
        rewind_call(thread, &call->entry);
        *result = 0;
    } else if (*result == -EPERM && is_forgiven(thread, call)) {
        set_register(thread, RESULT_REGISTER, *result = 0);
    }
}

void forget_as_root(struct sandbox *box, int thread)
{
    struct root_call *call = call_of(box, thread);
    if (call)
        end_loans(box, &call->loans);
    deallocate(call, sizeof *call);
    remove_key(&box->fake_root.calls, thread);
}

void end_fake_root(struct sandbox *box)
{
    while (box->fake_root.calls.count > 0)
        forget_as_root(box, box->fake_root.calls.rows[0].key);
}
