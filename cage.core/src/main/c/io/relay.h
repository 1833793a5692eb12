/* Copies one stream between the command and the caller, without ever blocking the init. */
#pragma once

#include "io/channel.h"
#include "io/port.h"

struct relay {
    struct port from, to;
    char *buffer;
    uint32_t start, end;
    bool full;               /* the destination did not take all of the last write */
    struct channel *capture; /* the destination in place of `to` */
    uint32_t stream;
    uint64_t capture_left;
    uint64_t dropped;         /* bytes past the capture limit */
    bool lost;                /* the destination refused bytes */
    uint64_t *allowance;      /* bytes that may still pass, shared with the other output; NULL for any number */
    int proc;                 /* for opening a FIFO */
    uint64_t next_try, pause; /* while that has no reader */
    bool overflowed;
    bool draining; /* the command has ended */
    bool last;     /* nothing passes but what is owed */
    uint64_t owed; /* after the command's end: bytes of its output that are still to be read */
};

#define NO_RELAY ((struct relay){ .from.endpoint.fd = -1, .to.endpoint.fd = -1 })

/* Returns 0 or -errno. The relay owns its ports either way. */
int open_relay(struct relay *relay, int proc, struct port from, struct port to);
void close_relay(struct relay *relay);

static inline bool relay_is_open(const struct relay *relay)
{
    return relay->from.endpoint.fd >= 0 || relay->to.endpoint.fd >= 0;
}

void watch_relay(struct watches *watches, struct relay *relay);
void pump_relay(struct relay *relay);

/* Notes that the command has ended. What a process in the background writes later delays nothing, and is
   dropped once nobody reads it. */
void begin_draining(struct relay *relay);
bool is_drained(const struct relay *relay);

/* Whether it is still to open a FIFO. */
bool lacks_reader(const struct relay *relay);
