/* Watches the limits on the whole sandbox: CPU time, memory and the size of the copy-on-write layers. */
#pragma once

#include "sandbox.h"

struct schedule {
    uint64_t usage, layers;  /* when to look next; zero is at once */
    uint64_t suspect_memory; /* a sample that was over the limit and is not yet confirmed */
};

uint64_t next_check(const struct schedule *schedule);

/* Makes the checks that are due, and returns a limit that has been passed. */
enum limit check_limits(struct sandbox *box, struct schedule *schedule);

bool was_killed_for_memory(const struct sandbox *box);

/* Returns a limit that the kernel enforced, or that was passed after the last check. */
enum limit check_at_end(const struct sandbox *box);

/* For a further command. The kernel checks neither a fork by the init nor a move into a cgroup against the limit. */
bool has_room_for_process(const struct sandbox *box);
