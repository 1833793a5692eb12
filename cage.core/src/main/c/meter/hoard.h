/*
 * Memfds and anonymous shared mappings. Their pages stay allocated when no page table has them, so no process's figures
 * show them. The init keeps a descriptor of each memfd, which tells its size. Of a mapping it knows only the extent.
 */
#pragma once

#include "meter/growth.h"
#include "sys/files.h"
#include "sys/table.h"

struct sandbox;

struct hoard {
    uint64_t device, mount; /* of the kernel's own tmpfs, where all of them live */
    int most_handle;        /* the descriptors above it are left for the init's other work */
    struct table files;     /* by inode, with the size as the value and the pass that last saw it as the mark */
    struct table inputs;    /* the callers' bytes for stdin, which are not the sandbox's */
    uint64_t largest_input;
    uint32_t pass;
    uint64_t mapped; /* the mappings' sizes, added up */
    struct growth growth;
};

/* Takes the status of any memfd. */
void open_hoard(struct hoard *hoard, const struct statx *memfd);

/* Leaves a memfd out for the life of the sandbox. */
void exempt_input(struct hoard *hoard, int memfd);

/* For a traced process whose call has just returned. */
void hold_new_memfd(struct sandbox *box, int pid, int thread, int fd);
void note_new_mapping(struct sandbox *box, int pid, uint64_t address);

bool holds_memfds(const struct hoard *hoard);

static inline void begin_hoard_pass(struct hoard *hoard)
{
    hoard->pass++;
}

/* During a sample: notes an entry of /proc/PID/fd that is on the hoard's device. */
void note_open_memfd(struct hoard *hoard, int folder, const char *name, uint64_t inode);

/* At the end of a sample: lets go of what the sandbox has let go of, and returns the bytes in memfds. */
uint64_t settle_hoard(struct sandbox *box, bool look_for_mappings);
