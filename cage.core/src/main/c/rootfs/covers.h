/*
 * Hidden and protected paths. Each is a mount: a blank, or a read-only bind of the path itself. The kernel lets nobody
 * rename or remove what is a mount point anywhere in their namespace, so the folders on the way get mounts too. Those
 * lie on a first mount of the folder, which a copy then hides, or a rename across one of them would fail with EXDEV.
 *
 * In the plan, these entries follow the mount that holds them, parents first. Java has followed all links on their way.
 */
#pragma once

#include "rootfs/builder.h"

/*
 * For an overlay that is yet to be mounted. Puts the mount points that the host may lack into a new folder of the yard,
 * for a bottom layer, and returns whether there are any.
 */
bool prepare_layers(struct builder *builder, const struct mount *holder, int lower, const char *bottom);

/* Makes the entries that follow a mount, if any do. */
void add_covers(struct builder *builder, const struct mount *holder);
