#include "rename/calls.h"

#include "landlock/registers.h"
#include "rename/mover.h"
#include "supervise/members.h"
#include "sys/peek.h"

enum {
    MOST_MOVERS = 16
};

struct rename {
    enum {
        FIRST_TRY,
        QUEUED,
        WITH_MOVER,
        REPEATED
    } phase;
    struct call_info entry;
    int refusal; /* what the repeated call returns in place of EXDEV */
};

struct caller {
    int thread, process;
    int member; /* its folder in /proc */
};

static struct rename *rename_of(const struct renames *renames, int thread)
{
    const struct row *row = find_row(&renames->calls, thread);
    return row ? (struct rename *)row->value : NULL;
}

void enter_rename(struct sandbox *box, int thread, const struct call_info *call)
{
    struct rename *rename = rename_of(&box->renames, thread);
    if (!rename && (rename = allocate(sizeof *rename)))
        row_of(&box->renames.calls, thread)->value = (uint64_t)rename;
    /* A signal's handler can come between a call and its repetition. */
    if (rename && (rename->phase != REPEATED || rename->entry.stack != call->stack))
        *rename = (struct rename){ FIRST_TRY, *call, -EXDEV };
}

static void repeat(struct sandbox *box, int thread, int refusal)
{
    struct rename *rename = rename_of(&box->renames, thread);
    rename->phase = refusal == -EINTR ? FIRST_TRY : REPEATED;
    rename->refusal = refusal;
    rewind_call(thread, &rename->entry);
    sys(ptrace, box->meter.tracer.observer.active ? PTRACE_SYSCALL : PTRACE_CONT, thread, 0, 0);
}

/* The mover follows none of the links in /proc, so those to the thread's own folders become the path's start. */
static const char *skip_own_link(const char *path, int *folder)
{
    const char *rest = after_prefix(path, "/proc/self/cwd/");
    if (rest) {
        *folder = AT_FDCWD;
        return rest;
    }
    const char *number = after_prefix(path, "/proc/self/fd/") ?: after_prefix(path, "/dev/fd/");
    rest = number ? after_prefix(number, phrase("", parse_number(number), "/").text) : NULL;
    if (rest)
        *folder = parse_number(number);
    return rest ?: path;
}

/* /proc hides the descriptors of a process that is not dumpable, and a pidfd does not. */
static int open_start(struct caller caller, int folder, bool absolute)
{
    struct phrase descriptor = phrase("fd/", (uint32_t)folder, "");
    int start = open_at(caller.member, absolute ? "root" : folder == AT_FDCWD ? "cwd" : descriptor.text, O_PATH);
    if (start >= 0 || absolute)
        return start;
    int pidfd = open_pidfd(caller.process, caller.thread);
    start = sys(pidfd_getfd, pidfd, folder, 0);
    release(&pidfd);
    return start;
}

/* Returns the argument after the path. */
static const uint64_t *read_operand(struct caller caller, const uint64_t *argument, bool has_folder,
                                    struct move_operand *operand)
{
    int folder = has_folder ? (int)*argument++ : AT_FDCWD;
    size_t size = peek(caller.thread, *argument++, operand->path, PATH_MAX, true);
    operand->start = -1;
    if (size > 0 && !operand->path[size - 1]) {
        join_texts(operand->path, "", skip_own_link(operand->path, &folder));
        operand->start = open_start(caller, folder, operand->path[0] == '/');
    }
    return argument;
}

/* Returns its pid, or -errno. */
static int start_mover(const struct sandbox *box, int thread, const struct call_info *call)
{
    struct caller caller = { thread, process_of(&box->meter.tracer, thread), -1 };
    caller.member = open_member_on_host(box, caller.process, thread);
    bool has_flags = call->number_or_result == SYS_renameat2;
    bool has_folders = has_flags || call->number_or_result == SYS_renameat;
    struct move move = { .status = open_at(caller.member, "status", O_RDONLY) };
    const uint64_t *next = read_operand(caller, call->arguments, has_folders, &move.from);
    next = read_operand(caller, next, has_folders, &move.to);
    move.exchanges = has_flags && *next & RENAME_EXCHANGE;
    int mover = move.from.start < 0 || move.to.start < 0 ? -EXDEV : fork_mover(box, &move);
    release(&move.from.start);
    release(&move.to.start);
    release(&move.status);
    release(&caller.member);
    return mover;
}

static void send_mover(struct sandbox *box, int thread, struct rename *rename)
{
    int mover = start_mover(box, thread, &rename->entry);
    if (mover < 0) {
        repeat(box, thread, -EXDEV);
        return;
    }
    rename->phase = WITH_MOVER;
    row_of(&box->renames.movers, mover)->value = thread;
    row_of(&box->meter.tracer.processes, mover); /* for the meter */
}

void send_movers(struct sandbox *box)
{
    const struct renames *renames = &box->renames;
    for (size_t i = 0; i < renames->calls.count && renames->movers.count < MOST_MOVERS && !box->ended; i++) {
        struct rename *rename = (struct rename *)renames->calls.rows[i].value;
        if (rename->phase == QUEUED)
            send_mover(box, renames->calls.rows[i].key, rename);
    }
}

bool leave_rename(struct sandbox *box, int thread, int64_t *result)
{
    struct rename *rename = rename_of(&box->renames, thread);
    if (!rename)
        return false;
    /* Overlayfs gives up copying a file for any signal, and the thread's stop has left more time for one to come. */
    bool was_interrupted = *result == -ERESTARTSYS || *result == -EINTR;
    if ((*result == -EXDEV || was_interrupted) && rename->phase == FIRST_TRY) {
        rename->phase = QUEUED;
        return true;
    }
    if (*result == -EXDEV)
        set_register(thread, RESULT_REGISTER, *result = rename->refusal);
    rename->phase = FIRST_TRY;
    return false;
}

static void dismiss_mover(const struct table *movers, int thread)
{
    for (struct row *mover = movers->rows; mover < movers->rows + movers->count; mover++) {
        if (mover->value == (uint64_t)thread) {
            sys(kill, mover->key, SIGTERM);
            mover->value = 0;
        }
    }
}

bool has_stray_mover(const struct renames *renames)
{
    /* This fails for a thread that has been killed, also before the init has collected it. */
    for (size_t i = 0; i < renames->movers.count; i++)
        if (sys(ptrace, PTRACE_GETEVENTMSG, renames->movers.rows[i].value, 0, &(uint64_t){ 0 }) < 0)
            return true;
    return false;
}

void forget_rename(struct sandbox *box, int thread, int status)
{
    struct renames *renames = &box->renames;
    struct row *mover = find_row(&renames->movers, thread);
    if (mover) {
        int waiting = mover->value;
        remove_row(&renames->movers, mover);
        if (waiting)
            repeat(box, waiting, refusal_of_mover(status));
        send_movers(box);
    } else {
        deallocate(rename_of(renames, thread), sizeof(struct rename));
        remove_key(&renames->calls, thread);
        dismiss_mover(&renames->movers, thread);
    }
}
