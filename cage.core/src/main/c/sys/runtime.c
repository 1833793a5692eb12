/* The entry point, and the memory functions that the compiler calls on its own. */
#include "sys/runtime.h"

__asm__(".pushsection .text.start, \"ax\"\n .global _start\n _start:\n" ENTRY_POINT ".popsection\n");

/* Without this, the compiler would turn the loops below into calls to themselves. */
#define PLAIN_LOOPS __attribute__((optimize("no-tree-loop-distribute-patterns")))

__attribute__((used)) _Noreturn void start(long *stack)
{
    exit_now(main(stack[0], (char **)(stack + 1)));
}

PLAIN_LOOPS int memcmp(const void *a, const void *b, size_t size)
{
    for (const uint8_t *left = a, *right = b; size > 0; size--, left++, right++)
        if (*left != *right)
            return *left - *right;
    return 0;
}

PLAIN_LOOPS void *memcpy(void *to, const void *from, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((char *)to)[i] = ((const char *)from)[i];
    return to;
}

PLAIN_LOOPS void *memset(void *to, int byte, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((char *)to)[i] = byte;
    return to;
}

PLAIN_LOOPS size_t strlen(const char *text)
{
    size_t length = 0;
    while (text[length])
        length++;
    return length;
}
