/* One call of a command, which waits for the init. */
#pragma once

#include "landlock/route.h"

/* A line of the plan's table, as protocol.h describes it. */
struct shape {
    uint8_t service, operands[2], flags;
};

struct call {
    struct sandbox *box;
    int thread;
    long number;
    const uint64_t *arguments;
    struct shape shape;
    int listener; /* and `id`, unless the call is seen at a stop */
    uint64_t id;
};

/* A service returns the call's result, or one of these. */
enum {
    LET_KERNEL_ANSWER = -10000,
    TRY_AGAIN = -ERESTARTNOINTR, /* unseen by the program, and with its paths redirected */
    WAIT_AGAIN = -ERESTARTSYS    /* the same, unless a signal ends the wait */
};

struct shape shape_of(const struct plan *plan, uint64_t number);

/* Each moves all the bytes and returns 0, or returns -errno. */
int read_memory(const struct call *call, uint64_t address, void *bytes, size_t size);
int write_memory(const struct call *call, uint64_t address, const void *bytes, size_t size);

/* Whether a process has executed a program that it cannot read, which hides its descriptors from the meter. */
bool is_closed(struct sandbox *box, int pid);

/* For a thread that has ended or has executed a program. */
void close_window(struct supervisor *supervisor, int thread);

/* Reads one of the call's paths. That of a descriptor is "". Returns 0 or -errno. */
int read_request(const struct call *call, uint8_t operand, struct request *request);

/* The call's AT_ flags, or those of an open. */
uint32_t flags_of(const struct call *call);

/* Gives the thread a copy of a descriptor, and returns its number there. Passes an error on. */
long hand_over(const struct call *call, int fd, bool close_on_exec);
