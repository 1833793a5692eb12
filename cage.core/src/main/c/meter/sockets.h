/* The memory in the buffers of a sandbox's sockets. */
#pragma once

#include "sys/table.h"

struct sandbox;

struct sockets {
    int diagnostics;       /* a netlink socket, or -errno */
    struct table open;     /* the inodes that the current sample has found */
    struct table suspects; /* those of the Unix sockets that were there before a search */
    uint64_t buffer;       /* the most that one Unix socket may have sent that is not yet read */
    uint64_t bytes, next;  /* the last measurement, and the earliest time for another */
};

/* In the sandbox's network, and before the filter, which denies this kind of socket. */
void open_socket_meter(struct sandbox *box);

/* For a traced setsockopt. */
void note_send_buffer(struct sandbox *box, uint64_t asked);

/* During a sample, and at its end. */
void note_open_socket(struct sandbox *box, uint64_t inode);
uint64_t bytes_in_sockets(struct sandbox *box);

/* Tells whether a socket is on its way through another. The search must note each open Unix socket. */
bool is_a_socket_in_flight(struct sandbox *box, uint64_t (*search)(struct sandbox *));
