/*
 * The sandbox's three abstract sockets. Connecting to the name tells who holds it, connecting to the info socket gets
 * one FRAME_INFO, and the third is for waiters. Nothing is ever read from any.
 */
#pragma once

#include "io/watch.h"
#include "plan.h"
#include "supervise/waiters.h"

struct sandbox;

struct names {
    struct endpoint name, info;
    struct waiters waiters;
    bool listening;
};

/* A socket stays in the network namespace where it was made, so the stage makes them. */
void create_name_sockets(struct names *names);

/* These return 0 or -errno. Clients see the process that listens as the peer, so that must be the supervisor. */
int bind_names(struct names *names, const struct command *command);
int listen_on_names(const struct names *names);

void watch_names(struct watches *watches, struct names *names);
void answer_names(struct sandbox *box);
void close_names(struct sandbox *box);

/* Whether a client of one of these sockets has the caller's uid. */
bool is_callers(int client, int own_socket);
