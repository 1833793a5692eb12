/*
 * Passes an input that the caller shares to the command, and takes from it only what the command has read. The bytes
 * are lent: copied into the command's pipe while they stay in the source, and removed there once they have been read.
 */
#pragma once

#include "io/port.h"

struct feed {
    struct port source;
    struct endpoint pipe; /* its writing end */
    int recall;           /* its reading end, for taking back what the command has left */
    char *buffer;         /* what is lent, then as much room to spare */
    uint32_t lent;
    uint32_t wanted; /* how much to lend next: about what the command reads at a time */
};

#define NO_FEED ((struct feed){ .source.endpoint.fd = -1, .pipe.fd = -1, .recall = -1 })

/* Whether the descriptor can be read without being consumed: a pipe, a stream socket, or what can be sought. */
bool can_lend(int fd);

/* Returns 0 or -errno. The feed owns the source and the pipe's writing end either way. */
int open_feed(struct feed *feed, int proc, int source, int pipe);
void watch_feed(struct watches *watches, struct feed *feed);
void pump_feed(struct feed *feed);

/* Leaves the source at the first byte that the command has not read. */
void close_feed(struct feed *feed);
