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

enum {
    NT_PRSTATUS = 1,
    NT_ARM_SYSTEM_CALL = 0x404
};

/* Takes PTRACE_GETREGSET or PTRACE_SETREGSET. Either fails only for a thread that has been killed. */
static inline bool move_registers(int request, int thread, uint64_t registers[REGISTERS])
{
    struct iovec set = { registers, REGISTERS * sizeof *registers };
    return sys(ptrace, request, thread, NT_PRSTATUS, &set) == 0;
}

static inline void set_register(int thread, int index, uint64_t value)
{
    uint64_t registers[REGISTERS];
    if (move_registers(PTRACE_GETREGSET, thread, registers)) {
        registers[index] = value;
        move_registers(PTRACE_SETREGSET, thread, registers);
    }
}

static inline void set_call_number(int thread, int number)
{
#if defined(__x86_64__)
    set_register(thread, NUMBER_REGISTER, number);
#else
    sys(ptrace, PTRACE_SETREGSET, thread, NT_ARM_SYSTEM_CALL, (&(struct iovec){ &number, sizeof number }));
#endif
}

static inline void set_arguments(int thread, const uint64_t arguments[6])
{
    uint64_t registers[REGISTERS];
    if (!move_registers(PTRACE_GETREGSET, thread, registers))
        return;
    for (size_t i = 0; i < sizeof ARGUMENT_REGISTERS; i++)
        registers[ARGUMENT_REGISTERS[i]] = arguments[i];
    move_registers(PTRACE_SETREGSET, thread, registers);
}

/* At the filter's stop: has the call return this without being made. */
static inline void skip_call(int thread, long result)
{
    set_call_number(thread, -1);
    set_register(thread, RESULT_REGISTER, result);
}

/* At the filter's stop: has the thread make another call, which the filter judges too. */
static inline void replace_call(int thread, int number, const uint64_t arguments[6])
{
    set_call_number(thread, number);
    set_arguments(thread, arguments);
}

/* At a call's exit. On aarch64 the result is in the first argument's register. */
static inline void restore_arguments(int thread, const struct call_info *entry, long result)
{
    set_arguments(thread, entry->arguments);
    set_register(thread, RESULT_REGISTER, result);
}

/* At a call's exit: has the thread make it again. */
static inline void rewind_call(int thread, const struct call_info *entry)
{
    uint64_t registers[REGISTERS];
    if (!move_registers(PTRACE_GETREGSET, thread, registers))
        return;
#if defined(__x86_64__)
    registers[RESULT_REGISTER] = entry->number_or_result;
    registers[PROGRAM_COUNTER] -= 2;
#else
    registers[RESULT_REGISTER] = entry->arguments[0];
    registers[PROGRAM_COUNTER] -= 4;
#endif
    move_registers(PTRACE_SETREGSET, thread, registers);
}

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
