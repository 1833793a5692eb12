#include "supervise/waiters.h"

#include "supervise/job.h"

enum {
    MOST_WAITERS = 16384,
    WAITERS_PER_TURN = 32,
    SHARE_OF_DESCRIPTORS = 4 /* the rest are for commands */
};

#define RECOUNT_DELAY (100 * MILLISECOND)

static bool is_full(const struct waiters *waiters)
{
    return waiters->all && waiters->count == waiters->room;
}

/* Those for whom there is no room stay in the backlog until others leave. */
void watch_waiters(struct watches *watches, struct waiters *waiters)
{
    if (is_full(waiters))
        watch_clock(watches, now() + RECOUNT_DELAY);
    else
        watch(watches, &waiters->socket, POLLIN);
}

static void make_room(struct waiters *waiters)
{
    if (!waiters->all) {
        uint64_t files[2] = { 0 };
        sys(prlimit64, 0, RLIMIT_NOFILE, NULL, files);
        waiters->all = allocate(MOST_WAITERS * sizeof *waiters->all);
        waiters->room = waiters->all ? MIN(files[0] / SHARE_OF_DESCRIPTORS, MOST_WAITERS) : 0;
    }
    /* Only now does it matter who has left, so the loop need not watch them. */
    if (sys(ppoll, waiters->all, waiters->count, &(struct timespec){ 0 }, NULL, 0) <= 0)
        return;
    for (size_t i = waiters->count; i-- > 0;) {
        if (waiters->all[i].revents) {
            release(&waiters->all[i].fd);
            waiters->all[i] = waiters->all[--waiters->count];
        }
    }
}

/* All that a waiter is ever sent fits in a new socket's buffer. */
static bool tell(int waiter, const struct writer *news)
{
    return news->data && sys(sendto, waiter, news->data, news->size, MSG_DONTWAIT | MSG_NOSIGNAL) == news->size;
}

static void dismiss(const struct sandbox *box, int waiter)
{
    char room[FATE_ROOM];
    struct writer fate = { .data = room, .room = sizeof room };
    if (box->record.started)
        put_fate(&fate, box);
    else
        put_failure(&fate, STEP_EXEC, -ESRCH, 0, "", ""); /* the launch has failed, so this is no end */
    tell(waiter, &fate);
    release(&waiter);
}

/* Who finds no room is told the outcome as it stands, so only a sandbox that has ended may ask for more than fit. */
static void admit(struct sandbox *box, size_t most)
{
    struct waiters *waiters = &box->names.waiters;
    struct writer origin = { 0 };
    for (int client; most > 0 && (client = sys(accept4, waiters->socket.fd, NULL, NULL, O_CLOEXEC)) >= 0; most--) {
        if (!origin.data)
            origin = compose_origin(box);
        if (!waiters->all)
            make_room(waiters);
        if (!is_callers(client, waiters->socket.fd) || !tell(client, &origin))
            release(&client);
        else if (waiters->count < waiters->room && box->record.started)
            waiters->all[waiters->count++] = (struct pollfd){ client, 0, 0 };
        else
            dismiss(box, client);
    }
    deallocate(origin.data, origin.room);
}

void admit_waiters(struct sandbox *box)
{
    struct waiters *waiters = &box->names.waiters;
    if (waiters->socket.ready || is_full(waiters)) {
        waiters->socket.ready = 0;
        make_room(waiters);
        admit(box, MIN(waiters->room - waiters->count, WAITERS_PER_TURN));
    }
}

void refuse_waiters(struct sandbox *box)
{
    struct waiters *waiters = &box->names.waiters;
    /* After this the kernel refuses connections but keeps the backlog. A close would reset those in it, as a kill does.
     */
    sys(shutdown, waiters->socket.fd, SHUT_RDWR);
    admit(box, SIZE_MAX);
    close_endpoint(&waiters->socket);
}

void dismiss_waiters(struct sandbox *box)
{
    struct waiters *waiters = &box->names.waiters;
    while (waiters->count)
        dismiss(box, waiters->all[--waiters->count].fd);
}
