/*
 * The init stands in for the main command in the caller's process group, and passes on what the group is sent. A
 * command that was a member itself could have the kernel hang up the group, by making it an orphan that has a stopped
 * process. Only a command with the caller's terminal as a stream joins, since job control does not work otherwise.
 */
#pragma once

#include "sys/runtime.h"

struct sandbox;
struct job;

struct group {
    bool stands_in;
    int guard; /* a timer */
    uint64_t guarded;
};

/* For the main job, once its command is forked or has failed. Stays in the caller's group or leaves it. */
void settle_group(struct sandbox *box, const struct job *main);

/* Takes any signal that the init received. */
void pass_on_signal(struct sandbox *box, const struct signalfd_info *signal);

/* SIGSTOP to the group stops the init alone. This makes sure that it goes on soon after its next deadline. */
void guard_deadline(struct group *group, uint64_t deadline);
