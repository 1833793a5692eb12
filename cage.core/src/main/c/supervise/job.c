#include "supervise/job.h"

#include "io/keeper.h"
#include "landlock/ids.h"
#include "meter/budget.h"
#include "supervise/command.h"
#include "supervise/launch.h"
#include "supervise/session.h"

/* After a kill, how long output may take to reach a reader before it is dropped. */
enum {
    LAST_OUTPUT_NANOS = 100 * 1000 * 1000
};

struct job *create_job(int channel, int caller, const int given[GIVEN_COUNT])
{
    struct job *job = allocate(sizeof *job);
    if (!job)
        return NULL;
    *job = (struct job){ .caller = { caller, 0 }, .tied = true, .executed = NO_ENDPOINT, .deadline = NEVER };
    init_streams(&job->streams, given);
    if (open_channel(&job->channel, channel) == 0)
        return job;
    deallocate(job, sizeof *job);
    return NULL;
}

void free_job(struct job *job)
{
    close_streams(&job->streams);
    close_channel(&job->channel);
    close_endpoint(&job->caller);
    close_endpoint(&job->executed);
    free_frame(&job->frame);
    free_launch(&job->launch);
    if (job->budget)
        release_budget(job->budget);
    deallocate(job, sizeof *job);
}

void watch_job(struct watches *watches, struct job *job)
{
    watch_channel(watches, &job->channel);
    watch(watches, &job->caller, POLLIN);
    watch(watches, &job->executed, POLLIN);
    if (job->state != JOB_LAUNCHING)
        watch_streams(watches, &job->streams);
    watch_clock(watches, is_ready_to_report(job) ? 0 : job->sweep_end ? now() + MILLISECOND : job->deadline);
}

static void cut_short(struct job *job)
{
    job->cut_short = job->state != JOB_REPORTED;
    if (job->cut_short && !streams_only_capture(&job->streams))
        job->deadline = now() + LAST_OUTPUT_NANOS;
}

static void obey(struct sandbox *box, struct job *job, struct frame_buffer *frame)
{
    struct reader fields = frame_reader(frame);
    bool waiting = job->state == JOB_WAITING;
    int error = 0;
    if (frame->type == FRAME_COMMAND && waiting && decode_command(fields, &job->command)) {
        job->frame = *frame;
        frame->data = NULL;
        launch_job(box, job);
    } else if (frame->type == FRAME_INPUT && waiting) {
        if ((error = append_input(&job->streams, frame->data, frame->size)))
            fail_job(box, job, STEP_STREAM, error, 0);
        else
            exempt_input(&box->meter.hoard, job->streams.input);
    } else if (waiting) {
        fail_job(box, job, STEP_PROTOCOL, -EPROTO, 0);
    } else if (frame->type == FRAME_SIGNAL && take32(&fields) == SIGTERM) {
        terminate_job(box, job);
    } else if (frame->type == FRAME_PROCEED) {
        proceed_with_launch(box, job);
    } else if (frame->type == FRAME_UNTIE && job == box->main) {
        job->tied = false;
    } else if (frame->type == FRAME_RECORD && job == box->main) {
        keep_record(box);
        if (job->state != JOB_REPORTED) {
            begin_frame(&job->channel.outgoing, FRAME_RECORD);
            end_frame(&job->channel.outgoing);
        }
    } else if (frame->type == FRAME_RESIZE) {
        uint32_t columns = take32(&fields);
        resize_terminal(&job->streams.terminal, columns, take32(&fields));
    } else {
        /* SIGKILL, or a request that cannot be honoured, which must not be passed over. */
        kill_job(box, job, LIMIT_NONE);
        /* Where the caller can signal the command itself, that may have come first. */
        job->killed |= job->limit == LIMIT_NONE && (job->status & SIGNAL_MASK) == SIGKILL;
        cut_short(job);
        for (struct job *other = job == box->main ? job->next : NULL; other; other = other->next)
            if (other->state == JOB_DRAINING)
                cut_short(other);
    }
    free_frame(frame);
}

static void lose_caller(struct sandbox *box, struct job *job)
{
    close_endpoint(&job->channel.socket);
    close_endpoint(&job->caller);
    if (job->state == JOB_WAITING) {
        fail_job(box, job, STEP_PROTOCOL, -EPIPE, 0);
    } else if (job->tied && job->state != JOB_REPORTED) {
        job->abandoned = true;
        kill_job(box, job, LIMIT_NONE);
    } else {
        if (job == box->main)
            keep_record(box);
        dismiss_keeper(&job->streams.given[GIVEN_KEEPER], false);
        proceed_with_launch(box, job);
    }
}

/* What the caller sent before it left still counts, such as untying. But a dead caller's command does not start. */
void listen_to_caller(struct sandbox *box, struct job *job)
{
    bool dead = job->caller.ready;
    int error = -EAGAIN;
    if (dead ? job->state != JOB_WAITING : job->channel.socket.ready & ~POLLOUT) {
        struct frame_buffer frame;
        while ((error = receive_frame(&job->channel, &frame)) == 0)
            obey(box, job, &frame);
    }
    if (dead || error != -EAGAIN)
        lose_caller(box, job);
}

static void pass_deadline(struct sandbox *box, struct job *job)
{
    if (job->limit == LIMIT_NONE && !job->killed && !job->cut_short)
        job->limit = LIMIT_TIMEOUT;
    job->deadline = now() + (job->cut_short ? LAST_OUTPUT_NANOS : box->plan.limits.grace);
    if (job->state == JOB_DRAINING) {
        close_streams(&job->streams); /* a reader that is stuck must not hold the outcome past the timeout */
    } else if (job->timed_out) {
        kill_job(box, job, LIMIT_TIMEOUT);
    } else {
        job->timed_out = true;
        terminate_job(box, job);
    }
}

void put_outcome(struct writer *out, const struct job *job)
{
    put32(out, job->status);
    put32(out, job->killed);
    put32(out, job->limit);
    put32(out, job->streams.relays[1].lost || job->streams.relays[2].lost);
    put64(out, job->ended - job->started);
    put64(out, job->usage.cpu_time);
    put32(out, job->usage.cpu_source);
    put64(out, job->usage.peak_memory);
    put32(out, job->usage.memory_source);
    put32(out, job->streams.relays[1].dropped > 0);
    put32(out, job->streams.relays[2].dropped > 0);
    put32(out, !streams_are_drained(&job->streams));
    put32(out, job->met_process_limit);
    put64(out, job->streams.relays[1].dropped);
    put64(out, job->streams.relays[2].dropped);
}

static void report_outcome(struct sandbox *box, struct job *job)
{
    return_streams(&job->streams);
    struct writer *out = &job->channel.outgoing;
    begin_frame(out, FRAME_ENDED);
    put_outcome(out, job);
    end_frame(out);
    if (job == box->main) {
        record_fate(box, true);
        flush_channel(&job->channel); /* the caller does not wait its turn behind the waiters */
        dismiss_waiters(box);
    }
    job->state = JOB_REPORTED;
    job->deadline = NEVER;
}

/* A FIFO that gets its reader late is opened with the caller's rights, as any other stream was. */
static bool pump_job(const struct sandbox *box, struct job *job)
{
    bool opens = lacks_reader(&job->streams.relays[1]) || lacks_reader(&job->streams.relays[2]);
    if (opens)
        act_as_caller(box);
    bool overflowed = pump_streams(&job->streams);
    if (opens)
        act_as_command(box);
    return overflowed;
}

void advance_job(struct sandbox *box, struct job *job)
{
    listen_to_caller(box, job);
    if (job->state == JOB_WAITING && box->ended)
        fail_job(box, job, STEP_ENTER, -ESRCH, 0);
    if (job->executed.ready)
        continue_launch(box, job);
    flush_channel(&job->channel);
    continue_sweep(box, job);
    if (job->state != JOB_LAUNCHING && pump_job(box, job)) {
        kill_job(box, job, LIMIT_MAX_OUTPUT);
        if (job->limit == LIMIT_NONE && !job->killed)
            job->limit = LIMIT_MAX_OUTPUT;
        /* It had exited by the time that its output was counted. */
        if (job->state == JOB_DRAINING && job->budget && !job->budget->doomed && !box->ended)
            begin_sweep(box, job);
    }
    if (job->deadline != NEVER && now() >= job->deadline && !job->sweep_end && !is_ready_to_report(job))
        pass_deadline(box, job);
    if (job->state == JOB_DRAINING && job->abandoned)
        close_streams(&job->streams);
    if (is_ready_to_report(job))
        report_outcome(box, job);
    flush_channel(&job->channel);
}

bool is_finished(const struct sandbox *box, const struct job *job)
{
    return job->state == JOB_REPORTED && channel_is_flushed(&job->channel) &&
           (box->ended ? streams_are_drained(&job->streams) : streams_are_closed(&job->streams));
}
