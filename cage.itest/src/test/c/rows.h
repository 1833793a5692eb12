/*
 * What the probes share that try a whole table in one launch. Each row is a process of its own, and prints its name and
 * "done", the name of the error, or "no-effect" if the kernel accepted what then did not happen.
 */
#pragma once
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* The kernel ignores this half of an int argument, so a guard must ignore it too. */
#define UPPER_JUNK (0x5A5AL << 32)

/* Newer than the C library's headers. Their numbers are the same on every processor. */
enum {
    NR_FCHMODAT2 = 452,
    NR_SETXATTRAT = 463,
    NR_REMOVEXATTRAT = 466,
    NR_FILE_SETATTR = 469
};

enum {
    NO_EFFECT = ENOANO,
    /* No process of a probe stays longer, whatever becomes of its test. */
    LIFETIME_SECONDS = 600
};

/* For a step that is not under test. */
static inline long must(long result, const char *step)
{
    if (result < 0) {
        perror(step);
        _exit(2);
    }
    return result;
}
#define MUST(call) must(call, #call)

static inline long effect(int seen)
{
    if (!seen)
        errno = NO_EFFECT;
    return seen ? 0 : -1;
}

/* The text is never freed. */
__attribute__((format(printf, 1, 2))) static inline char *text(const char *format, ...)
{
    char *result;
    va_list arguments;
    va_start(arguments, format);
    MUST(vasprintf(&result, format, arguments));
    va_end(arguments);
    return result;
}

static inline int same(const char *one, const char *other)
{
    return !strcmp(one, other);
}

static inline void say(const char *name, const char *answer)
{
    char *line = text("%s %s\n", name, answer);
    MUST(write(STDOUT_FILENO, line, strlen(line)));
}

static inline void announce_ready(void)
{
    MUST(write(STDOUT_FILENO, "ready\n", 6));
}

/* Returns true in the row's process, and false in the probe's once that has ended. */
static inline int enter_row(const char *name)
{
    int status;
    pid_t row = MUST(fork());
    if (row == 0)
        return 1;
    MUST(waitpid(row, &status, 0));
    if (status != 0)
        say(name, "broken");
    return 0;
}

static inline _Noreturn void leave_row(const char *name, long result)
{
    say(name, result >= 0 ? "done" : errno == NO_EFFECT ? "no-effect" : strerrorname_np(errno));
    _exit(0);
}

/* What each row does first, and what its name starts with. */
__attribute__((unused)) static void (*before_row)(const char *name);
__attribute__((unused)) static const char *row_prefix = "";

/* The attempt is negative, with errno set, if it failed. */
#define ROW(name, attempt)                                                                                             \
    do {                                                                                                               \
        const char *row_ = text("%s%s", row_prefix, name);                                                             \
        if (enter_row(row_)) {                                                                                         \
            if (before_row)                                                                                            \
                before_row(row_);                                                                                      \
            leave_row(row_, attempt);                                                                                  \
        }                                                                                                              \
    } while (0)

/* Returns from a row's function at the first step that fails. */
#define TRY(call)                                                                                                      \
    ({                                                                                                                 \
        long result_ = (call);                                                                                         \
        if (result_ < 0)                                                                                               \
            return -1;                                                                                                 \
        result_;                                                                                                       \
    })

static inline _Noreturn void linger(void)
{
    sleep(LIFETIME_SECONDS);
    _exit(0);
}

static inline long put(int folder, const char *path, const char *content)
{
    int fd = TRY(openat(folder, path, O_WRONLY | O_CREAT | O_TRUNC, 0644));
    TRY(write(fd, content, strlen(content)));
    return close(fd);
}

static inline long reads(int fd, const char *content)
{
    char found[64] = "";
    TRY(fd);
    TRY(read(fd, found, sizeof found - 1));
    return effect(same(found, content));
}

/* File times come from a coarse clock. After this, any change of a file shows in them. */
static inline void await_tick(void)
{
    struct timespec start, now;
    clock_gettime(CLOCK_REALTIME, &start);
    do {
        usleep(1000);
        clock_gettime(CLOCK_REALTIME_COARSE, &now);
    } while (now.tv_sec == start.tv_sec ? now.tv_nsec <= start.tv_nsec : now.tv_sec < start.tv_sec);
}

struct address {
    struct sockaddr_un un;
    socklen_t size;
};

/* A name that starts with @ is abstract. */
static inline struct address address_of(const char *name)
{
    struct address address = { { .sun_family = AF_UNIX }, offsetof(struct sockaddr_un, sun_path) + strlen(name) };
    if (strlen(name) >= sizeof address.un.sun_path) {
        errno = ENAMETOOLONG;
        must(-1, name);
    }
    memcpy(address.un.sun_path, name, strlen(name));
    if (name[0] == '@')
        address.un.sun_path[0] = 0;
    return address;
}

/* These return the socket. */
static inline long bound(int type, const char *name)
{
    struct address address = address_of(name);
    int fd = TRY(socket(AF_UNIX, type, 0));
    TRY(bind(fd, (struct sockaddr *)&address.un, address.size));
    return fd;
}

static inline long listening(int type, const char *name, int backlog)
{
    int fd = TRY(bound(type, name));
    TRY(listen(fd, backlog));
    return fd;
}

static inline long connected(int type, const char *name)
{
    struct address address = address_of(name);
    int fd = TRY(socket(AF_UNIX, type, 0));
    TRY(connect(fd, (struct sockaddr *)&address.un, address.size));
    return fd;
}
