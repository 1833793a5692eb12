/* A tracer's way into the memory of a stopped thread, which also serves for one that is not dumpable. */
#pragma once

#include "sys/sys.h"

/* Returns how many bytes it got. It reads whole words, so that it never touches a page that the bytes are not in. */
static inline size_t peek(int thread, uint64_t address, void *to, size_t size, bool until_nul)
{
    char word[8], *bytes = to;
    for (size_t at = 0; at < size; at++) {
        uint64_t offset = (address + at) % sizeof word;
        if ((at == 0 || offset == 0) && sys(ptrace, PTRACE_PEEKDATA, thread, address + at - offset, word) < 0)
            return at;
        bytes[at] = word[offset];
        if (until_nul && !bytes[at])
            return at + 1;
    }
    return size;
}
