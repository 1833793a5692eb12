#include "landlock/census.h"

#include "landlock/ids.h"
#include "supervise/members.h"

enum {
    FEW_ZOMBIES = 32,
    PF_FORKNOEXEC = 0x40
};

bool is_traced(int thread)
{
    struct child_info unused;
    return thread > 0 && sys(waitid, P_PID, thread, &unused, WEXITED | WNOHANG | WNOWAIT | WALL, NULL) == 0;
}

static bool is_zombie(const struct sandbox *box, int pid)
{
    char stat[STAT_SIZE];
    return sys(kill, pid, 0) == 0 && read_text(box->host_proc, phrase("", pid, "/stat").text, stat, sizeof stat) > 0 &&
           stat_state(stat) == 'Z';
}

bool is_own_zombie(const struct sandbox *box, int pid)
{
    return find_row(&box->supervisor.zombies, pid) && is_zombie(box, pid);
}

int process_of_member(struct sandbox *box, int thread)
{
    struct row *member = find_row(&box->supervisor.threads, thread);
    if (member && !member->value)
        member->value = process_of(&box->meter.tracer, thread);
    return member ? (int)member->value : process_of(&box->meter.tracer, thread);
}

bool has_member_in(const struct sandbox *box, int group)
{
    const struct table *processes = &box->meter.tracer.processes;
    for (size_t i = 0; i < processes->count; i++)
        if (sys(getpgid, processes->rows[i].key) == group)
            return true;
    return false;
}

/* Nothing tells the init when a parent collects its child. */
static void prune_zombies(struct sandbox *box)
{
    struct table *zombies = &box->supervisor.zombies;
    for (size_t i = zombies->count; i-- > 0;)
        if (!is_zombie(box, zombies->rows[i].key))
            remove_row(zombies, &zombies->rows[i]);
    box->supervisor.zombies_kept = zombies->count;
}

/* A thread that is ending has let a join return, though the init has not yet collected it. */
static uint64_t head_count(const struct sandbox *box)
{
    const struct supervisor *supervisor = &box->supervisor;
    return supervisor->threads.count - box->meter.tracer.ending.count + supervisor->forking.count +
           supervisor->zombies.count;
}

bool admit_fork(struct sandbox *box, int thread, uint64_t clone_flags)
{
    const struct limits *limits = &box->plan.limits;
    if (limits->processes && has_cgroup(&box->cgroup))
        return true;
    uint64_t most = limits->processes ? limits->processes : limits->default_processes;
    if (head_count(box) >= most)
        prune_zombies(box);
    if (head_count(box) >= most) {
        box->meter.tracer.refused_forks++;
        return false;
    }
    row_of(&box->supervisor.forking, thread)->value = clone_flags;
    return true;
}

void settle_fork(struct supervisor *supervisor, int thread)
{
    remove_key(&supervisor->forking, thread);
}

void note_fork(struct sandbox *box, int thread, int child)
{
    const struct tracer *tracer = &box->meter.tracer;
    const struct row *fork = find_row(&box->supervisor.forking, thread);
    if (fork && fork->value & CLONE_VM && find_row(&tracer->processes, child))
        row_of(&box->supervisor.borrowers, child)->value = process_of(tracer, thread);
    settle_fork(&box->supervisor, thread);
}

/* It may have executed before the init heard of the fork. */
bool borrows_memory(const struct sandbox *box, int pid)
{
    char stat[STAT_SIZE];
    return find_row(&box->supervisor.borrowers, pid) &&
           read_text(box->host_proc, phrase("", pid, "/stat").text, stat, sizeof stat) > 0 &&
           stat_field(stat, STAT_FLAGS) & PF_FORKNOEXEC;
}

void leave_memory(struct supervisor *supervisor, int pid)
{
    struct table *borrowers = &supervisor->borrowers;
    for (size_t i = borrowers->count; i-- > 0;)
        if (borrowers->rows[i].key == (uint64_t)pid || borrowers->rows[i].value == (uint64_t)pid)
            remove_row(borrowers, &borrowers->rows[i]);
}

void count_in(struct supervisor *supervisor, int thread)
{
    remove_key(&supervisor->zombies, thread);
    row_of(&supervisor->threads, thread);
}

void count_out(struct sandbox *box, int thread, bool was_process)
{
    struct supervisor *supervisor = &box->supervisor;
    remove_key(&supervisor->threads, thread);
    settle_fork(supervisor, thread);
    if (was_process && !supervisor->killing)
        row_of(&supervisor->zombies, thread);
    if (supervisor->zombies.count > 2 * supervisor->zombies_kept + FEW_ZOMBIES)
        prune_zombies(box);
}

void kill_all_traced(struct sandbox *box)
{
    const struct table *processes = &box->meter.tracer.processes;
    box->supervisor.killing = true;
    for (size_t i = 0; i < processes->count; i++)
        signal_command(box, processes->rows[i].key, SIGKILL);
}
