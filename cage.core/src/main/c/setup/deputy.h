/*
 * The calls that the init answers in the kernel's place, through a seccomp listener: a chmod with the setgid bit
 * (modes.h), sched_setaffinity in a pinned sandbox (affinity.h), and under a memory limit sysinfo, from which C
 * libraries learn how much memory the machine has.
 */
#pragma once

#include "io/watch.h"
#include "plan.h"
#include "sys/protocol.h"

struct sandbox;

struct deputy {
    struct endpoint listener; /* none if the host's own filter has one */
    uint64_t password;        /* as a last argument, takes a few of the init's own calls past the filter */
    uint64_t cpu_time;        /* that it has spent for commands, and which counts as theirs */
};

/* Loads the init's filter, with a password and any listener that it needs. Returns 0 or -errno. */
int load_filter_with_deputy(struct deputy *deputy, struct bytes filter);

/* For a listener that is ready. */
void act_as_deputy(struct sandbox *box);

/* What a sandbox with this limit is told. */
struct sysinfo limited_sysinfo(uint64_t memory);

/* The init has the command's filter, which lets this second argument through. The kernel's answer is no secret. */
static inline struct sysinfo host_sysinfo(void)
{
    struct sysinfo host = { 0 };
    sys(sysinfo, &host, PROTOCOL_MAGIC);
    return host;
}
