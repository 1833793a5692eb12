/* Timers that wake the init. Their signal is SIGCONT, so they also wake an init that was stopped. */
#pragma once

#include "sys/runtime.h"

/* The clock of a process's CPU time. The id of any thread but its first names none. */
static inline int clock_of(int pid)
{
    return ~pid * 8 + 2;
}

/* Returns the timer or -errno. */
static inline int create_timer(int clock)
{
    int timer = -1;
    int error = sys(timer_create, clock, &(struct sigevent){ .number = SIGCONT }, &timer);
    return error ? error : timer;
}

/* It rings when its clock reaches `time`, which may be NEVER, and then at each `interval` unless that is 0. */
static inline int set_timer(int timer, uint64_t time, uint64_t interval)
{
    struct itimerspec setting = { { interval / SECOND, interval % SECOND }, { time / SECOND, time % SECOND } };
    return sys(timer_settime, timer, TIMER_ABSTIME, time == NEVER ? &(struct itimerspec){ 0 } : &setting, NULL);
}
