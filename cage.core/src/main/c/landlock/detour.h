/*
 * A listener is fast, but can change no argument, and a signal can fail a call that waits for it with EINTR, which no
 * program expects of stat or fork. A tracer can mend both. So the init has such a call start again, and follows it:
 *
 *   at its entry   it points the call's paths at the host's, which it writes beneath the thread's stack
 *   at its exit    it puts the arguments back, and has an interrupted call go on after the signal's handler
 *
 * The call passes the filter and Landlock as any other, so a thread that upsets a detour gains nothing. The paths lie
 * where a signal's frame would. The smallest stacks in common use, Go's, keep room for about 400 bytes of them.
 */
#pragma once

#include "landlock/call.h"

/* For a call that is about to be answered with TRY_AGAIN or WAIT_AGAIN. Returns false if it cannot be. */
bool begin_detour(const struct call *call);

/* Whether the call's paths are redirected already. */
bool is_on_detour(const struct call *call);

/* For each stop of a traced thread. Returns whether it is to stop at its calls. */
bool follow_detour(struct sandbox *box, int thread, int stop, const struct call_info *info);

/* For a thread that has ended or has executed a program. */
void forget_detour(struct supervisor *supervisor, int thread);
