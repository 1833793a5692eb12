/*
 * Under a fake root the command is uid 0 and has no capability. The init traces it, and makes up for the rest:
 *
 *   before a call   a mode loses its setuid and setgid bits, a device becomes a plain file, and an owner "unchanged"
 *   after a call    the thread gets its arguments back, and success in place of a refusal that root would not have met
 *   after EACCES    the init lends the owner's permissions (loans.h), and the thread makes its call again
 *
 * It is the kernel that makes each call, under all that confines the thread. Only registers are rewritten, and no other
 * thread can change those, so no race brings a setuid bit through. Without a tracer such a call fails with ENOSYS.
 */
#pragma once

#include "fakeroot/loans.h"
#include "sys/table.h"

struct fake_root {
    struct table calls; /* by thread; the value points to its last call */
    struct loans loans;
};

/* For a thread that a filter has stopped at any call. */
void enter_as_root(struct sandbox *box, int thread, const struct call_info *call);

/* For one on its way out of the call with this number. The result becomes 0 if it is forgiven or the call repeated. */
void leave_as_root(struct sandbox *box, int thread, long number, int64_t *result);

/* For any thread that has ended or has executed a program. */
void forget_as_root(struct sandbox *box, int thread);

/* Ends the loans of the threads that outlive the command, as they can without a PID namespace. */
void end_fake_root(struct sandbox *box);
