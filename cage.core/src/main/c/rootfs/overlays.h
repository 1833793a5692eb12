/* The overlays of a root: to keep what is written apart, on disk or in memory, or to hide where a root comes from. */
#pragma once

#include "rootfs/builder.h"

/* These two take over the copy of the source. */
void add_overlay(struct builder *builder, const struct mount *mount, int *source);
void add_scratch(struct builder *builder, const struct mount *mount, int *source);

/*
 * Under an overlay a given root has no path in mountinfo and no passage to the host, whatever its size. An overlay may
 * miss what the host changes later, so this is not for other binds. Returns whether the kernel made one.
 */
bool veil_root(struct builder *builder, const struct mount *root);
