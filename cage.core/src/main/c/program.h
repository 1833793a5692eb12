/* Finds a command's program, and finds out why it cannot be executed. */
#pragma once

#include "files.h"
#include "protocol.h"

/* Looks a name without a slash up on the environment's PATH. Finds a file that cannot be executed if there is no
 * better. */
int find_program(const char *name, const char *const *environment, char path[PATH_MAX]);

/* Whether it is a 32-bit program, which the filter would kill at its first system call. */
bool is_foreign_program(const char *path);

/* For a file that exists although exec said ENOENT: names what it needs, and returns the step that says so. */
enum step find_missing_part(const char *path, char *missing, size_t size);
