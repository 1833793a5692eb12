/*
 * A filtered network's gateway runs outside, and the init relays nothing for it. Through the hatch it hands the gateway
 * unbound sockets of the sandbox's network, on which that listens and connects by itself. Without a network of the
 * sandbox's own, it passes on each connection that a command makes (landlock/tcp.c).
 *
 * The hatch is a Unix socket whose name is gone. A gateway follows a descriptor in /proc, so the kernel admits only who
 * may trace the init. A request is a byte, an `enum hatch_request`. Its answer is a byte too, with the socket or, after
 * a failure, without one.
 */
#pragma once

#include "io/watch.h"

struct sandbox;

enum {
    GATEWAYS = 2 /* one that hands over, and the one that follows it */
};

struct hatch {
    struct endpoint listener, gateways[GATEWAYS];
    struct endpoint *taker; /* of connections */
    size_t turn;
};

/* In the stage, so that the socket is none of the sandbox's network. */
void create_hatch(struct sandbox *box);

/* Gives it a name for a moment, in a folder that no command can reach, and tells the caller where it is. */
void open_hatch(struct sandbox *box, const char *path);

void watch_hatch(struct watches *watches, struct hatch *hatch);
void serve_hatch(struct sandbox *box);

/* Returns 0, -EAGAIN while the gateway is behind, or another -errno. */
int pass_to_gateway(const struct hatch *hatch, int socket);
