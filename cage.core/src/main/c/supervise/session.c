#include "supervise/session.h"

#include "landlock/census.h"
#include "landlock/ids.h"
#include "meter/budget.h"
#include "supervise/members.h"

/* A process that waits for a disk or a server may take any time to die. */
#define LONGEST_SWEEP SECOND
/* That is enough for 100,000 files. A command can stop a mover, so this too has an end. */
#define LONGEST_MOVE (10 * SECOND)

bool signal_session(const struct sandbox *box, const struct job *job, int number)
{
    /* No fork escapes a signal to a group. Before its setsid, the child is in no group of its own. */
    bool is_own_group =
        !box->isolation->supervised || has_member_in(box, job->pid); /* else the number may be anyone's */
    if ((!is_own_group || signal_command(box, -job->pid, number) < 0) && is_alive(job))
        signal_command(box, job->pid, number);
    bool found = false;
    struct members members;
    for (open_marked(&members, box, job->budget ? job->budget->mark : 0); next_member(&members);) {
        char stat[STAT_SIZE];
        uint64_t leader = members.mixed ? job->host_pid : (uint64_t)job->pid;
        if (!leader || !read_live_stat(&members, stat) || (!job->budget && stat_field(stat, STAT_SESSION) != leader))
            continue;
        found = true;
        if (stat_field(stat, STAT_GROUP) != leader)
            signal_member(&members, number);
    }
    return found;
}

void begin_sweep(struct sandbox *box, struct job *job)
{
    job->sweep_end = now() + LONGEST_SWEEP;
    if (job->budget)
        doom_budget(job->budget);
    continue_sweep(box, job);
}

void continue_sweep(struct sandbox *box, struct job *job)
{
    if (!job->sweep_end || (signal_session(box, job, SIGKILL) && now() < job->sweep_end))
        return;
    /* The next command, a checkpoint or a rollback must not meet a folder that is half moved. */
    if (has_stray_mover(&box->renames) && now() < job->sweep_end + LONGEST_MOVE)
        return;
    job->sweep_end = 0;
    if (job->budget)
        add_budget_usage(box, job->budget, &job->usage);
    drain_streams(&job->streams);
    end_output(&job->streams);
}
