/*
 * Only what exists can be a mount point, and a writable bind has no layer in which to make one. So a hidden or
 * protected path that the host lacks is an empty folder there while a sandbox needs it. Git passes over those, and
 * rmdir removes one only if nobody has put anything into it.
 *
 * A placeholder is sticky and writable for its owner alone, which mkdir sets in the same step, and each sandbox holds a
 * shared lock on such a folder. A user's own can have that mode too, so the maker adds the set-user-ID bit, which means
 * nothing on a folder. The last sandbox removes one that has it, whoever made it.
 *
 * A killed init could not do that, so the stage stays for it, in a session of its own. It holds the channel, so that
 * the caller hears of a kill only afterwards. A child goes on with the stage's other work.
 */
#pragma once

#include "sandbox.h"

enum {
    PLACEHOLDER_MODE = S_ISVTX | 0755
};

/* In the stage, before the init exists. Returns the stage's end of a socket to the init, or -1 if it need not stay. */
int plan_placeholders(struct sandbox *box);

/* In the stage, before it releases the init. Returns once the placeholders exist, in the child if there is one. */
void keep_placeholders(const struct sandbox *box, int socket, int init_pidfd);
