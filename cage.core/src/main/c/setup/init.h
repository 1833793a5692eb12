/* The init: its set-up, and its one loop. */
#pragma once

#include "sandbox.h"

/* Sets the sandbox up, once the stage has written a byte to the gate, and supervises it. `stage` is a pidfd. */
_Noreturn void run_init(struct sandbox *box, int gate, int stage);

_Noreturn void supervise(struct sandbox *box);
