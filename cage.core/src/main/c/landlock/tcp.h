/*
 * TCP for a filtered network, where the network is the host's. A command's socket is connected from its birth, over
 * loopback, to one that the init holds. So it can never listen or reach another address, whatever races with a call.
 * When the command connects it, the init passes the far end to the gateway.
 */
#pragma once

#include "landlock/call.h"

/* Returns the command's end and gives the far one, or returns -errno. */
int create_tcp_pair(struct sandbox *box, uint32_t type, int *far);

/* For a connect or a bind of the command's end. Returns as call.h says. */
long serve_tcp_address(const struct call *call, int near, int far);
