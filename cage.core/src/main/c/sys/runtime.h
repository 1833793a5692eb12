/* The few services of a C library that cage's programs need. */
#pragma once

#include "sys/sys.h"

#define MILLISECOND 1000000ull
#define SECOND (1000 * MILLISECOND)
#define NEVER UINT64_MAX

int main(int count, char **arguments);
void *memcpy(void *to, const void *from, size_t size);
int memcmp(const void *a, const void *b, size_t size);
void *memset(void *to, int byte, size_t size);
size_t strlen(const char *text);

/* Returns zeroed pages, which cost nothing until they are touched, or NULL. */
static inline void *allocate(size_t size)
{
    long address = sys(mmap, NULL, MAX(size, 1), PROT_READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return address < 0 ? NULL : (void *)address;
}

static inline void deallocate(void *pages, size_t size)
{
    if (pages)
        sys(munmap, pages, MAX(size, 1));
}

/* Gives back the pages of the stack that deeper calls have touched. The kernel keeps a gap beneath a stack. */
static __attribute__((noinline, unused)) void shed_stack(void)
{
    uintptr_t used = ((uintptr_t)__builtin_frame_address(0) - 512) & ~(uintptr_t)4095, depth = 128 << 10;
    sys(madvise, used - depth, depth, MADV_DONTNEED);
}

static inline uint64_t clock_nanos(int clock)
{
    struct timespec time = { 0 };
    sys(clock_gettime, clock, &time);
    return time.seconds * SECOND + time.nanos;
}

static inline uint64_t now(void)
{
    return clock_nanos(CLOCK_MONOTONIC);
}

static inline void pause_for(uint64_t nanos)
{
    sys(ppoll, NULL, 0, (&(struct timespec){ nanos / SECOND, nanos % SECOND }), NULL, 0);
}

/* Has the kernel signal this process when that parent dies. Returns 0 or -errno. */
static inline int signal_at_death_of(int parent, int number)
{
    int error = sys(prctl, PR_SET_PDEATHSIG, number);
    return error ? error : sys(getppid, 0) == parent ? 0 : -ESRCH;
}

/* Runs a function in a child that shares this memory, and waits until it has exited. Returns 0 or -errno. */
static inline int run_errand(long flags, void (*errand)(void *), void *argument)
{
    _Alignas(16) char stack[1024];
    int child = clone_running(CLONE_VM | CLONE_VFORK | flags, stack + sizeof stack, NULL, errand, argument);
    if (child > 0)
        sys(wait4, child, NULL, WALL, NULL);
    return MIN(child, 0);
}

/* Ignored signals survive exec, and an ignored SIGCHLD would discard the children's status. */
static inline void default_all_signals(void)
{
    const uint64_t default_action[4] = { 0 };
    for (int number = 1; number <= LAST_SIGNAL; number++)
        sys(rt_sigaction, number, default_action, NULL, sizeof(uint64_t)); /* refused for SIGKILL and SIGSTOP alone */
}
