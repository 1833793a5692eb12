/*
 * Privileges, Landlock and seccomp. The init confines itself once, and every command inherits that.
 *
 * The init keeps its capabilities, which count only in the sandbox's own namespaces. The kernel lets no process trace,
 * read or reschedule one that has capabilities it lacks, so they are also what protects the init from the command.
 */
#pragma once

#include "setup/ruleset.h"

enum {
    /* Once the init has taken a call, no signal but SIGKILL takes it back. */
    LISTENER_FLAGS = SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
};

#define NO_DOMAIN "(none)"

/* From here on, executing a program leaves no capability, whatever the uid or the file. */
void lock_privileges(const struct sandbox *box);

/* Each returns 0 or -errno. */
int use_capabilities(bool use);
int use_only_capability(int capability);

/* Returns 0, a listener if the flags ask for one, or -errno. */
int load_filter(struct bytes filter, int flags);
