/*
 * The door brings a further command's descriptors to an init. It is a datagram socket whose outer end the init holds as
 * DOOR_FD, so that only who may trace the init can take a copy. A knock is one byte, whose bits say which of the three
 * streams come along, with the descriptors: the channel, the caller's pidfd, then those streams.
 */
#pragma once

#include "sys.h"

struct knock {
    struct msghdr message;
    struct iovec part;
    struct cmsghdr header;
    int fds[6]; /* five, and padding */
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
