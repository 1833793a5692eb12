/*
 * The sandbox's two abstract sockets. Connecting to the name tells who holds it; connecting to the other gets one
 * FRAME_INFO. Nothing is ever read from either.
 */
#pragma once

#include "io/watch.h"
#include "plan.h"

struct sandbox;

struct names {
    struct endpoint name, info;
    bool listening;
};

/* A socket stays in the network namespace where it was made, so the stage makes them. */
void create_name_sockets(struct names *names);

/* These return 0 or -errno. Clients see the process that listens as the peer, so that must be the supervisor. */
int bind_names(struct names *names, const struct command *command);
int listen_on_names(const struct names *names);

void watch_names(struct watches *watches, struct names *names);
void answer_names(struct sandbox *box);
void close_names(struct names *names);
