/* What the stage prepares and the init keeps. */
#pragma once

#include "fakeroot/calls.h"
#include "io/hatch.h"
#include "isolation.h"
#include "landlock/supervisor.h"
#include "meter/cgroup.h"
#include "meter/usage.h"
#include "rename/calls.h"
#include "rootfs/sentry.h"
#include "rootfs/windows.h"
#include "setup/deputy.h"
#include "supervise/group.h"
#include "supervise/names.h"
#include "supervise/record.h"
#include "sys/files.h"

struct job;

struct sandbox {
    struct plan plan;
    const struct isolation *isolation;
    uint32_t features;
    int given[5]; /* the main command's streams, and what streams.h lists after them */
    int host_proc;
    int *trees;  /* for each mount, a detached copy of its source; then one of the layer folder */
    int layers;  /* the layer folder, or the private one */
    int ruleset; /* for the command to enforce, if the init has not */
    /* The lock on a root from the cache. */
    int root_use;
    int placeholders; /* a socket to the stage that keeps them */
    struct sentry sentry;
    struct windows windows;
    struct cgroup cgroup;
    struct deputy deputy;
    struct renames renames;
    struct fake_root fake_root;
    struct supervisor supervisor;
    struct group group;
    struct names names;
    struct record record;
    struct hatch hatch;
    struct meter meter;
    struct job *main;  /* first in the list of jobs */
    enum limit passed; /* as found at the end of a command */
    bool ended;        /* no program is left, and no more may start */
};

static inline bool planned(const struct sandbox *box, enum plan_flag flag)
{
    return box->plan.flags & flag;
}

static inline bool has_gateway(const struct sandbox *box)
{
    return box->plan.name_server != 0;
}

/* Returns a result that is no error. An error ends the set-up: it is reported, and the process exits. */
static inline long must_at(long result, enum step step, uint32_t index)
{
    if (result < 0) {
        send_failure(CHANNEL_FD, step, result, index);
        exit_now(1);
    }
    return result;
}

static inline long must(long result, enum step step)
{
    return must_at(result, step, 0);
}

static inline void *must_allocate(size_t size)
{
    void *pages = allocate(size);
    must(pages ? 0 : -ENOMEM, STEP_RESOURCES);
    return pages;
}
