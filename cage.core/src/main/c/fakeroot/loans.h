/*
 * Root passes over a file's permissions, and programs that see uid 0 count on it: dpkg reopens a read-only file for
 * writing, and tar fills a read-only folder. CAP_DAC_OVERRIDE would also open the files of a root caller. So the init
 * gives the owner's permissions to the file or its folder for the length of one call, and then puts the mode back.
 *
 * It does both with the command's rights. Whatever the command renames meanwhile, it gets only what its own chmod
 * gives. No such chmod is lost: a loan does not begin while one is in the kernel, and during a loan the init makes it.
 */
#pragma once

#include "sys/sys.h"

struct sandbox;

typedef uint64_t loan_set; /* a bit for each loan */

struct loans {
    struct loan {
        int file, borrowers;
        uint16_t mode; /* to put back */
    } all[8 * sizeof(loan_set)];
    loan_set open;
};

/* What a call that got EACCES does with one of its paths. */
struct need {
    int start;
    char path[PATH_MAX]; /* "" for the start itself */
    bool content;        /* it reads or writes the file */
    bool entry;          /* it makes or removes the name; with `content`, only if there is no such file */
    bool amid_chmod;     /* some thread's is in the kernel */
};

/* Of a call's two paths, the later answer counts. */
enum answer {
    NO_LOAN,
    LENT,
    ASK_AGAIN,
    COPY_FIRST /* overlayfs would copy the file for its new mode, and meanwhile the init would keep no limit */
};

/* Adds any loan to the set. Cuts the path. */
enum answer lend(struct sandbox *box, struct need *need, loan_set *held);

/* Empties the set. */
void end_loans(struct sandbox *box, loan_set *held);

/* With the command's rights, makes a chmod if the file is lent. Returns whether it did. */
bool change_lent_mode(struct sandbox *box, int file, uint32_t mode);
