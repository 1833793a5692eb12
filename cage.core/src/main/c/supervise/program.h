/* Finds a command's program, and finds out why it cannot be executed. */
#pragma once

#include "sys/files.h"
#include "sys/protocol.h"

enum {
    DEEPEST_INTERPRETER = 5 /* an interpreter that exists may itself lack an interpreter or a loader */
};

/* Looks a name without a slash up on the environment's PATH. Finds a file that cannot be executed if there is no
 * better. */
int find_program(const char *name, const char *const *environment, char path[PATH_MAX]);

/* Whether it is a 32-bit program, which the filter would kill at its first system call. */
bool is_foreign_program(const char *path);

/* Names a program's interpreter or loader, and returns the step that says which. Returns STEP_EXEC for neither. */
enum step read_needed_part(int file, char *name, size_t size);

/* For a file that exists although exec said ENOENT: names what it lacks, and returns the step that says so. The
   program chooses what this opens, so the process must hold no descriptor of the host's folders. */
enum step find_missing_part(const char *path, char *missing, size_t size);
