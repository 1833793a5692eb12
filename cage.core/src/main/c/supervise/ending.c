/* How jobs and the sandbox end. */
#include "io/keeper.h"
#include "landlock/census.h"
#include "landlock/folder.h"
#include "landlock/ids.h"
#include "meter/budget.h"
#include "meter/limits.h"
#include "meter/memory.h"
#include "rootfs/sources.h"
#include "supervise/launch.h"
#include "supervise/session.h"

enum {
    COLLECTED_PER_TURN = 256
};

#define LONGEST_TURN (5 * MILLISECOND)

static void note_end(struct job *job, int status)
{
    job->state = JOB_DRAINING;
    job->status = status;
    job->ended = now();
    job->killed &= (status & SIGNAL_MASK) == SIGKILL; /* else it had ended by itself first */
    drain_streams(&job->streams);
    /* A caller that captures will read it all, however long it is paused. */
    if (streams_only_capture(&job->streams))
        job->deadline = NEVER;
}

static bool limits_file_size(const struct plan *plan)
{
    struct reader limits = plan->resource_limits.items;
    for (uint32_t i = 0; i < plan->resource_limits.count; i++, take64(&limits))
        if (take32(&limits) == RLIMIT_FSIZE)
            return true;
    return false;
}

static void note_exit(struct sandbox *box, int pid, int status, const struct rusage *usage)
{
    note_high_water(box, &box->meter.gauge, usage);
    struct job *job = box->main;
    while (job && !(is_alive(job) && job->pid == pid))
        job = job->next;
    if (job && job->state == JOB_LAUNCHING)
        finish_launch(box, job);
    if (!job || job->state != JOB_RUNNING)
        return; /* an orphan, or a command that could not be executed */
    if (job->budget && job->limit == LIMIT_NONE && !job->killed)
        job->limit = judge_budget(box, job->budget);
    bool forced = job->closing || job->killed || job->limit != LIMIT_NONE;
    note_end(job, status);
    job->usage = usage_of_command(usage);
    if (job->budget)
        add_budget_usage(box, job->budget, &job->usage);
    if (forced && job != box->main && !box->ended)
        begin_sweep(box, job);
    if (job->limit == LIMIT_NONE && (status & SIGNAL_MASK) == SIGXFSZ && limits_file_size(&box->plan))
        job->limit = LIMIT_FILE_SIZE;
    job->met_process_limit =
        refused_forks(box) > job->refused_before || (status != 0 && !forced && was_full_of_processes(box));
    /* What is past a limit ends the whole sandbox, whichever command was the first to end. */
    if (!box->ended && box->passed == LIMIT_NONE)
        box->passed = check_at_exit(box);
    if (job->limit == LIMIT_NONE && !job->killed)
        job->limit = box->passed;
}

/* Pending SIGCHLDs merge, so one may stand for many exits. Returns whether any child is left. */
static bool collect(struct sandbox *box, int options)
{
    /* At a supervised thread's stop the init may have to signal thousands, and at a fake root's wait for a disk. */
    uint64_t turns_end = box->isolation->supervised || planned(box, PLAN_FAKE_ROOT) ? now() + LONGEST_TURN : NEVER;
    for (int count = 0;
         !(options & WNOHANG) || (count < COLLECTED_PER_TURN && (turns_end == NEVER || now() < turns_end)); count++) {
        int status = 0;
        struct rusage usage;
        int pid = await_child(box, options, &status, &usage);
        if (pid <= 0)
            return pid == 0;
        if (!is_stop(status))
            note_exit(box, pid, status, &usage);
    }
    /* A stream of orphans must not keep the loop from the limits, so the rest waits for the next turn. */
    sys(kill, sys(getpid, 0), SIGCHLD);
    return true;
}

static void blame(struct job *job, enum limit limit)
{
    if (is_alive(job) && job->limit == LIMIT_NONE && !job->killed) {
        job->limit = limit;
        job->killed = limit == LIMIT_NONE;
    }
}

/* When this returns, no program is alive and the name is free. `status` is for a main job without a command. */
static void end_sandbox(struct sandbox *box, enum limit limit, int status)
{
    struct job *main = box->main;
    box->ended = true;
    if (collect(box, WNOHANG)) {
        for (struct job *job = main; job; job = job->next)
            if (job->pid)
                blame(job, limit);
        if (box->isolation->supervised)
            kill_all_traced(box);
        else if (box->isolation->holds_all)
            sys(kill, -1, SIGKILL);
        else
            sys(kill, main->pid, SIGKILL);
        collect(box, 0);
    }
    end_fake_root(box);
    release_cached_root(box);
    shut_windows(box);
    if (is_alive(main)) {
        blame(main, limit);
        note_end(main, status);
    }
    main->usage = usage_of_sandbox(box);
    if (main->limit == LIMIT_NONE && !main->killed)
        main->limit = check_at_end(box, &main->usage);
    if (main->limit == LIMIT_NONE && !main->killed && !covers_are_in_place(box))
        main->limit = LIMIT_REPLACED_PATH;
    main->met_process_limit |= refused_forks(box) > 0;
    record_fate(box, false);
    close_names(box);
    dismiss_keeper(&box->placeholders, true);
    act_as_caller(box);
    remove_cgroup(&box->cgroup);
    if (box->isolation->supervised)
        remove_private_folder(box);
    act_as_command(box);
}

static bool has_live_command(const struct sandbox *box)
{
    for (const struct job *job = box->main; job; job = job->next)
        if (job->pid && is_alive(job))
            return true;
    return false;
}

void collect_children(struct sandbox *box)
{
    const struct job *main = box->main;
    collect(box, WNOHANG);
    if (box->ended)
        return;
    if (main->state == JOB_DRAINING || (main->closing && !has_live_command(box)))
        end_sandbox(box, main->limit, SIGTERM);
    else if (box->passed != LIMIT_NONE)
        end_sandbox(box, box->passed, SIGKILL);
}

void await_last_child(struct sandbox *box)
{
    collect(box, 0);
}

void terminate_job(struct sandbox *box, struct job *job)
{
    if (!is_alive(job))
        return;
    if (job != box->main) {
        job->closing = true;
        signal_session(box, job, SIGTERM);
    } else if (job->pid) {
        signal_command(box, job->pid, SIGTERM);
    } else {
        /* With no main command, the sandbox asks its commands to end, and ends with the last. */
        job->closing = true;
        for (struct job *other = job->next; other; other = other->next) {
            if (job->limit != LIMIT_NONE)
                blame(other, job->limit);
            terminate_job(box, other);
        }
        collect_children(box);
    }
}

void kill_job(struct sandbox *box, struct job *job, enum limit limit)
{
    if (!is_alive(job))
        return;
    if (job == box->main) {
        end_sandbox(box, limit, SIGKILL);
    } else {
        blame(job, limit);
        signal_session(box, job, SIGKILL);
    }
}
