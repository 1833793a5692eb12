/*
 * A mount point is fixed only for its own namespace. When the host renames one, the mount goes along, and when it
 * removes or replaces one, the mount is gone. Either bares a hidden or protected path. To cover it again would keep
 * quiet about what the command did in between, so the init ends the sandbox.
 */
#pragma once

#include "io/watch.h"

struct sandbox;

/* A mount, and where it belongs: `length` bytes of `way` beneath the folder `top`. */
struct post {
    int mount, top;
    const char *way;
    size_t length;
    uint32_t index; /* in the plan */
};

struct sentry {
    struct post *posts;
    size_t count;
    struct endpoint renames, mounts;
};

#define NO_SENTRY ((struct sentry){ .renames = NO_ENDPOINT, .mounts = NO_ENDPOINT })

/* While the root is built. The first returns 0 or -errno, and changes the working directory. */
int notice_renames(struct sandbox *box, int entry, int folder);
void add_post(struct sandbox *box, struct post post);

/* In the new root. */
void begin_sentry(struct sandbox *box);

void watch_sentry(struct watches *watches, struct sentry *sentry);

/* After a wait. Ends the sandbox if a cover has left its place. */
void heed_sentry(struct sandbox *box);

bool covers_are_in_place(const struct sandbox *box);
