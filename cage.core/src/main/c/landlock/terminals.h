/* The terminals of a sandbox. They lie in the host's /dev/pts, among those of its user's other programs. */
#pragma once

#include "sandbox.h"

/* Returns a master or -errno. */
int create_terminal(struct supervisor *supervisor, int flags);

/* For a terminal that the init has made for a command. Returns 0 or -errno. */
int adopt_terminal(struct supervisor *supervisor, int master);

/* Takes a path in /dev/pts. Returns a path descriptor that stays the table's, or -ENOENT if it is not the sandbox's. */
int find_terminal(const struct supervisor *supervisor, const char *path);
