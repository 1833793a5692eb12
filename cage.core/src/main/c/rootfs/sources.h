/* Detached copies of the host's files and folders, with their final flags, for root.c to attach. */
#pragma once

#include "sandbox.h"

enum {
    AT_NO_AUTOMOUNT = 0x800
};

/* In the stage. Locks the layers and a cached root, so that nobody clears them away. */
void hold_sources(struct sandbox *box);

/* In the stage. For a root caller, copies what the policy names: only here can that be id-mapped. */
void copy_callers_sources(struct sandbox *box);

/* In the init, before it reports the end: a caller who has heard of that may clear the cache. */
void release_cached_root(struct sandbox *box);

/* In the init, before anything is mounted over a source. Optional ones get no copy: they are bound by their paths. */
void copy_remaining_sources(struct sandbox *box);

/* Returns an O_PATH descriptor of what a mount shows. */
int open_source(const struct mount *mount);

/* Turns the flags of a plan's mount into the kernel's. */
uint64_t bind_attributes(uint32_t flags);

/* In the init. Whether anything is mounted beneath a source, or that cannot be told. */
bool has_submounts(int origin, const char *path);
