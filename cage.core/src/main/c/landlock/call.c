#include "landlock/call.h"

#include "io/alarm.h"
#include "supervise/job.h"

enum {
    USUAL_PATH = 256
};

#define LONGEST_HAND_OVER (100 * MILLISECOND)

struct shape shape_of(const struct plan *plan, uint64_t number)
{
    const struct shape *table = (const struct shape *)plan->supervised_calls.data;
    return number < plan->supervised_calls.size / sizeof *table ? table[number] : (struct shape){ 0 };
}

void close_window(struct supervisor *supervisor, int thread)
{
    struct window *window = &supervisor->windows[thread % WINDOWS];
    if (window->thread == thread) {
        release(&window->memory);
        window->thread = 0;
    }
}

static bool is_any_launching(const struct sandbox *box)
{
    const struct job *job = box->main;
    while (job && job->state != JOB_LAUNCHING)
        job = job->next;
    return job;
}

/* The thread is traced, so its id cannot pass to another before the init has collected it. */
static int open_window(const struct call *call)
{
    struct supervisor *supervisor = &call->box->supervisor;
    struct window *window = &supervisor->windows[call->thread % WINDOWS];
    if (window->thread == call->thread)
        return window->memory;
    int memory = open_at(call->box->host_proc, phrase("", call->thread, "/mem").text, O_RDWR);
    /* Commands that have not yet executed share a flag that closes them all while one changes its ids. */
    if (memory < 0)
        return memory == -EACCES && is_any_launching(call->box) ? TRY_AGAIN : memory;
    if (window->thread)
        release(&window->memory);
    *window = (struct window){ call->thread, memory };
    return memory;
}

bool is_closed(struct sandbox *box, int pid)
{
    int memory = open_window(&(struct call){ .box = box, .thread = pid });
    return memory == -EACCES || memory == TRY_AGAIN;
}

static long transfer(const struct call *call, long number, uint64_t address, const void *bytes, size_t size)
{
    int memory = open_window(call);
    long count = memory < 0 ? 0 : system_call(number, memory, (long)bytes, size, address, 0, 0);
    return memory < 0 ? memory : MAX(count, 0);
}

static int whole(long count, size_t size)
{
    return count < 0 ? count : (size_t)count == size ? 0 : -EFAULT;
}

int read_memory(const struct call *call, uint64_t address, void *bytes, size_t size)
{
    return whole(transfer(call, SYS_pread64, address, bytes, size), size);
}

int write_memory(const struct call *call, uint64_t address, const void *bytes, size_t size)
{
    return whole(transfer(call, SYS_pwrite64, address, bytes, size), size);
}

static int read_path(const struct call *call, uint64_t address, char path[PATH_MAX])
{
    for (long size = USUAL_PATH;; size = PATH_MAX) {
        long count = transfer(call, SYS_pread64, address, path, size);
        for (long i = 0; i < count; i++)
            if (!path[i])
                return 0;
        if (count < size || size == PATH_MAX)
            return count < 0 ? count : count < size ? -EFAULT : -ENAMETOOLONG;
    }
}

uint32_t flags_of(const struct call *call)
{
    if (call->shape.flags)
        return call->arguments[call->shape.flags];
    return call->shape.service == SERVICE_OPEN ? O_CREAT | O_WRONLY : 0; /* creat */
}

static bool follows_link(const struct call *call, uint8_t operand)
{
    uint32_t flags = flags_of(call);
    if (call->shape.service == SERVICE_OPEN)
        return !(flags & O_NOFOLLOW) && (flags & (O_CREAT | O_EXCL)) != (O_CREAT | O_EXCL);
    if (operand & OPERAND_KEEPS_LINK)
        return flags & AT_SYMLINK_FOLLOW && !(operand & OPERAND_MADE);
    return !(flags & AT_SYMLINK_NOFOLLOW);
}

int read_request(const struct call *call, uint8_t operand, struct request *request)
{
    int kind = operand & OPERAND_KIND;
    const uint64_t *argument = &call->arguments[operand & OPERAND_INDEX];
    request->thread = call->thread;
    request->folder = kind == OPERAND_PATH ? AT_FDCWD : (int)argument[kind == OPERAND_PATH_AT ? -1 : 0];
    request->removes = call->shape.service == SERVICE_REMOVE;
    request->path[0] = 0;
    int error = kind == OPERAND_DESCRIPTOR ? 0 : read_path(call, *argument, request->path);
    bool wants_folder = !error && request->path[0] && request->path[strlen(request->path) - 1] == '/';
    request->follows = follows_link(call, operand) || (wants_folder && !request->removes && !(operand & OPERAND_MADE));
    return error;
}

/* The kernel waits until the thread takes it, and a command can keep its own thread from running for minutes. */
long hand_over(const struct call *call, int fd, bool close_on_exec)
{
    if (fd < 0)
        return fd;
    struct seccomp_notif_addfd gift = { .id = call->id, .source = fd, .new_flags = close_on_exec ? O_CLOEXEC : 0 };
    long result = call_within(LONGEST_HAND_OVER, SYS_ioctl, call->listener, SECCOMP_IOCTL_NOTIF_ADDFD, (long)&gift);
    return result == -EAGAIN ? TRY_AGAIN : result;
}
