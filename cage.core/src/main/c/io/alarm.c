#include "io/alarm.h"

enum {
    MOMENT_MICROS = 5000
};

void return_from_handler(void);
__asm__(".pushsection .text.return_from_handler, \"ax\"\n return_from_handler:\n" SIGNAL_RETURN ".popsection\n");

static void interrupt(int number)
{
    (void)number;
}

long transfer_briefly(long call, int fd, char *bytes, size_t size)
{
    const struct sigaction action = { interrupt, SA_RESTORER, return_from_handler, 0 };
    /* It repeats, in case it rings before the call has begun. */
    const struct itimerval alarm = { { 0, MOMENT_MICROS }, { 0, MOMENT_MICROS } };
    long result = sys(rt_sigaction, SIGALRM, &action, NULL, sizeof action.mask);
    if (result < 0 || (result = sys(setitimer, ITIMER_REAL, &alarm, NULL)) < 0)
        return result;
    set_blocked_signals(~(1ull << (SIGALRM - 1)));
    result = system_call(call, fd, (long)bytes, size, 0, 0, 0);
    set_blocked_signals(~0ull);
    sys(setitimer, ITIMER_REAL, &(struct itimerval){ 0 }, NULL);
    return result == -EINTR ? -EAGAIN : result;
}
