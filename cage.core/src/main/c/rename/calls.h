/*
 * An unprivileged overlay renames a folder only if all of it is in the upper layer, and otherwise says EXDEV. So the
 * init traces a sandbox that has one, and sees each rename return. A listener would be faster, but a signal can fail
 * any call that waits for one with EINTR, and it cannot tell what the kernel would have said.
 *
 *   the thread   stays stopped on its way out of a rename that got EXDEV, or was interrupted              (calls.c)
 *   a mover      a child of the init with the command's rights, finds the folder                          (mover.c)
 *                and puts it in the upper layer, where it looks as before                                  (lift.c)
 *   the thread   makes its call again
 *
 * It is the kernel that renames, under all that confines the thread. One that changes a path meanwhile gains nothing.
 */
#pragma once

#include "sys/table.h"

struct sandbox;

struct renames {
    struct table calls;  /* by thread; the value points to its last rename */
    struct table movers; /* by pid; the value is the thread that waits, or 0 once that is gone */
};

/* For a thread that the filter has stopped at a rename. */
void enter_rename(struct sandbox *box, int thread, const struct call_info *call);

/* For one on its way out of it. Returns whether it is to stay stopped. If not, the result may have changed. */
bool leave_rename(struct sandbox *box, int thread, int64_t *result);

/* For the threads that stay stopped, once the init has taken their stops. It lets each go on in due course. */
void send_movers(struct sandbox *box);

/* Whether a mover outlives its thread. It ends once its folder is whole again. */
bool has_stray_mover(const struct renames *renames);

/* For any thread or child that has ended with this status, or has executed a program. */
void forget_rename(struct sandbox *box, int thread, int status);
