/* The sandbox's own child of a delegated cgroup. Commands join it; the init stays outside, where no limit kills it. */
#pragma once

#include "plan.h"

struct cgroup {
    int parent, folder, procs; /* all -1 without a cgroup */
    const char *name;
};

static inline bool has_cgroup(const struct cgroup *cgroup)
{
    return cgroup->folder >= 0;
}

void create_cgroup(struct cgroup *cgroup, const struct plan *plan);

/* Moves the calling process in. Returns 0 or -errno. */
int join_cgroup(const struct cgroup *cgroup);

/* Reads the number after a key in one of its files, or 0. The key "" reads a file that is one number. */
uint64_t read_cgroup(const struct cgroup *cgroup, const char *file, const char *key);

/* Kills what is left in it, and removes it. */
void remove_cgroup(struct cgroup *cgroup);
