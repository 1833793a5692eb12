/*
 * The filter must keep the setuid and setgid bits off files, and cannot tell a file from a folder. But in a setgid
 * folder, such as a team's or a Kubernetes volume, chmod, cp and tar pass that bit for every folder below. So the
 * filter hands these calls to the init, which makes them itself, with the command's rights, if they are for a folder.
 */
#pragma once

#include "sandbox.h"

/* Takes the calling thread's folder in /proc, and any of the chmod calls. Returns 0 or -errno. */
int change_mode_for(const struct sandbox *box, int thread, const struct seccomp_data *call);
