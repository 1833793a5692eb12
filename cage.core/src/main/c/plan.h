/* The plan of a sandbox and the commands to run in it, as Java compiled them. Their strings point into their frames. */
#pragma once

#include "sys/wire.h"

enum {
    MOST_MOUNTS = 32768,
    MOST_RESOURCE_LIMITS = 8,
    LARGEST_CPU_MASK = 1024, /* in bytes, for the most processors that a kernel is built for */
    LONGEST_DESCRIPTION = 112 << 10
};

/* A list that stays in its frame, already checked, and is read again where it is used. */
struct list {
    uint32_t count;
    struct reader items;
};

struct mount {
    uint32_t kind, flags;
    const char *source; /* a host path; a tmpfs's mode, or its part of the private folder; a proc's hidepid; a link's or
                           a file's content */
    const char *target; /* absolute and clean, or "" for the root */
    uint64_t size;      /* of a tmpfs; for an overlay, the number of its layer */
    uint32_t source_size; /* only a file's content can hold a NUL */
};

/* Zero means no limit. Times are in nanoseconds. */
struct limits {
    uint64_t timeout, grace, cpu_time, memory, processes, output, layer_size;
    uint64_t default_processes; /* in place of `processes`; it gives way to a lower limit of the caller's */
};

struct plan {
    uint32_t flags, uid, gid;
    const char *uid_map, *gid_map, *bind_uid_map, *bind_gid_map;
    const char *hostname, *directory;
    struct list environment;
    struct bytes filter_with_scopes, filter_without_scopes, extra_filter;
    struct bytes traced_filter;  /* in place of the extra one if the init can trace the command; empty if it need not */
    struct bytes observed_calls; /* as protocol.h describes them; empty unless the launch is observed */
    struct bytes supervised_calls;         /* likewise; empty under namespaces */
    struct list connect_ports, bind_ports; /* 32 bits each */
    uint32_t name_server, range_mask;      /* of a filtered network, in the processor's byte order; else 0 */
    struct limits limits;
    struct list resource_limits; /* the resource in 32 bits, the value in 64 */
    struct bytes cpus;           /* a bit for each processor; empty for those of the caller */
    const char *cgroup_parent, *cgroup_name, *layer_folder, *private_folder; /* "" for none */
    const char *history_folder;                                              /* likewise */
    struct list mounts;
};

struct command {
    uint32_t flags, streams[3], capture_limit, columns, rows;
    uint64_t timeout;
    const char *name_address, *info_address; /* "" for a further command */
    struct bytes description;                /* repeated to whoever inspects the sandbox */
    const char *directory;                   /* "" for the plan's */
    struct list arguments;                   /* none for a sandbox without a main command */
    struct list environment;
    uint64_t cpu_time, memory, output;  /* its own limits, or 0 */
    struct bytes filter, traced_filter; /* for a further command that has any, besides the plan's */
};

/* Of two limits. */
static inline uint64_t tighter(uint64_t a, uint64_t b)
{
    return a && b ? MIN(a, b) : MAX(a, b);
}

/* Each returns whether the frame was whole and well-formed. */
bool decode_plan(struct reader frame, struct plan *plan);
bool decode_command(struct reader frame, struct command *command);

struct mount take_mount(struct reader *reader);

static inline const char *target_of(const struct mount *mount)
{
    return mount->target[0] ? mount->target : "/";
}
