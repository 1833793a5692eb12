#include "supervise/group.h"

#include "landlock/ids.h"
#include "supervise/job.h"
#include "sys/timer.h"

#define GUARD_DELAY (20 * MILLISECOND)

void settle_group(struct sandbox *box, const struct job *main)
{
    struct group *group = &box->group;
    /* A signal to the group must not reach a command twice that is a member itself. */
    group->stands_in =
        main->state == JOB_LAUNCHING && follows_callers_group(box, main) && !main->streams.has_callers_terminal;
    if (!group->stands_in)
        sys(setsid, 0);
}

/* A command that has used up RLIMIT_SIGPENDING can look the same, and gains a signal that it could have sent itself. */
static bool is_from_outside(const struct sandbox *box, const struct signalfd_info *signal)
{
    if (signal->code != SI_USER)
        return signal->code == SI_KERNEL;
    return box->isolation->own_pids ? signal->pid == 0 : signal->pid != sys(getpid, 0);
}

/* The kernel lets the terminal's signals stop a group only if a shell could continue it, which a session's first group
   lacks. */
static bool has_job_control(const struct sandbox *box)
{
    char stat[512];
    read_text(box->host_proc, "self/stat", stat, sizeof stat);
    return stat_field(stat, STAT_GROUP) != stat_field(stat, STAT_SESSION);
}

void pass_on_signal(struct sandbox *box, const struct signalfd_info *signal)
{
    struct job *main = box->main;
    int number = signal->number;
    if (number == SIGCHLD || number == SIGALRM || !is_from_outside(box, signal))
        return;
    if (number == SIGTERM) {
        terminate_job(box, main);
    } else if (box->group.stands_in && is_alive(main)) {
        /* Before its setsid the child has no group of its own, and got the signal as a member of the caller's. */
        signal_command(box, -main->pid, number);
        /* The command's own group is a session's first, so these alone would not stop it. */
        if ((number == SIGTSTP || number == SIGTTIN || number == SIGTTOU) && has_job_control(box))
            signal_command(box, -main->pid, SIGSTOP);
    }
}

void guard_deadline(struct group *group, uint64_t deadline)
{
    /* A deadline that has passed is followed by another at once. */
    if (!group->stands_in || deadline == group->guarded || deadline == 0)
        return;
    group->guarded = deadline;
    set_timer(group->guard, deadline == NEVER ? NEVER : deadline + GUARD_DELAY, GUARD_DELAY);
}
