/* The init's one loop. Signals reach it through a descriptor, and without a limit to watch it sleeps until something
 * happens. */
#include "landlock/door.h"
#include "landlock/ids.h"
#include "meter/budget.h"
#include "meter/limits.h"
#include "setup/init.h"
#include "supervise/job.h"
#include "sys/door.h"
#include "sys/timer.h"

enum {
    MOST_COMMANDS = 256,
    MOST_JOBS = 4096, /* with those that have ended, and whose output something in the background still holds */
    OWN_WATCHES = 10 + GATEWAYS
};

struct loop {
    struct sandbox *box;
    struct endpoint signals, door, former;
    struct schedule schedule;
    size_t job_count;
};

static struct endpoint open_signals(void)
{
    uint64_t wanted = ~0ull;
    return (struct endpoint){ must(sys(signalfd4, -1, &wanted, sizeof wanted, O_CLOEXEC | O_NONBLOCK), STEP_RESOURCES),
                              0 };
}

static struct endpoint open_door(struct sandbox *box)
{
    if (!box->isolation->has_door)
        return NO_ENDPOINT;
    box->features |= FEATURE_DOOR;
    if (box->isolation->supervised)
        return (struct endpoint){ create_hidden_door(box), 0 };
    int ends[2];
    must(sys(socketpair, AF_UNIX, SOCK_DGRAM | O_CLOEXEC | O_NONBLOCK, 0, ends), STEP_RESOURCES);
    must(sys(dup3, ends[1], DOOR_FD, O_CLOEXEC), STEP_RESOURCES);
    release(&ends[1]);
    return (struct endpoint){ ends[0], 0 };
}

static void read_signals(struct loop *loop)
{
    struct signalfd_info signals[8];
    long size = sys(read, loop->signals.fd, signals, sizeof signals);
    for (long i = 0; i < size / (long)sizeof *signals; i++) {
        if (signals[i].code == SI_TIMER)
            rouse(&loop->schedule);
        if (signals[i].number == WARDENS_DEATH)
            heed_warden(loop->box);
        pass_on_signal(loop->box, &signals[i]);
    }
    collect_children(loop->box);
}

/* In a sandbox that still waits for its main command, the visitor brings that command. */
static void admit(struct loop *loop, struct job *job)
{
    struct sandbox *box = loop->box;
    if (box->main->state == JOB_WAITING && loop->former.fd < 0) {
        /* The channel on which it waited stays until the caller closes it, which would take its end for a death. */
        loop->former = box->main->channel.socket;
        box->main->channel.socket = NO_ENDPOINT;
        free_job(box->main);
        box->main = job;
    } else {
        job->next = box->main->next;
        box->main->next = job;
        loop->job_count++;
    }
}

static bool is_full(const struct loop *loop)
{
    size_t commands = 0;
    for (const struct job *job = loop->box->main->next; job; job = job->next)
        commands += job->state != JOB_REPORTED;
    return commands >= MOST_COMMANDS || loop->job_count > MOST_JOBS || !has_room_for_listener(&loop->box->supervisor);
}

static void answer_door(struct loop *loop)
{
    struct knock knock = { 0 };
    prepare_knock(&knock, 6);
    if (sys(recvmsg, loop->door.fd, &knock.message, MSG_CMSG_CLOEXEC) < 0 || knock.message.control_length == 0)
        return;
    size_t count = (knock.header.length - sizeof knock.header) / sizeof(int), used = 2;
    int given[5] = { [4] = -1 };
    for (int i = 0; i < 4; i++)
        given[i] = knock.streams >> i & 1 ? knock.fds[used++] : -1;

    int error = knock.message.flags & MSG_CTRUNC ? -EMFILE : used != count ? -EPROTO : is_full(loop) ? -EBUSY : 0;
    struct job *job = error ? NULL : create_job(knock.fds[0], knock.fds[1], given);
    if (job) {
        admit(loop, job);
        return;
    }
    if (count > 0)
        send_failure(knock.fds[0], STEP_ENTER, error ? error : -ENOMEM, 0);
    for (size_t i = 0; i < count; i++)
        release(&knock.fds[i]);
}

static void await_events(struct loop *loop)
{
    struct sandbox *box = loop->box;
    struct pollfd fds[OWN_WATCHES + loop->job_count * WATCHES_PER_JOB + box->supervisor.listener_count];
    struct endpoint *endpoints[COUNT(fds)];
    struct watches watches = { fds, endpoints, 0, NEVER };
    watch(&watches, &loop->signals, POLLIN);
    watch(&watches, &loop->door, POLLIN);
    watch(&watches, &loop->former, POLLIN);
    watch(&watches, &box->deputy.listener, POLLIN);
    watch_listeners(&watches, &box->supervisor);
    watch_names(&watches, &box->names);
    watch_hatch(&watches, &box->hatch);
    watch_sentry(&watches, &box->sentry);
    for (struct job *job = box->main; job; job = job->next) {
        watch_job(&watches, job);
        if (box->ended && job->state == JOB_WAITING)
            watch_clock(&watches, 0);
    }
    if (box->main->state == JOB_RUNNING)
        watch_clock(&watches, next_check(&loop->schedule));
    watch_budgets(&watches, box);
    guard_deadline(&box->group, watches.deadline);
    /* A sandbox must not run on unsupervised, and the init's exit ends it. */
    int result = await_watches(&watches);
    if (result < 0)
        exit_now(1);
}

/* Returns whether any job has work left. */
static bool advance_jobs(struct loop *loop)
{
    struct sandbox *box = loop->box;
    advance_job(box, box->main);
    for (struct job **link = &box->main->next; *link;) {
        struct job *job = *link;
        advance_job(box, job);
        if (is_finished(box, job)) {
            *link = job->next;
            free_job(job);
            loop->job_count--;
        } else {
            link = &job->next;
        }
    }
    return box->main->next || !is_finished(box, box->main);
}

_Noreturn void supervise(struct sandbox *box)
{
    struct loop loop = { .box = box, .signals = open_signals(), .door = open_door(box), .job_count = 1 };
    loop.former = NO_ENDPOINT;
    box->group.guard =
        create_timer(CLOCK_MONOTONIC); /* a neighbour that has used up the user's timers stops no launch */
    box->main = create_job(CHANNEL_FD, CALLER_FD, box->given);
    must(box->main ? 0 : -ENOMEM, STEP_RESOURCES);
    if (planned(box, PLAN_ANNOUNCE_READY)) {
        begin_frame(&box->main->channel.outgoing, FRAME_READY);
        put32(&box->main->channel.outgoing, box->features);
        end_frame(&box->main->channel.outgoing);
    }

    for (bool busy = true; busy;) {
        await_events(&loop);
        /* A caller that has left must be missed before the end that came with it, or the record would be late. */
        if (box->main->state == JOB_RUNNING)
            listen_to_caller(box, box->main);
        heed_sentry(box);
        if (loop.signals.ready)
            read_signals(&loop);
        check_budgets(box);
        enum limit passed = box->main->state == JOB_RUNNING ? check_limits(box, &loop.schedule) : LIMIT_NONE;
        if (passed != LIMIT_NONE)
            kill_job(box, box->main, passed);
        if (loop.former.ready)
            close_endpoint(&loop.former);
        if (box->deputy.listener.ready)
            act_as_deputy(box);
        serve_hatch(box);
        serve_listeners(box);
        if (loop.door.ready)
            answer_door(&loop);
        busy = advance_jobs(&loop);
        answer_names(box);
    }
    await_last_child(box);
    act_as_caller(box);
    remove_cgroup(&box->cgroup);
    exit_now(0);
}
