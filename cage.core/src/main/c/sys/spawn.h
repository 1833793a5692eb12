/* Starts the stage without copying the caller's memory. The JNR shim and the helper both compile this. */
#pragma once

#include "sys/protocol.h"
#include "sys/sys.h"

enum {
    STAGE_FDS = CALLER_FD + 1
};

struct spawn {
    int program;
    const int *fds;
    bool adopt;
    volatile long error;
};

/* Runs in the caller's memory, with descriptors and signal actions of its own. */
static void become_stage(void *argument)
{
    struct spawn *spawn = argument;

    /* Each descriptor first moves out of the way, since any may sit where another must go. */
    long program = sys(fcntl, spawn->program, F_DUPFD_CLOEXEC, STAGE_FDS + 1);
    long error = program;
    long moved[STAGE_FDS];
    for (int i = 0; i < STAGE_FDS && error >= 0; i++)
        if (spawn->fds[i] >= 0)
            error = moved[i] = sys(fcntl, spawn->fds[i], F_DUPFD_CLOEXEC, STAGE_FDS + 1);
    for (int i = 0; i < STAGE_FDS && error >= 0; i++) {
        if (spawn->fds[i] >= 0)
            error = sys(dup3, moved[i], i, 0);
        else
            sys(close, i);
    }
    if (error >= 0)
        error = sys(dup3, program, STAGE_FDS, O_CLOEXEC);
    if (error >= 0)
        error = sys(close_range, STAGE_FDS + 1, ~0u, 0);
    if (error >= 0) {
        const char *arguments[] = { "cage-init", spawn->adopt ? "adopted" : NULL, NULL };
        error = sys(execveat, STAGE_FDS, "", arguments, arguments + 2, AT_EMPTY_PATH);
    }
    spawn->error = error;
    exit_now(1);
}

/*
 * Executes `program` with fds[i] as its descriptor i, closed where that is negative, with an empty environment and all
 * signals blocked. Returns 0 or -errno. If there is a child to collect, even a failed one, *pidfd refers to it.
 * With `adopt`, the init too will be the caller's child.
 */
static inline int spawn_stage(int program, const int fds[STAGE_FDS], bool adopt, int *pidfd)
{
    _Alignas(16) char stack[2048];
    struct spawn spawn = { program, fds, adopt, 0 };

    /* A handler of the caller's must not run in the child, on the caller's memory. */
    uint64_t all = ~0ull, before = 0;
    sys(rt_sigprocmask, SIG_SETMASK, &all, &before, sizeof all);
    *pidfd = -1;
    /* Without SIGCHLD, the kernel would not collect a child of the helper that ends before its exec. */
    long flags = CLONE_VM | CLONE_VFORK | CLONE_PIDFD | SIGCHLD;
    long pid = clone_running(flags, stack + sizeof stack, pidfd, become_stage, &spawn);
    set_blocked_signals(before);
    if (pid < 0)
        *pidfd = -1;
    return pid < 0 ? pid : spawn.error;
}
