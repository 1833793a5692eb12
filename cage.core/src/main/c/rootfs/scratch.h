/* A folder in memory that starts out with what a folder of the root holds. */
#pragma once

#include "rootfs/builder.h"

/* Takes over the copy of the source. */
void add_scratch(struct builder *builder, const struct mount *mount, int *source);
