/*
 * For `cage doctor`, the init stops the command at each call and tells the caller of those that failed. Java chooses
 * the errors and the operands, and decides what they mean.
 */
#pragma once

#include "sys/table.h"

struct sandbox;

struct observer {
    bool active;
    bool lost; /* a report has been dropped */
    /* A row's value points to the thread's last call, and its handle is a socket that it has aimed at a name server. */
    struct table threads;
};

/* For the main command of a plan that has calls to observe, once it is traced. */
void begin_observing(struct sandbox *box);

/* For a thread that has stopped on its way into a call or out of it. */
void observe_call(struct sandbox *box, int thread, const struct call_info *call);

/* For a thread that has ended with this status, or has taken over another's id. */
void forget_thread(struct sandbox *box, int thread, int status);
