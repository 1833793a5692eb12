/* Included before every file of a fuzzer, so that no system call of cage's code reaches the kernel. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define system_call real_system_call
#define clone_running real_clone_running
#ifdef __aarch64__
#include "sys/aarch64.h"
#else
#include "sys/x86_64.h"
#endif
#undef system_call
#undef clone_running
#pragma GCC poison real_system_call real_clone_running

long system_call(long number, long a, long b, long c, long d, long e, long f);
long clone_running(long flags, void *stack_top, int *pidfd, void (*run)(void *), void *argument);

/* The first byte says which call fails, the second how many bytes a socket gives at once. The rest is what it gives. */
void boot_kernel(const uint8_t *input, size_t size);
int open_fake(void);
int open_fakes(void);

#define REQUIRE(condition) ((condition) ? (void)0 : __builtin_trap())
