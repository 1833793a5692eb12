/* One wait on many descriptors. */
#pragma once

#include "sys/runtime.h"

/* A descriptor, and what the last wait found on it. */
struct endpoint {
    int fd;
    short ready;
};

#define NO_ENDPOINT ((struct endpoint){ -1, 0 })

static inline void close_endpoint(struct endpoint *endpoint)
{
    release(&endpoint->fd);
    endpoint->ready = 0;
}

/* The owner makes both arrays large enough. */
struct watches {
    struct pollfd *fds;
    struct endpoint **endpoints;
    size_t count;
    uint64_t deadline;
};

/* Errors and hang-ups are found even when no events are asked for. */
static inline void watch(struct watches *watches, struct endpoint *endpoint, short events)
{
    if (endpoint->fd >= 0) {
        watches->endpoints[watches->count] = endpoint;
        watches->fds[watches->count++] = (struct pollfd){ endpoint->fd, events, 0 };
    }
}

static inline void watch_clock(struct watches *watches, uint64_t deadline)
{
    watches->deadline = MIN(watches->deadline, deadline);
}

static inline int await_watches(struct watches *watches)
{
    uint64_t time = watches->deadline == NEVER ? 0 : now();
    uint64_t left = watches->deadline > time ? watches->deadline - time : 0;
    struct timespec timeout = { left / SECOND, left % SECOND };
    int result = sys(ppoll, watches->fds, watches->count, watches->deadline == NEVER ? NULL : &timeout, NULL, 0);
    for (size_t i = 0; i < watches->count; i++)
        watches->endpoints[i]->ready = watches->fds[i].revents;
    return result;
}
