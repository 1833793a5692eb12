/*
 * The yard is a tmpfs that holds the root while it is built, and what must be attached or lie somewhere but not be seen
 * there. It goes with the old root.
 */
#pragma once

#include "rootfs/tree.h"

/* Where it is mounted: a folder that is known to exist, and that holds no source but those already copied. */
#define YARD "/proc"

/* What takes the place of something that the command must not reach. */
enum blank {
    BLANK_FILE,
    BLANK_FOLDER,
    BLANK_CLOSED_FOLDER,
    BLANK_SOCKET,
    BLANK_FIFO
};

/* All of these return -errno on failure. */

int park(int yard, int mount, const char *name);

/* Returns a detached, read-only mount of a path that starts with YARD. */
int copy_from_yard(const char *path);

int copy_blank(enum blank blank);

/* Mounts a blank on an entry that the host may change meanwhile. */
int cover(struct place point, enum blank blank);

/* The same, faster, for an entry that is known to stay what it is. */
int cover_steady(struct place point, enum blank blank);
