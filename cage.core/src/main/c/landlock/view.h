/*
 * The plan's mounts, without mounting. Each becomes a site: a name in the sandbox, a place on the host, and Landlock's
 * rights there. A site whose two paths differ, such as /tmp or /etc, is redirected.
 */
#pragma once

#include "sandbox.h"

struct site {
    struct mount mount;
    const char *real; /* without links; NULL for a link or a cover, whose content is the mount's source */
    uint64_t mount_id;
    int content; /* a cover's file once it has been needed, or 0 */
    bool redirected;
    bool unmade; /* a part of the private folder that nothing has named yet */
};

/* What a path is to the sandbox. */
struct location {
    enum {
        HIDDEN,
        ABOVE, /* on the way to a site */
        INSIDE
    } standing;
    const struct site *site; /* if it is inside */
    bool redirected;
    bool at_top; /* of the site */
};

/* Creates the ruleset, or refuses a kernel whose Landlock is too old. */
void begin_view(struct sandbox *box);

/* With the command's rights, so that a site which it could not use fails the launch. */
void build_view(struct sandbox *box);

/* Lets commands reopen a stream, as /dev/stdin does. A pipe or a memfd needs no rule. */
void allow_stream(const struct sandbox *box, int stream);

/* Takes an absolute path with no dots and no link before its last name, or "" for the root. Gives the host's path in
   `real`, if that is not NULL. Covers are left to the caller. */
struct location locate_path(const struct sandbox *box, const char *path, char real[PATH_MAX]);

bool is_writable_site(const struct site *site);

/* Returns the cover at or above a path, or NULL. */
struct site *find_cover(const struct sandbox *box, const char *path);

/* Turns a path in the prepared tree back into the sandbox's name for it. */
void name_path(const struct sandbox *box, char path[PATH_MAX]);

/* Each asks the kernel where an open file is, so no link or race can mislead it. A socket may also be a site itself. */
bool is_writable(const struct sandbox *box, int file);
bool is_reachable_socket(const struct sandbox *box, int file);
