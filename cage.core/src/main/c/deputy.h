/*
 * The filter must keep the setuid and setgid bits off files, and cannot tell a file from a folder. But in a setgid
 * folder, such as a team's or a Kubernetes volume, chmod, cp and tar pass that bit for every folder below. So the
 * filter hands these calls to the init, which makes them itself, with the command's rights, if they are for a folder.
 */
#pragma once

#include "plan.h"
#include "watch.h"

struct sandbox;

struct deputy {
    struct endpoint listener; /* none if the host's own filter has one, and the calls then fail with ENOSYS */
    uint64_t password;        /* as a last argument, takes the init's two calls past the filter */
    uint64_t cpu_time;        /* that it has spent for commands, and which counts as theirs */
};

/* Loads the init's filter, with a listener. Returns 0 or -errno. */
int load_filter_with_deputy(struct deputy *deputy, struct bytes filter);

/* For a listener that is ready. */
void act_as_deputy(struct sandbox *box);
