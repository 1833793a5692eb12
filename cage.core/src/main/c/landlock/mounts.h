/* The host's mount table names its volumes, file servers and containers. Programs need only those under their files. */
#pragma once

#include "sandbox.h"

/* Writes the mounts that the view has, without their sources: as /proc/self/mountinfo, or else as /proc/self/mounts.
   Returns 0 or -errno. */
int list_mounts(const struct sandbox *box, int file, bool as_mountinfo);

/* Says yes where it cannot tell. */
bool has_mounts_beneath(const struct sandbox *box, const char *folder);
