#include "supervise/launch.h"

#include "landlock/ids.h"
#include "landlock/terminals.h"
#include "landlock/view.h"
#include "meter/budget.h"
#include "meter/limits.h"
#include "rootfs/sources.h"
#include "supervise/command.h"

static void give_up(struct sandbox *box, struct job *job)
{
    /* The caller may use the name again as soon as it hears of this. */
    if (job == box->main) {
        close_names(box);
        release_cached_root(box);
        shut_windows(box);
        box->ended = true;
    }
    close_streams(&job->streams);
    job->state = JOB_REPORTED;
    job->deadline = NEVER;
}

void fail_job(struct sandbox *box, struct job *job, enum step step, long error, uint32_t index)
{
    give_up(box, job);
    put_failure(&job->channel.outgoing, step, error, index, "", "");
}

static void report_start(struct sandbox *box, struct job *job, uint64_t start_time)
{
    struct writer *out = &job->channel.outgoing;
    begin_frame(out, FRAME_STARTED);
    put32(out, job->host_pid);
    put64(out, start_time);
    put32(out, box->features);
    if (job == box->main)
        box->record.started = clock_nanos(CLOCK_REALTIME) - (now() - job->started);
    put64(out, box->record.started);
    end_frame(out);
    job->state = JOB_RUNNING;
    if (job->budget)
        start_budget(job->budget);
    box->names.listening |= job == box->main;
    if (box->record.wanted)
        keep_record(box);
}

static int take_name(struct sandbox *box, const struct job *job)
{
    int error = bind_names(&box->names, &job->command);
    if (!error)
        supersede_record(box);
    return error || !box->isolation->init_is_handle ? error : listen_on_names(&box->names);
}

static void start_clock(const struct sandbox *box, struct job *job)
{
    uint64_t timeout = job->command.timeout ? job->command.timeout : NEVER;
    if (job == box->main && box->plan.limits.timeout)
        timeout = MIN(timeout, box->plan.limits.timeout);
    job->started = now();
    job->deadline = timeout == NEVER ? NEVER : job->started + timeout;
}

/* Without namespaces, the command could not open them again as /dev/stdin and its kin. */
static int grant_streams(struct sandbox *box, const struct job *job)
{
    if (!box->isolation->supervised)
        return 0;
    if (job->command.flags & COMMAND_TERMINAL)
        return adopt_terminal(&box->supervisor, job->streams.terminal.master);
    for (int i = 0; i < 3; i++)
        allow_stream(box, job->streams.for_command[i]);
    return 0;
}

/* A main command's limits are the sandbox's by now. */
static int prepare_budget(struct sandbox *box, struct job *job)
{
    bool needed = job != box->main && job->command.flags & COMMAND_LIMITED;
    return needed ? open_budget(box, &job->command, job->streams.for_command[0], &job->budget) : 0;
}

/* This is no vfork: another command could stop the child, and with it an init that waited for the exec. */
static int fork_command(struct sandbox *box, struct job *job)
{
    int started[2];
    int error = sys(pipe2, started, O_CLOEXEC);
    if (error)
        return error;
    struct launch *launch = job->launch = create_launch(box, job, started[1]);
    long flags = CLONE_VM | SIGCHLD | (box->isolation->supervised ? CLONE_FILES : 0);
    int pid = launch ? clone_running(flags, (char *)launch + launch->size, NULL, become_command, launch) : -ENOMEM;
    int listener = pid > 0 ? await_listener(launch, pid) : -1;
    if (listener >= 0)
        add_listener(&box->supervisor, listener);
    release(&started[1]);
    if (pid < 0) {
        release(&started[0]);
        return pid;
    }
    if (wants_tracing(box, job->budget)) {
        bool traced = trace_child(box, pid, job->budget);
        if (!traced && box->meter.tracer.active && !box->isolation->supervised)
            sys(kill, pid, SIGKILL); /* the meter would never learn of it */
        release_launch(launch, traced);
    }
    box->meter.activity = 0;
    box->meter.events++;
    job->refused_before = refused_forks(box);
    job->pid = pid;
    job->executed = (struct endpoint){ started[0], 0 };
    job->state = JOB_LAUNCHING;
    if (launch->held)
        job->deadline = NEVER; /* a pause of the caller is not the command's time */
    return 0;
}

static enum company company_of(const struct sandbox *box, const struct job *job)
{
    if (job != box->main)
        return AMONG_OTHERS;
    return follows_callers_group(box, job) && planned(box, PLAN_MAY_SHARE_GROUP) ? MAY_SHARE_TERMINAL : ON_ITS_OWN;
}

/* A copy of the caller's file is no more the sandbox's memory than the file would be. */
static void exempt_copied_input(struct sandbox *box, int stand_in)
{
    struct statx status;
    if (stand_in >= 0 && status_at(stand_in, "", 0, &status) == 0 && status.device == box->meter.hoard.device)
        exempt_input(&box->meter.hoard, stand_in);
}

void launch_job(struct sandbox *box, struct job *job)
{
    bool is_main = job == box->main, has_program = job->command.arguments.count > 0;
    uint32_t stream = 0;
    int error;
    job->tied = !is_main || job->command.flags & COMMAND_TIED;
    start_clock(box, job);
    bool has_room = is_main || has_room_for_process(box);
    act_as_caller(box);
    if (box->ended)
        fail_job(box, job, STEP_ENTER, -ESRCH, 0);
    else if (!has_program && !(is_main && box->isolation->init_is_handle))
        fail_job(box, job, STEP_PROTOCOL, -EPROTO, 0);
    else if (is_main && (error = tighten_limits(box, &job->command)))
        fail_job(box, job, STEP_COMMAND_LIMITS, error, 0);
    else if (is_main && (error = take_name(box, job)))
        fail_job(box, job, STEP_NAME, error, 0);
    else if (!has_room)
        fail_job(box, job, STEP_PROCESS_LIMIT, -EAGAIN, 0);
    else if (!has_program)
        report_start(box, job, 0);
    else if ((error = connect_streams(&job->streams, box, &job->command, &job->channel, company_of(box, job), &stream)))
        fail_job(box, job, stream < 3 ? STEP_STREAM : STEP_TERMINAL, error, stream);
    else if ((error = grant_streams(box, job)))
        fail_job(box, job, STEP_TERMINAL, error, 0);
    else if ((error = prepare_budget(box, job)))
        fail_job(box, job, STEP_COMMAND_LIMITS, error, 0);
    else if ((error = fork_command(box, job)))
        fail_job(box, job, STEP_FORK, error, 0);
    act_as_command(box);
    exempt_copied_input(box, job->streams.bookmark.stand_in);
    release_commands_ends(&job->streams);
    if (is_main)
        settle_group(box, job);
}

void continue_launch(struct sandbox *box, struct job *job)
{
    char forked;
    if (!(job->executed.ready & POLLIN) || sys(read, job->executed.fd, &forked, 1) != 1) {
        finish_launch(box, job);
        return;
    }
    job->executed.ready = 0;
    begin_frame(&job->channel.outgoing, FRAME_FORKED);
    put32(&job->channel.outgoing, job->launch->host_pid);
    end_frame(&job->channel.outgoing);
}

void proceed_with_launch(const struct sandbox *box, struct job *job)
{
    if (job->state == JOB_LAUNCHING && job->launch->held) {
        start_clock(box, job);
        let_execute(job->launch);
    }
}

void finish_launch(struct sandbox *box, struct job *job)
{
    close_endpoint(&job->executed);
    const struct launch *launch = job->launch;
    job->host_pid = launch->host_pid;
    if (launch->error) {
        give_up(box, job);
        put_failure(&job->channel.outgoing, launch->step, launch->error, launch->index, launch->path, launch->missing);
    } else {
        report_start(box, job, launch->start_time);
    }
    free_launch(&job->launch);
}
