#include "io/alarm.h"

void return_from_handler(void);
__asm__(".pushsection .text.return_from_handler, \"ax\"\n return_from_handler:\n" SIGNAL_RETURN ".popsection\n");

static void interrupt(int number)
{
    (void)number;
}

long call_within(uint64_t nanos, long call, long a, long b, long c)
{
    const struct sigaction action = { interrupt, SA_RESTORER, return_from_handler, 0 };
    /* It repeats, in case it rings before the call has begun. */
    const struct timeval time = { nanos / SECOND, nanos % SECOND / 1000 };
    const struct itimerval alarm = { time, time };
    long result = sys(rt_sigaction, SIGALRM, &action, NULL, sizeof action.mask);
    if (result < 0 || (result = sys(setitimer, ITIMER_REAL, &alarm, NULL)) < 0)
        return result;
    set_blocked_signals(~(1ull << (SIGALRM - 1)));
    result = system_call(call, a, b, c, 0, 0, 0);
    set_blocked_signals(~0ull);
    sys(setitimer, ITIMER_REAL, &(struct itimerval){ 0 }, NULL);
    return result == -EINTR ? -EAGAIN : result;
}
