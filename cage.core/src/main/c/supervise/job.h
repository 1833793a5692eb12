/* One command with its caller: the main one, or a further one that came through the door. */
#pragma once

#include "io/streams.h"

enum job_state {
    JOB_WAITING,   /* for the command to arrive */
    JOB_LAUNCHING, /* forked, and not yet executing */
    JOB_RUNNING,
    JOB_DRAINING, /* ended; its output is on its way */
    JOB_REPORTED, /* the outcome or the failure is queued or sent */
};

enum {
    WATCHES_PER_JOB = 9,
    SIGNAL_MASK = 0x7f /* of a status */
};

struct job {
    struct job *next;
    enum job_state state;
    struct channel channel;
    struct endpoint caller; /* a pidfd */
    bool tied;
    bool abandoned; /* its caller has gone, so nobody waits for its output */

    struct frame_buffer frame; /* what `command` points into */
    struct command command;
    struct streams streams;
    struct endpoint executed; /* closes at the exec */
    struct launch *launch;
    struct budget *budget; /* of a further command that has limits of its own */

    int pid; /* 0 for a main job without a command */
    uint32_t host_pid;
    uint64_t started, ended, deadline;
    bool timed_out; /* it has had its SIGTERM, and the deadline is the end of the grace period */
    bool cut_short; /* it or its sandbox was killed, and the deadline is for the last of its output */
    bool closing;   /* a further job, or a main one without a command, was told to terminate */

    uint64_t sweep_end; /* not 0 while the rest of its session is being killed */

    int status;
    bool killed;
    enum limit limit;
    struct usage usage;
    uint64_t refused_before; /* forks in the sandbox, when it started */
    bool met_process_limit;
};

/* Takes the descriptors. Returns NULL without memory. */
struct job *create_job(int channel, int caller, const int given[GIVEN_COUNT]);
void free_job(struct job *job);

static inline bool follows_callers_group(const struct sandbox *box, const struct job *job)
{
    return job == box->main && !planned(box, PLAN_NEW_SESSION) && !(job->command.flags & COMMAND_TERMINAL);
}

static inline bool is_alive(const struct job *job)
{
    return job->state == JOB_LAUNCHING || job->state == JOB_RUNNING;
}

static inline bool is_ready_to_report(const struct job *job)
{
    return job->state == JOB_DRAINING && !job->sweep_end && streams_allow_outcome(&job->streams);
}

void watch_job(struct watches *watches, struct job *job);

/* Obeys what the last wait found on its channel, and notes a caller that has left. */
void listen_to_caller(struct sandbox *box, struct job *job);

/* Writes the fields of FRAME_ENDED. */
void put_outcome(struct writer *out, const struct job *job);

/* Does all that the last wait made possible. */
void advance_job(struct sandbox *box, struct job *job);

/* Sends SIGTERM as terminate() means it. */
void terminate_job(struct sandbox *box, struct job *job);

/* Kills a further command's session, or for the main one everything. Without a limit, the outcome says "killed". */
void kill_job(struct sandbox *box, struct job *job, enum limit limit);

/* Collects the children that have exited, and ends the sandbox if the main command is among them. */
void collect_children(struct sandbox *box);

/* After a failed exec there may be a child that is still on its way out. */
void await_last_child(struct sandbox *box);

/* Whether the init has nothing more to do for it. */
bool is_finished(const struct sandbox *box, const struct job *job);
