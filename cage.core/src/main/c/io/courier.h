/* A stage that makes no sandbox: it takes a further command's descriptors to the door, with a stand-in for stdin. */
#pragma once

#include "sandbox.h"

/* Takes the fields of FRAME_ENTER. A failure goes to the channel, as that of a backend's own knock does. */
_Noreturn void run_courier(struct sandbox *box, struct reader request);
