#include "landlock/ids.h"

#include "setup/confine.h"

void shed_privileges(struct sandbox *box)
{
    must(sys(prctl, PR_SET_NO_NEW_PRIVS, 1), STEP_PRIVILEGES);
    must(sys(prctl, PR_CAP_AMBIENT, PR_CAP_AMBIENT_CLEAR_ALL), STEP_PRIVILEGES);
    if (planned(box, PLAN_ROOT_CALLER)) {
        must(sys(setgroups, 0, NULL), STEP_PRIVILEGES);
        return;
    }
    /* With no_new_privs an exec gains nothing beyond these, even for uid 0. */
    struct capability_data none[2] = { 0 };
    must(sys(capset, (&(struct capability_header){ CAPABILITY_VERSION, 0 }), none), STEP_PRIVILEGES);
}

static bool changes_ids(const struct sandbox *box)
{
    return box->isolation->supervised && planned(box, PLAN_ROOT_CALLER);
}

/* A change of ids clears both. */
static void restore_flags(const struct sandbox *box)
{
    must(sys(prctl, PR_SET_DUMPABLE, 1), STEP_PRIVILEGES);
    if (signal_at_death_of(box->supervisor.warden, WARDENS_DEATH) < 0)
        sys(kill, sys(getpid, 0), WARDENS_DEATH);
}

void act_as_caller(const struct sandbox *box)
{
    if (!changes_ids(box))
        return;
    uint32_t gid = box->supervisor.callers_gid;
    must(sys(setresuid, 0, 0, 0), STEP_PRIVILEGES);
    must(use_capabilities(true), STEP_PRIVILEGES);
    must(sys(setresgid, gid, gid, gid), STEP_PRIVILEGES);
    restore_flags(box);
}

void act_as_command(const struct sandbox *box)
{
    if (!changes_ids(box))
        return;
    const struct plan *plan = &box->plan;
    must(sys(setresgid, plan->gid, plan->gid, plan->gid), STEP_PRIVILEGES);
    must(sys(setresuid, plan->uid, plan->uid, 0), STEP_PRIVILEGES);
    must(use_capabilities(false), STEP_PRIVILEGES);
    restore_flags(box);
}

int signal_command(const struct sandbox *box, int pid, int number)
{
    int error = sys(kill, pid, number);
    if (error != -EPERM || !changes_ids(box))
        return error;
    act_as_caller(box);
    error = sys(kill, pid, number);
    act_as_command(box);
    return error == -EPERM ? sys(kill, pid, number) : error; /* it has changed its ids meanwhile */
}
