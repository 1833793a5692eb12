/* Puts the host's files and folders into the root: as they are, or under an overlay. */
#pragma once

#include "rootfs/builder.h"

/* These three take over the copy of the source. */
void add_given_root(struct builder *builder, const struct mount *mount, int *source);
void add_bind(struct builder *builder, const struct mount *mount, int *source);
void add_overlay(struct builder *builder, const struct mount *mount, int *source);

/* Binds a part of the default root, or nothing if the host lacks it. Its target must not exist yet. */
void add_optional_bind(struct builder *builder, const struct mount *mount);
