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
    bool repeated;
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

/* Returns what the kernel gets in an argument's place. */
static uint64_t tamed(char kind, uint64_t value)
{
    if (kind == NODE_MODE && ((value & S_IFMT) == S_IFCHR || (value & S_IFMT) == S_IFBLK))
        value = (value & ~S_IFMT) | S_IFREG;
    if (kind == NEW_MODE || kind == NODE_MODE || kind == CHANGED_MODE)
        return value & ~SETUID_OR_SETGID;
    return kind == OWNER ? UINT32_MAX : value;
}

/* A folder may have both bits, as in any sandbox. */
static bool change_folders_mode(struct sandbox *box, int thread, const struct call_info *call)
{
    uint64_t before = clock_nanos(CLOCK_THREAD_CPUTIME_ID);
    struct seccomp_data data = { .number = call->number_or_result };
    memcpy(data.arguments, call->arguments, sizeof data.arguments);
    int member = open_member(box, thread), error = change_mode_for(box, member, &data);
    release(&member);
    box->deputy.cpu_time += clock_nanos(CLOCK_THREAD_CPUTIME_ID) - before;
    return !error;
}

void enter_as_root(struct sandbox *box, int thread, const struct call_info *entry)
{
    const char *kinds = kinds_of(entry->number_or_result);
    if (!kinds)
        return;
    for (int i = 0; kinds[i]; i++) {
        uint64_t value = tamed(kinds[i], entry->arguments[i]);
        if (value == entry->arguments[i])
            continue;
        set_register(thread, ARGUMENT_REGISTERS[i], value);
        if (kinds[i] == CHANGED_MODE && change_folders_mode(box, thread, entry))
            skip_call(thread, 0);
    }
    struct root_call *call = call_of(box, thread);
    if (!call && !(call = allocate(sizeof *call)))
        exit_now(1); /* as for a table's row */
    row_of(&box->fake_root.calls, thread)->value = (uint64_t)call;
    /* A signal's handler can come between a call and its repetition. */
    if (!call->repeated || call->kinds != kinds || call->entry.stack != entry->stack) {
        end_loans(box, thread);
        *call = (struct root_call){ *entry, kinds, false };
    }
}

/* Returns whether the call is worth repeating. */
static bool borrow(struct sandbox *box, int thread, const struct root_call *call)
{
    uint64_t before = clock_nanos(CLOCK_THREAD_CPUTIME_ID);
    int member = open_member(box, thread), folder = AT_FDCWD;
    bool lent = false;
    for (const char *kind = call->kinds; *kind; kind++) {
        const uint64_t *argument = &call->entry.arguments[kind - call->kinds];
        if (*kind == FOLDER || *kind == OPEN_FILE)
            folder = *argument;
        if (*kind != FILE && *kind != ENTRY && *kind != OPEN_FILE)
            continue;
        struct need need = { .thread = thread, .content = *kind != ENTRY };
        need.entry = *kind == ENTRY || kind[1] == NEW_MODE || (kind[1] == OPEN_FLAGS && argument[1] & O_CREAT);
        if (*kind != OPEN_FILE)
            peek(thread, *argument, need.path, PATH_MAX - 1, true);
        bool in_cwd = folder == AT_FDCWD || need.path[0] == '/';
        need.start = open_at(member, in_cwd ? "cwd" : phrase("fd/", (uint32_t)folder, "").text, O_PATH);
        lent |= lend(box, &need);
        release(&need.start);
    }
    release(&member);
    box->deputy.cpu_time += clock_nanos(CLOCK_THREAD_CPUTIME_ID) - before;
    return lent;
}

/* Whether EPERM was for want of a capability alone. */
static bool is_forgiven(int thread, const struct root_call *call)
{
    char name[16] = { 0 };
    for (int i = 0; call->kinds[i]; i++) {
        if (call->kinds[i] == OWNER)
            return true;
        if (call->kinds[i] == ATTRIBUTE)
            peek(thread, call->entry.arguments[i], name, sizeof name - 1, true);
    }
    return after_prefix(name, "security.") || after_prefix(name, "trusted.");
}

void leave_as_root(struct sandbox *box, int thread, long number, int64_t *result)
{
    struct root_call *call = call_of(box, thread);
    if (!call || call->entry.number_or_result != number)
        return;
    /* A compiler relies on a call to leave these registers alone. */
    for (int i = 0; call->kinds[i]; i++)
        if (tamed(call->kinds[i], call->entry.arguments[i]) != call->entry.arguments[i])
            set_register(thread, ARGUMENT_REGISTERS[i], call->entry.arguments[i]);
    call->repeated = *result == -EACCES && !call->repeated && borrow(box, thread, call);
    if (call->repeated) {
        rewind_call(thread, &call->entry);
        *result = 0;
        return;
    }
    end_loans(box, thread);
    if (*result == -EPERM && is_forgiven(thread, call))
        set_register(thread, RESULT_REGISTER, *result = 0);
}

void forget_as_root(struct sandbox *box, int thread)
{
    end_loans(box, thread);
    deallocate(call_of(box, thread), sizeof(struct root_call));
    remove_key(&box->fake_root.calls, thread);
}
