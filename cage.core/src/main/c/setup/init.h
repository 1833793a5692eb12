/* The init: its set-up, and its one loop. */
#pragma once

#include "sandbox.h"

/* Sets the sandbox up, once the stage has written a byte to the gate, and supervises it. `stage` is a pidfd. */
_Noreturn void run_init(struct sandbox *box, int gate, int stage);

_Noreturn void supervise(struct sandbox *box);

/* Returns once the stage has let go of the name and the streams. Exits if the stage has died. */
void await_stage(int gate);

/* Tells the caller which process is the init, and which will be the last to exit. */
void report_anchor(const struct sandbox *box, int init, int last);
