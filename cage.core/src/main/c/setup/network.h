/*
 * A network namespace takes as long to make as all the rest of a sandbox, so the stage makes it while the init builds
 * the root, and the IPC namespace with it. The gate is a socket pair between the two.
 */
#pragma once

#include "sandbox.h"

/* In the stage, which has joined the init's user namespace. Returns when the init no longer needs it. */
void offer_network(const struct sandbox *box, int gate, int init);

/* In the init. `stage` is a pidfd. */
void join_network(int gate, int stage);

/* If not, an init that needs a network calls create_network() itself, which returns 0 or -errno. */
bool stage_makes_network(const struct sandbox *box);
int create_network(const struct sandbox *box);

/* In a new network, while the host's /proc is in reach: the command may open ICMP echo sockets. */
void allow_ping(const struct sandbox *box);
