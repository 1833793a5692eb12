/* The overlays of a root: to keep what is written apart, on disk or in memory, or to hide where a root comes from. */
#pragma once

#include "rootfs/builder.h"

/* Takes over the copy of the source. */
void add_overlay(struct builder *builder, const struct mount *mount, int *source);

/* The layer is a folder of the yard that has "upper" and "work". */
void add_overlay_in_memory(struct builder *builder, const struct mount *mount, int source, const char *layer);

/*
 * Under an overlay a given root has no path in mountinfo and no passage to the host, whatever its size. An overlay may
 * miss what the host changes later, so this is not for other binds. Returns whether the kernel made one.
 */
bool veil_root(struct builder *builder, const struct mount *root);
