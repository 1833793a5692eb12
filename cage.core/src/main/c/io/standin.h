/*
 * A command never gets the caller's descriptor of a file on stdin: as its owner it could change the mode, or reopen it
 * for writing. It gets a stand-in, which can be sought and mapped: the same file on a read-only mount of its own, or a
 * sealed copy. The init copies a small file. A mount takes the caller's rights and namespace, which only a stage has.
 */
#pragma once

#include "sys/files.h"

/* The caller's descriptor, whose position follows the stand-in's once the command has ended. */
struct bookmark {
    int file, stand_in;
    long start;
};

#define NO_BOOKMARK ((struct bookmark){ -1, -1, 0 })

/* Seals a memfd, and replaces the descriptor with one that only reads. Returns 0 or -errno. */
int seal_input(int proc, int *memfd);

/* Each returns a stand-in, or -1 if the descriptor is no such file or can have none. The map is the sandbox's. */
int stand_in_for_small_file(int proc, int file);
int stand_in_for_large_file(int proc, int file, const char *uid_map);
/* Where Landlock and the init guard the file itself, a large one is just opened again, if the command could do so too.
 */
int stand_in_for_guarded_file(int proc, int file, bool command_could_reopen);

/* Moves the stand-in to the file's position. Returns 0 or -errno. The bookmark owns the file either way. */
int open_bookmark(struct bookmark *bookmark, int file, int stand_in);
void close_bookmark(struct bookmark *bookmark);
