/* A further command leads a session, which holds all that it started but the processes that made their own. If
   it has a budget, those count too. */
#pragma once

#include "supervise/job.h"

/* Signals each process of the session once. Returns whether any was alive. */
bool signal_session(const struct sandbox *box, const struct job *job, int number);

/* For a command that has ended by force: those that outlive it would have no deadline, and no handle that reaches them.
   The outcome waits until they are gone. */
void begin_sweep(struct sandbox *box, struct job *job);
void continue_sweep(struct sandbox *box, struct job *job);
