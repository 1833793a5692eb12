/* A stopped thread's general registers, as a tracer gets them. */
#pragma once

#include "sys/sys.h"

/* clang-format off */
#if defined(__x86_64__)
enum { REGISTERS = 27, RESULT_REGISTER = 10, NUMBER_REGISTER = 15, PROGRAM_COUNTER = 16 };
static const uint8_t ARGUMENT_REGISTERS[] = { 14, 13, 12, 7, 9, 8 };
#else
enum { REGISTERS = 34, RESULT_REGISTER = 0, NUMBER_REGISTER = 8, PROGRAM_COUNTER = 32 };
static const uint8_t ARGUMENT_REGISTERS[] = { 0, 1, 2, 3, 4, 5 };
#endif
/* clang-format on */

/* At the stop for a signal: whether that may have interrupted a call, whose number is then in its register. */
static inline bool may_be_interrupted(int thread, const uint64_t registers[REGISTERS])
{
#if defined(__x86_64__)
    (void)thread;
    return (long)registers[RESULT_REGISTER] == -ERESTARTSYS;
#else
    /* The kernel has already wound the thread back to its "svc #0". */
    uint64_t code = 0;
    sys(ptrace, PTRACE_PEEKDATA, thread, registers[PROGRAM_COUNTER], &code);
    return (uint32_t)code == 0xd4000001;
#endif
}
