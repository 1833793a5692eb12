/*
 * A lining is a further lower layer, in memory, that gives an overlay what its source lacks. Unlike the upper layer it
 * is made anew for each sandbox, so it is no change and is not kept.
 */
#pragma once

#include "rootfs/builder.h"

/*
 * Fills a folder of the yard with the ENTRY_IN_ROOT mount points. It goes beneath a root, whose own entries win.
 * Returns the bits of the files that it will show itself.
 */
uint64_t line_with_points(const struct builder *builder, const char *lining);

/*
 * Makes a folder of the yard that goes on top of a part of a writable root, if that needs one. It has the ENTRY_SEED
 * files. Where the source is not the command's, it also has each of the source's folders: a merged folder
 * has the owner of the topmost, and only the owner could add or remove an entry.
 */
bool line_root_part(struct builder *builder, const struct mount *part, int source, const char *lining);
