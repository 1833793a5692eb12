/*
 * What the attempt-* probes share. Each takes the name of an action and perhaps a subject, tries it, and prints "done"
 * or the name of the error. An action that the kernel accepts but that changes nothing prints "ENODATA".
 */
#pragma once
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    IOPRIO_PROCESS = 1,
    IOPRIO_GROUP = 2,
    IOPRIO_IDLE = 3 << 13
};

/* The kernel ignores this half of an int argument, so a filter must ignore it too. */
#define UPPER_JUNK (0x5A5AL << 32)

static const char *action;

static inline int is(const char *name)
{
    return !strcmp(action, name);
}

static inline long unknown_action(void)
{
    fprintf(stderr, "unknown action %s\n", action);
    exit(2);
}

static inline long effect(int seen)
{
    if (!seen)
        errno = ENODATA;
    return seen ? 0 : -1;
}

static inline long write_to(const char *path, const char *text)
{
    int fd = open(path, O_WRONLY);
    return fd < 0 ? -1 : write(fd, text, strlen(text));
}

static inline pid_t idle_child(void)
{
    pid_t pid = fork();
    if (pid == 0) {
        close(STDOUT_FILENO);
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        sleep(10);
        _exit(0);
    }
    return pid;
}

/* Returns a negative number with errno set if the action failed. */
static long attempt(const char *subject);

int main(int argc, char **argv)
{
    /* With "nested" first, the action has all capabilities of a user namespace of its own. */
    int nested = argc > 1 && !strcmp(argv[1], "nested");
    if (argc < 2 + nested || (nested && unshare(CLONE_NEWUSER | CLONE_NEWNS) < 0))
        return 2;
    action = argv[1 + nested];
    puts(attempt(argv[2 + nested]) < 0 ? strerrorname_np(errno) : "done");
    return 0;
}
