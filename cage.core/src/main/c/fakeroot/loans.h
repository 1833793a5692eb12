/*
 * Root passes over a file's permissions, and programs that see uid 0 count on it: dpkg reopens a read-only file for
 * writing, and tar fills a read-only folder. CAP_DAC_OVERRIDE would also open the files of a root caller. So the init
 * gives the owner's permissions to the file or its folder for the length of one call, and then puts the mode back.
 *
 * It does both with the command's rights. Whatever the command renames meanwhile, it gets only what its own chmod
 * gives.
 */
#pragma once

#include "sys/sys.h"

enum {
    MOST_LOANS = 64 /* each holds a descriptor of the init's */
};

struct sandbox;

struct loans {
    struct loan {
        int thread, file;
        uint16_t mode; /* before the first loan, if several threads have one on this file */
    } all[MOST_LOANS];
    size_t count;
};

/* What a call that got EACCES does with one of its paths. */
struct need {
    int thread, start;
    char path[PATH_MAX]; /* "" for the start itself */
    bool content;        /* it reads or writes the file */
    bool entry;          /* it makes or removes the name; with `content`, only if there is no such file */
};

/* Returns whether anything was lent. Cuts the path. */
bool lend(struct sandbox *box, struct need *need);

void end_loans(struct sandbox *box, int thread);
