/*
 * How the caller's JVMs reach a workspace while its sandbox runs. A window is a detached mount on which the kernel
 * follows no link, so a path through /proc/INIT/fd stays inside it whatever the command renames meanwhile. There is one
 * on the folder of the layers, and one on each overlay without what is mounted in it.
 *
 * The file `windows` of that folder has a line with the init's pid and start time, a line with each window's
 * descriptor, which for an overlay ends with the number of its layer, and the line "open". Only the first stays once no
 * program is left.
 */
#pragma once

#include "sys/sys.h"

struct builder;
struct sandbox;

struct windows {
    int list;
    long first_line; /* its length, or 0 without a list */
};

/* Only a workspace gets windows. */
void add_first_window(const struct builder *builder, int layers);
void add_window(const struct builder *builder, int overlay, uint64_t layer);
void announce_windows(const struct sandbox *box);
void shut_windows(const struct sandbox *box);
