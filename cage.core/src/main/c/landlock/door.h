/*
 * Containers deny pidfd_getfd, so without namespaces DOOR_FD is a path descriptor of a socket whose name is gone. Only
 * who may look into the warden's folder in /proc can follow it. A root caller's init is closed even to its caller.
 */
#pragma once

#include "sandbox.h"

/* Returns the init's end. */
int create_hidden_door(const struct sandbox *box);

/* In a courier: as knock_at, with the stage's own descriptors. `init` is a pidfd of the process `pid`. */
int knock_at_warden(const struct sandbox *box, int init, int pid);
