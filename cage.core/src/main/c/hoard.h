/*
 * Memfds and anonymous shared mappings. Their pages stay allocated when no page table has them, so no process's figures
 * show them. The init keeps a descriptor of each memfd, which tells its size. Of a mapping it knows only upper bounds.
 */
#pragma once

#include "files.h"
#include "table.h"

struct sandbox;

struct hoard {
    uint64_t device; /* of the kernel's own tmpfs, where all of them live */
    struct table
        files; /* by inode: a memfd's descriptor, or a mapping's size. The mark is the pass that last saw it. */
    struct table inputs; /* the callers' bytes for stdin, which are not the sandbox's */
    uint32_t pass;
    uint64_t mapped;       /* the mappings' sizes, added up */
    uint64_t counted;      /* shared memory of the last sample that was known exactly */
    int64_t host_baseline; /* the least that the rest of the host's has been since the first mapping */
};

/* Leaves a memfd out for the life of the sandbox. */
void exempt_input(struct hoard *hoard, int memfd);

/* For a traced process whose call has just returned. */
void hold_new_memfd(struct sandbox *box, int pid, int thread, int fd);
void note_new_mapping(struct sandbox *box, int pid);

bool holds_memfds(const struct hoard *hoard);

static inline void begin_hoard_pass(struct hoard *hoard)
{
    hoard->pass++;
}

/* During a sample: notes an entry of /proc/PID/fd that is on the hoard's device. */
void note_open_memfd(struct hoard *hoard, int folder, const char *name, uint64_t inode);

/* At the end of a sample: lets go of what the sandbox has let go of, and returns the bytes in memfds. */
uint64_t settle_hoard(struct sandbox *box, bool look_for_mappings);

/* Returns the most that the mappings can hold, given the bytes of all other shared memory and all page faults so far.
 */
uint64_t bytes_in_mappings(struct hoard *hoard, uint64_t counted, uint64_t faulted);
