/* Small files, folders and /proc. Each function returns -errno on failure. */
#pragma once

#include "sys/text.h"

enum {
    BLOCK = 512, /* the unit of statx's blocks */
    /* In its times, the seconds of the last access, and of the last change of status and of content. */
    STATX_ACCESSED = 0,
    STATX_CHANGED = 4,
    STATX_MODIFIED = 6
};

static inline int open_at(int folder, const char *path, int flags)
{
    return sys(openat, folder, path, flags | O_CLOEXEC | O_NOCTTY, 0666);
}

static inline int open_without_links(const char *path, int flags)
{
    struct open_how how = { flags | O_CLOEXEC, 0, RESOLVE_NO_SYMLINKS };
    return sys(openat2, AT_FDCWD, path, &how, sizeof how);
}

/* With the path "", describes the descriptor itself. */
static inline int status_at(int folder, const char *path, int flags, struct statx *status)
{
    return sys(statx, folder, path, flags | (path[0] ? 0 : AT_EMPTY_PATH) | AT_STATX_DONT_SYNC,
               STATX_BASIC_STATS | STATX_MNT_ID, status);
}

/* Gives a copy the time at which its original was modified. */
static inline int give_time(int folder, const char *name, const struct statx *original)
{
    const uint64_t seconds = original->times[STATX_MODIFIED], nanos = (uint32_t)original->times[STATX_MODIFIED + 1];
    const uint64_t times[] = { seconds, nanos, seconds, nanos };
    return sys(utimensat, folder, name, times, AT_SYMLINK_NOFOLLOW);
}

static inline bool is_type(const struct statx *status, int type)
{
    return (status->mode & S_IFMT) == type;
}

static inline bool is_device(const struct statx *status)
{
    return is_type(status, S_IFCHR) || is_type(status, S_IFBLK);
}

static inline bool is_pty_master(const struct statx *status)
{
    return status->rdev_major == PTMX_MAJOR && status->rdev_minor == PTMX_MINOR;
}

/* Reads the start of a file as a string, which is empty after a failure. Returns its length. */
long read_text(int folder, const char *path, char *text, size_t size);
/* The same for a link's content, which must fit. */
long read_link(int folder, const char *path, char *text, size_t size);
int write_text(int folder, const char *path, const char *text);
int create_file(int folder, const char *name, const void *bytes, size_t size);
int write_all(int fd, const void *bytes, size_t size);

/* Start one as { .fd = folder }. */
struct listing {
    int fd;
    long at, end; /* end is -errno once reading has failed */
    _Alignas(struct dirent) char entries[1024];
};

/* Returns the next name other than "." and "..", or NULL. */
const char *next_name(struct listing *listing);

/* For a name that has just come from a listing. */
static inline uint8_t type_of_name(const char *name)
{
    return ((const struct dirent *)(name - offsetof(struct dirent, name)))->type;
}

/* Start one as { .fd = file }. */
struct lines {
    int fd;
    long at, end;
    char line[1024], buffer[4096];
};

/* Returns the start of the next line, or NULL. */
const char *next_line(struct lines *lines);

/* The fields of /proc/PID/stat that cage reads, numbered as in proc(5). */
enum {
    STAT_PARENT = 4,
    STAT_GROUP,
    STAT_SESSION,
    STAT_FLAGS = 9,
    STAT_MINOR_FAULTS,
    STAT_CHILDRENS_MINOR_FAULTS,
    STAT_UTIME = 14,
    STAT_STIME,
    STAT_CUTIME,
    STAT_CSTIME,
    STAT_THREADS = 20,
    STAT_START_TIME = 22,
    STAT_VIRTUAL_SIZE,
    STAT_PROCESSOR = 39
};
uint64_t stat_field(const char *stat, int field);

/* Returns the letter for the state, such as 'R' or 'Z', or 0. */
char stat_state(const char *stat);

/* Beneath /proc, the link to a thread's descriptor or, for AT_FDCWD, its working directory. */
struct phrase descriptor_link(int thread, int fd);

/* With the pid, a process's start time tells it from any that gets the same pid later. */
long start_time_of(int proc, int pid);
