/* Watches the limits on the whole sandbox: CPU time, memory, processes and the size of the copy-on-write layers
   or of the private folder. */
#pragma once

#include "meter/disk.h"

struct schedule {
    uint64_t usage, layers; /* when to look next; zero is at once */

    uint64_t checked, cpu_time, events; /* the last look at the usage, and what it found */
    uint64_t pause;                     /* how soon a busy sandbox could have been in trouble after that */
    bool dozing;                        /* the sandbox was idle, and will wake the init if that changes */

    uint64_t layer_bytes, layers_changed, layers_cpu_time;
    struct survey survey;
    uint64_t survey_time; /* that its slices have taken */
};

/* To those of the main command, before it starts. The plan must have prepared for each kind. Returns 0 or -errno. */
int tighten_limits(struct sandbox *box, const struct command *command);

uint64_t next_check(const struct schedule *schedule);

/* For a timer that has rung. */
void rouse(struct schedule *schedule);

/* Makes the checks that are due, and returns a limit that has been passed. */
enum limit check_limits(struct sandbox *box, struct schedule *schedule);

/* For a command that has just ended, and for the sandbox's final figures. Each returns a limit that has been passed. */
enum limit check_at_exit(struct sandbox *box);
enum limit check_at_end(const struct sandbox *box, const struct usage *usage);

/* For a further command. The kernel checks neither a fork by the init nor a move into a cgroup against the limit. */
bool has_room_for_process(const struct sandbox *box);

/* Returns how many forks the limit on processes is known to have refused. */
uint64_t refused_forks(const struct sandbox *box);

/* Where refusals cannot be counted: whether the sandbox is at that limit, with a command that has just been collected.
 */
bool was_full_of_processes(const struct sandbox *box);
