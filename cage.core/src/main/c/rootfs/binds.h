/* Puts the host's files and folders into the root as they are. */
#pragma once

#include "rootfs/builder.h"

/* These two take over the copy of the source. */
void add_given_root(struct builder *builder, const struct mount *mount, int *source);
void add_bind(struct builder *builder, const struct mount *mount, int *source);

/* Binds a part of the default root, or nothing if the host lacks it. Its target must not exist yet. */
void add_optional_bind(struct builder *builder, const struct mount *mount);

/* A root caller's command is a stranger to the host, unless the mount could be id-mapped. */
void check_writable(const struct builder *builder, int mount);
