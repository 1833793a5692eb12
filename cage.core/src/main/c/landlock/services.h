/* What the init does with each kind of call. Each returns as call.h says. */
#pragma once

#include "landlock/call.h"

/* paths.c */
long serve_paths(const struct call *call);

/* Gives the host's path for one of a call's operands, if the kernel would not find it by the call's own. */
bool find_redirection(const struct call *call, uint8_t operand, struct route *route);

/* Whether it is an open that a signal may rightly interrupt. */
bool opens_fifo(const struct call *call);

/* opening.c, for a route that leads somewhere. Returns LET_KERNEL_ANSWER for a file that is not the init's to open. */
long serve_open(const struct call *call, const struct route *route);

/* The one file of /proc that can be written. */
bool is_threads_name(const struct route *route);

/* As serve_open, for a stat of a file that is covered or redirected, which is quicker than a detour. */
long serve_stat(const struct call *call, const struct route *route);

/* metadata.c */
long serve_metadata(const struct call *call);

/* sockets.c */
long serve_socket(const struct call *call);
long serve_address(const struct call *call);
long serve_listen(const struct call *call);

/* Whether it is a connect that a signal may rightly interrupt. */
bool awaits_server(const struct call *call);

/* For a thread whose call a signal has interrupted, and for one that has made a new call. */
void note_interruption(struct supervisor *supervisor, int thread);
void forget_answer(const struct call *call);

/* neighbours.c */
long serve_kill(const struct call *call);
long serve_other_process(const struct call *call);
long serve_question(const struct call *call);
long serve_group(const struct call *call);
