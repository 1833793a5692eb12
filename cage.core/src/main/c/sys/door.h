/*
 * The door brings a further command's descriptors to an init. It is a datagram socket whose outer end the init holds as
 * DOOR_FD, so that only who may trace the init can take a copy. A knock is one byte, whose bits say which of the three
 * streams come along, and whether a stand-in for stdin does, with the descriptors: the channel, the caller's pidfd,
 * then those.
 */
#pragma once

#include "sys/files.h"
#include "sys/protocol.h"

struct knock {
    struct msghdr message;
    struct iovec part;
    struct cmsghdr header;
    int fds[6];
    uint8_t streams;
};

static inline void prepare_knock(struct knock *knock, size_t fd_count)
{
    size_t length = sizeof knock->header + fd_count * sizeof(int);
    knock->part = (struct iovec){ &knock->streams, 1 };
    knock->header = (struct cmsghdr){ length, SOL_SOCKET, SCM_RIGHTS };
    knock->message =
        (struct msghdr){ .parts = &knock->part, .part_count = 1, .control = &knock->header, .control_length = length };
}

/* For a path that is known to fit. */
static inline struct sockaddr_un address_of_path(const char *path)
{
    struct sockaddr_un address = { AF_UNIX, { 0 } };
    memcpy(address.path, path, strlen(path));
    return address;
}

/* Binds a socket in a private folder and removes the name. Returns a path descriptor, the only way left to it. */
static inline int bind_unnamed(int socket, const char *path)
{
    struct sockaddr_un address = address_of_path(path);
    int error = sys(bind, socket, &address, sizeof address);
    if (!error)
        error = sys(fchmodat, AT_FDCWD, path, 0666); /* a root caller may lack the right to pass over its mode */
    int way = error ? error : open_at(AT_FDCWD, path, O_PATH);
    error = way < 0 ? way : sys(unlinkat, AT_FDCWD, path, 0);
    return error ? error : way;
}

/* Returns a pidfd, or -ESRCH if the process is gone, whoever has its pid now. */
static inline int open_process(int proc, int pid, long start_time)
{
    int pidfd = sys(pidfd_open, pid, 0);
    if (pidfd < 0)
        return pidfd == -EINVAL || pidfd == -ENOENT ? -ESRCH : pidfd; /* the pid is now a thread's, or being released */
    /* Read after the pidfd was opened, so that a match proves what the pidfd refers to. */
    long actual = start_time_of(proc, pid);
    if (actual == start_time)
        return pidfd;
    release(&pidfd);
    return actual >= 0 || actual == -ENOENT ? -ESRCH : actual;
}

/* Takes those of up to four given descriptors that are not negative. */
static inline void compose_knock(struct knock *knock, int channel, int caller, const int *given, int given_count)
{
    *knock = (struct knock){ .fds = { channel, caller } };
    size_t count = 2;
    for (int i = 0; i < given_count; i++) {
        if (given[i] >= 0) {
            knock->streams |= 1 << i;
            knock->fds[count++] = given[i];
        }
    }
    prepare_knock(knock, count);
}

/* Sends them to an init's pidfd. Returns 0 or -errno. */
static inline int knock_at(int init, int channel, int caller, const int *given, int given_count)
{
    struct knock knock;
    compose_knock(&knock, channel, caller, given, given_count);
    int door = sys(pidfd_getfd, init, DOOR_FD, 0);
    long result = door < 0 ? door : sys(sendmsg, door, &knock.message, MSG_DONTWAIT | MSG_NOSIGNAL);
    release(&door);
    return MIN(result, 0);
}
