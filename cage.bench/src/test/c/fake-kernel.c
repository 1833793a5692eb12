/* Serves a fuzzer's input as a socket, keeps count of descriptors, and has the sanitizer check what calls are given. */
#include "sys/runtime.h"

void *calloc(size_t count, size_t size);
void free(void *memory);

static const uint8_t *next, *end;
static size_t calls_until_failure, piece;
static bool is_open[256];

void boot_kernel(const uint8_t *input, size_t size)
{
    calls_until_failure = size > 0 ? input[0] : 0;
    piece = size > 1 && input[1] ? input[1] : SIZE_MAX;
    next = input + MIN(size, 2);
    end = input + size;
    memset(is_open, 0, sizeof is_open);
}

int open_fake(void)
{
    for (size_t fd = 0; fd < COUNT(is_open); fd++) {
        if (!is_open[fd]) {
            is_open[fd] = true;
            return fd;
        }
    }
    return -EMFILE;
}

int open_fakes(void)
{
    int count = 0;
    for (size_t fd = 0; fd < COUNT(is_open); fd++)
        count += is_open[fd];
    return count;
}

static long read_through(long bytes, long size)
{
    for (long i = 0; i < size; i++)
        (void)((const volatile char *)bytes)[i];
    return size;
}

static long receive(void *to, size_t room)
{
    size_t size = MIN(MIN(room, piece), (size_t)(end - next));
    memcpy(to, next, size);
    next += size;
    return size;
}

long system_call(long number, long a, long b, long c, long d, long e, long f)
{
    (void)d, (void)e, (void)f;
    if (number == SYS_close) {
        REQUIRE(is_open[a]);
        return is_open[a] = false;
    }
    if (number == SYS_munmap) {
        free((void *)a);
        return 0;
    }
    if (--calls_until_failure == 0)
        return -ENOMEM;
    switch (number) {
    case SYS_mmap: /* of the exact size, where pages would hide an overrun; no input can fill a large one */
        return b > 100000 ? -ENOMEM : (long)calloc(b, 1);
    case SYS_recvfrom:
        return receive((void *)b, c);
    case SYS_sendto:
        return read_through(b, c);
    case SYS_connect:
        read_through(b, c);
        return 0;
    case SYS_pipe2:
        ((int *)a)[0] = open_fake();
        ((int *)a)[1] = open_fake();
        return 0;
    case SYS_openat:
        read_through(b, strlen((const char *)b) + 1);
        return open_fake();
    case SYS_fcntl:
        return b == F_DUPFD_CLOEXEC ? open_fake() : 0;
    case SYS_socket:
    case SYS_pidfd_open:
    case SYS_pidfd_getfd:
        return open_fake();
    default:
        return 0;
    }
}

long clone_running(long flags, void *stack_top, int *pidfd, void (*run)(void *), void *argument)
{
    (void)flags, (void)stack_top, (void)run, (void)argument;
    *pidfd = open_fake();
    return 2;
}
