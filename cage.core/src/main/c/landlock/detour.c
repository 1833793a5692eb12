#include "landlock/detour.h"

#include "landlock/registers.h"
#include "landlock/services.h"

enum {
    RED_ZONE = 128
};

struct detour {
    enum {
        APPROACHING,
        INSIDE_CALL,
        INTERRUPTED /* and on its way to a handler, or back to the call */
    } phase;
    bool holds_signals;
    uint64_t blocked; /* the thread's own mask meanwhile */
    struct call_info entry;
    bool redirected[2];
};

static struct detour *find_detour(const struct supervisor *supervisor, int thread)
{
    const struct row *row = find_row(&supervisor->detours, thread);
    return row ? (struct detour *)row->value : NULL;
}

static struct detour *add_detour(struct supervisor *supervisor, int thread)
{
    struct detour *detour = find_detour(supervisor, thread);
    if (!detour && (detour = allocate(sizeof *detour)))
        row_of(&supervisor->detours, thread)->value = (uint64_t)detour;
    return detour;
}

void forget_detour(struct supervisor *supervisor, int thread)
{
    deallocate(find_detour(supervisor, thread), sizeof(struct detour));
    remove_key(&supervisor->detours, thread);
}

/* The kernel starts a call again only on its way through a signal or a trap. */
bool begin_detour(const struct call *call)
{
    return add_detour(&call->box->supervisor, call->thread) && sys(ptrace, PTRACE_INTERRUPT, call->thread) == 0;
}

bool is_on_detour(const struct call *call)
{
    const struct detour *detour = find_detour(&call->box->supervisor, call->thread);
    return detour && detour->phase == INSIDE_CALL;
}

static struct call call_of(struct sandbox *box, int thread, const struct detour *detour)
{
    long number = detour->entry.number_or_result;
    return (struct call){ box, thread, number, detour->entry.arguments, shape_of(&box->plan, number), -1, 0 };
}

static void enter_call(struct sandbox *box, int thread, struct detour *detour, const struct call_info *entry)
{
    detour->entry = *entry;
    if (detour->holds_signals)
        sys(ptrace, PTRACE_SETSIGMASK, thread, sizeof detour->blocked, &detour->blocked);
    detour->holds_signals = false;
    detour->phase = INSIDE_CALL;
    struct call call = call_of(box, thread, detour);
    uint64_t address = detour->entry.stack - RED_ZONE;
    for (int i = 0; i < 2; i++) {
        struct route route;
        uint8_t operand = call.shape.operands[i];
        detour->redirected[i] = find_redirection(&call, operand, &route);
        size_t size = detour->redirected[i] ? strlen(route.real) + 1 : 0;
        /* Without room the call fails, since its own path would lead to the host's file of that name. */
        if (size)
            set_register(thread, ARGUMENT_REGISTERS[operand & OPERAND_INDEX],
                         write_memory(&call, address -= size, route.real, size) == 0 ? address : UINT64_MAX);
    }
}

static void leave_call(struct sandbox *box, int thread, struct detour *detour, long result)
{
    struct call call = call_of(box, thread, detour);
    for (int i = 0; i < 2; i++) {
        int index = call.shape.operands[i] & OPERAND_INDEX;
        if (detour->redirected[i] && ARGUMENT_REGISTERS[index] != RESULT_REGISTER) {
            set_register(thread, ARGUMENT_REGISTERS[index], call.arguments[index]);
            detour->redirected[i] = false;
        }
    }
    if (result == -ERESTARTSYS)
        note_interruption(&box->supervisor, thread);
    if (result == -ERESTARTSYS && call.shape.service != SERVICE_NONE && !opens_fifo(&call) && !awaits_server(&call))
        set_register(thread, RESULT_REGISTER, -ERESTARTNOINTR);
    detour->phase = INTERRUPTED;
}

/* Where the first argument and the result share a register, it is free only once the kernel has wound the call back. */
static void restore_first_argument(int thread, struct detour *detour)
{
    if (detour->redirected[0])
        set_register(thread, ARGUMENT_REGISTERS[0], detour->entry.arguments[0]);
    detour->redirected[0] = false;
}

/*
 * On aarch64 it is too late by now to change how the call ends. But the kernel puts back a signal that is blocked, and
 * starts the call again. The signal then interrupts it once more, on a detour.
 */
static void hold_signals(struct sandbox *box, int thread)
{
    uint64_t registers[REGISTERS], all = ~0ull;
    if (!move_registers(PTRACE_GETREGSET, thread, registers) ||
        shape_of(&box->plan, registers[NUMBER_REGISTER]).service == SERVICE_NONE ||
        !may_be_interrupted(thread, registers))
        return;
    note_interruption(&box->supervisor, thread);
    struct detour *detour = add_detour(&box->supervisor, thread);
    if (detour && sys(ptrace, PTRACE_GETSIGMASK, thread, sizeof detour->blocked, &detour->blocked) == 0)
        detour->holds_signals = sys(ptrace, PTRACE_SETSIGMASK, thread, sizeof all, &all) == 0;
}

bool follow_detour(struct sandbox *box, int thread, int stop, const struct call_info *info)
{
    struct detour *detour = find_detour(&box->supervisor, thread);
    bool enters = stop == CALL_STOP && info->kind == CALL_ENTRY;
    long result = info->number_or_result;
    switch (detour ? detour->phase : APPROACHING) {
    case APPROACHING:
        if (stop <= LAST_SIGNAL && stop != SIGSTOP && !(detour && detour->holds_signals))
            hold_signals(box, thread);
        else if (detour && enters)
            enter_call(box, thread, detour, info);
        break;
    case INSIDE_CALL:
        if (stop != CALL_STOP)
            break;
        leave_call(box, thread, detour, result);
        if (result > -ERESTARTSYS || result < -ERESTARTNOHAND)
            forget_detour(&box->supervisor, thread);
        break;
    case INTERRUPTED:
        if (enters)
            forget_detour(&box->supervisor, thread);
        else
            restore_first_argument(thread, detour);
        break;
    }
    return find_detour(&box->supervisor, thread);
}
