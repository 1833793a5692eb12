/*
 * Those who wait for the sandbox's end. A waiter connects to a socket that is there for this alone, is sent what
 * record.h describes, and sees the connection close. If it closes without a fate, the init was killed. Nothing is read
 * from a waiter, and no call here waits for one.
 */
#pragma once

#include "io/watch.h"

struct sandbox;

struct waiters {
    struct endpoint socket;
    struct pollfd *all; /* NULL until the first comes */
    size_t count, room;
};

void watch_waiters(struct watches *watches, struct waiters *waiters);
void admit_waiters(struct sandbox *box);

/* Admits those that have connected, and closes the socket. */
void refuse_waiters(struct sandbox *box);

/* Tells all of them the main job's outcome. */
void dismiss_waiters(struct sandbox *box);
