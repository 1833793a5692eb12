/* From the init's fork to the command's exec. */
#pragma once

#include "job.h"

/* Memory that the child shares with the init until it executes, so that no filter can keep it from reporting. */
struct launch_note {
    uint32_t host_pid;
    uint64_t start_time;
    long error; /* 0 unless a step failed */
    enum step step;
    uint32_t index;
    char path[PATH_MAX];
    char missing[256]; /* the interpreter or loader that `path` needs */
};

/* `started` is a pipe that closes when the child executes or exits. */
_Noreturn void become_command(const struct sandbox *box, const struct job *job, int started);
