/*
 * The files in memory that one command's processes hold open. A memfd or a removed file goes with them, and counts in
 * full. One with a name outlives them and may have other authors, so it counts as far as it has grown while they had it
 * open for writing.
 */
#pragma once

#include "sys/files.h"
#include "sys/table.h"

struct scratch {
    /* The value is the least size that was seen, the handle whether it is in memory, and the mark the last pass. */
    struct table files;
    uint32_t pass;
    uint64_t bytes;              /* in this pass */
    uint64_t input, input_bytes; /* the file on the command's stdin, which is the caller's */
};

void open_scratch(struct scratch *scratch, int input);

/* During a sample: notes an entry of /proc/PID/fd. */
void note_scratch_file(struct scratch *scratch, int folder, const char *name, const struct statx *file);

/* At the end of a sample: returns the bytes. */
uint64_t settle_scratch(struct scratch *scratch);
