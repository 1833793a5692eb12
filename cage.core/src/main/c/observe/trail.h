/* Follows a path through the sandbox's root to where it ends or breaks off. */
#pragma once

#include "sandbox.h"
#include "sys/files.h"

struct trail {
    char path[PATH_MAX]; /* absolute, or empty if it is not known */
    uint32_t found;      /* how much of it exists; that part has no link in it */
};

/* Follows `name` from the folder that `trail->path` holds. The names after the first that is missing stay as they are,
   and so do those in /proc, whose links mean something else to the init. */
void follow_trail(const struct sandbox *box, struct trail *trail, const char *name, bool keeps_last_link);

/* Opens the end of a trail that did not break off. It follows no link, since the command may have planted one meanwhile
   that leads through the init's own descriptors to the host. */
int open_trail(const struct sandbox *box, const struct trail *trail);
