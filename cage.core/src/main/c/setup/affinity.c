#include "setup/affinity.h"

#include "sandbox.h"

struct cpu_mask {
    uint8_t bytes[LARGEST_CPU_MASK];
};

static int set_affinity(const struct sandbox *box, int thread, const void *mask, uint32_t size)
{
    return sys(sched_setaffinity, thread, size, mask, 0, 0, box->deputy.password);
}

/* The kernel drops the processors that are offline or outside the cpuset, and says nothing unless none is left. */
static int ask_for(const struct sandbox *box, const struct cpu_mask *wanted, struct cpu_mask *given)
{
    *given = (struct cpu_mask){ 0 };
    set_affinity(box, 0, wanted, sizeof *wanted);
    return MIN(sys(sched_getaffinity, 0, sizeof *given, given), 0);
}

static bool includes(const struct cpu_mask *whole, const struct cpu_mask *part)
{
    for (size_t i = 0; i < COUNT(part->bytes); i++)
        if (part->bytes[i] & ~whole->bytes[i])
            return false;
    return true;
}

static void describe(const struct cpu_mask *mask, char text[CPU_TEXT_SIZE])
{
    for (size_t i = 0; i < COUNT(mask->bytes); i++) {
        *text++ = "0123456789abcdef"[mask->bytes[i] >> 4];
        *text++ = "0123456789abcdef"[mask->bytes[i] & 15];
    }
    *text = 0;
}

int take_processors(const struct sandbox *box, char available[CPU_TEXT_SIZE])
{
    if (!is_pinned(&box->plan))
        return 0;
    struct cpu_mask wanted = { 0 }, all, given;
    memcpy(wanted.bytes, box->plan.cpus.data, box->plan.cpus.size);
    int error = ask_for(box, &wanted, &given);
    if (error || (includes(&given, &wanted) && includes(&wanted, &given)))
        return error;
    memset(&all, 0xff, sizeof all);
    ask_for(box, &all, &given);
    describe(&given, available);
    /* If all are there, the host's own filter has refused the call or only pretended to make it. */
    return includes(&given, &wanted) ? -EPERM : -EINVAL;
}

void pin_stage(const struct sandbox *box)
{
    char available[CPU_TEXT_SIZE], room[CPU_TEXT_SIZE + 64];
    available[0] = 0;
    int error = take_processors(box, available);
    if (!error)
        return;
    struct writer report = { .data = room, .room = sizeof room };
    put_failure(&report, STEP_CPUS, error, 0, available, "");
    sys(sendto, CHANNEL_FD, room, report.size, MSG_NOSIGNAL); /* fails only if nobody listens */
    exit_now(1);
}

int move_within_plan(const struct sandbox *box, int thread, uint8_t *mask, uint32_t size)
{
    for (uint32_t i = 0; i < size; i++)
        mask[i] &= box->plan.cpus.data[i];
    return set_affinity(box, thread, mask, size);
}
