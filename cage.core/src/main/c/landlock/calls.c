/* Takes calls from the commands' listeners, and passes each to its service. */
#include "landlock/census.h"
#include "landlock/detour.h"
#include "landlock/registers.h"
#include "landlock/services.h"
#include "meter/budget.h"
#include "setup/confine.h"

enum {
    MOST_LISTENERS = 8192 /* one lasts until the last process of its command has gone */
};

void make_room_for_listeners(struct supervisor *supervisor)
{
    supervisor->listeners = must_allocate(2 * MOST_LISTENERS * sizeof *supervisor->listeners);
}

bool has_room_for_listener(const struct supervisor *supervisor)
{
    return supervisor->listener_count < MOST_LISTENERS;
}

void add_listener(struct supervisor *supervisor, int listener)
{
    /* From Linux 6.6 the thread and the init then take turns on one processor, which is several times faster. */
    sys(ioctl, listener, SECCOMP_IOCTL_NOTIF_SET_FLAGS, SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP);
    supervisor->listeners[supervisor->listener_count++] = (struct endpoint){ listener, 0 };
}

void watch_listeners(struct watches *watches, struct supervisor *supervisor)
{
    for (size_t i = 0; i < supervisor->listener_count; i++)
        watch(watches, &supervisor->listeners[i], POLLIN);
}

static long serve_fork(const struct call *call)
{
    uint64_t flags = call->shape.service == SERVICE_VFORK ? CLONE_VM
                     : call->number == SYS_clone          ? call->arguments[0]
                                                          : 0;
    return admit_fork(call->box, call->thread, flags) ? LET_KERNEL_ANSWER : -EAGAIN;
}

static long serve_uname(const struct call *call)
{
    struct new_utsname names;
    sys(uname, &names);
    const char *host = call->box->plan.hostname;
    memcpy(memset(names.node, 0, sizeof names.node), host, MIN(strlen(host), sizeof names.node - 1));
    memcpy(memset(names.domain, 0, sizeof names.domain), NO_DOMAIN, sizeof NO_DOMAIN);
    return write_memory(call, call->arguments[0], &names, sizeof names);
}

static long serve_sysinfo(const struct call *call)
{
    struct sysinfo shown = limited_sysinfo(memory_limit_of(call->box, call->thread));
    return write_memory(call, call->arguments[0], &shown, sizeof shown);
}

static long serve(const struct call *call)
{
    switch ((enum service)call->shape.service) {
    case SERVICE_PATHS:
    case SERVICE_READ_LINK:
    case SERVICE_ACCESS:
    case SERVICE_STAT:
    case SERVICE_REMOVE:
    case SERVICE_OPEN:
        return serve_paths(call);
    case SERVICE_CHMOD:
    case SERVICE_CHOWN:
    case SERVICE_UTIME:
    case SERVICE_UTIMES:
    case SERVICE_UTIMENS:
    case SERVICE_TRUNCATE:
        return serve_metadata(call);
    case SERVICE_SOCKET:
        return serve_socket(call);
    case SERVICE_ADDRESS:
        return serve_address(call);
    case SERVICE_LISTEN:
        return serve_listen(call);
    case SERVICE_FORK:
    case SERVICE_VFORK:
        return serve_fork(call);
    case SERVICE_KILL:
        return serve_kill(call);
    case SERVICE_SIGNAL:
    case SERVICE_OTHER_PROCESS:
        return serve_other_process(call);
    case SERVICE_QUESTION:
    case SERVICE_CLOCK:
        return serve_question(call);
    case SERVICE_GROUP:
        return serve_group(call);
    case SERVICE_UNAME:
        return serve_uname(call);
    case SERVICE_SYSINFO:
        return serve_sysinfo(call);
    case SERVICE_NONE:
        break;
    }
    return -ENOSYS;
}

static void answer(struct sandbox *box, int listener)
{
    struct seccomp_notif notice = { 0 };
    if (sys(ioctl, listener, SECCOMP_IOCTL_NOTIF_RECV, &notice) < 0)
        return; /* a signal has taken it back */
    struct call call = {
        box,      notice.pid, notice.call.number, notice.call.arguments, shape_of(&box->plan, notice.call.number),
        listener, notice.id
    };
    settle_fork(&box->supervisor, call.thread);
    forget_answer(&call);
    long result = serve(&call);
    if ((result == TRY_AGAIN || result == WAIT_AGAIN) && !begin_detour(&call))
        result = -EAGAIN;

    struct seccomp_notif_resp response = { .id = notice.id };
    if (result == LET_KERNEL_ANSWER)
        response.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
    else if (result < 0)
        response.error = result;
    else
        response.value = result;
    sys(ioctl, listener, SECCOMP_IOCTL_NOTIF_SEND, &response); /* fails only if the thread has been killed */
}

/* Reading the clock would cost a tenth of a call, so it is left to sandboxes that have a limit on CPU time. */
uint64_t begin_charging(const struct sandbox *box)
{
    return box->isolation->supervised && box->plan.limits.cpu_time ? clock_nanos(CLOCK_THREAD_CPUTIME_ID) : 0;
}

void end_charging(struct sandbox *box, uint64_t before)
{
    box->deputy.cpu_time += before ? clock_nanos(CLOCK_THREAD_CPUTIME_ID) - before : 0;
}

void serve_stop(struct sandbox *box, int thread, const struct call_info *info)
{
    long number = info->number_or_result;
    struct call call = { box, thread, number, info->arguments, shape_of(&box->plan, number), -1, 0 };
    /* Any other call was stopped by a filter of the command's own, after the init's had let it pass. */
    bool signals = call.shape.service == SERVICE_KILL || call.shape.service == SERVICE_SIGNAL;
    long result = signals ? serve(&call) : LET_KERNEL_ANSWER;
    if (result != LET_KERNEL_ANSWER)
        skip_call(thread, result == TRY_AGAIN ? -EAGAIN : result);
}

void serve_listeners(struct sandbox *box)
{
    struct supervisor *supervisor = &box->supervisor;
    for (size_t tried = 0; tried < supervisor->listener_count; tried++) {
        struct endpoint *listener = &supervisor->listeners[++supervisor->turn % supervisor->listener_count];
        if (listener->ready & POLLIN) {
            uint64_t before = begin_charging(box);
            answer(box, listener->fd);
            end_charging(box, before);
            box->meter.events++;
            break;
        }
        if (listener->ready & POLLHUP) {
            close_endpoint(listener);
            *listener = supervisor->listeners[--supervisor->listener_count];
        }
    }
}
