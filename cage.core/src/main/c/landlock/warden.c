/*
 * When an init is killed, the kernel kills the processes that it traces, but nobody waits for them or removes their
 * files. So the init has a parent, the warden, which does both. The two share one table of descriptors: the name, the
 * channel and the locks last until the warden has finished, and whoever waits for those finds nothing left.
 */
#include "io/channel.h"
#include "landlock/folder.h"
#include "landlock/ids.h"
#include "landlock/view.h"
#include "meter/memory.h"
#include "setup/confine.h"
#include "setup/init.h"
#include "supervise/job.h"

struct rehearsal {
    int tracing, listening;
};

static void play_command(void *argument)
{
    struct rehearsal *rehearsal = argument;
    const struct sock_filter allow = { BPF_RETURN, 0, 0, SECCOMP_RET_ALLOW };
    rehearsal->tracing = sys(ptrace, PTRACE_TRACEME);
    rehearsal->listening = load_filter((struct bytes){ (const char *)&allow, sizeof allow }, LISTENER_FLAGS);
    exit_now(0);
}

/* A sandbox that says it is ready must not find out later that its host allows no tracer or listener. */
static void rehearse(void)
{
    struct rehearsal rehearsal = { -EPERM, -EPERM };
    must(run_errand(0, play_command, &rehearsal), STEP_FORK);
    must(rehearsal.tracing, STEP_TRACE);
    must(rehearsal.listening, STEP_SECCOMP);
}

static _Noreturn void run_supervisor(struct sandbox *box, int gate, int warden)
{
    struct supervisor *supervisor = &box->supervisor;
    sys(prctl, PR_SET_NAME, "cage-init");
    supervisor->warden = warden;
    supervisor->callers_session = sys(getsid, 0);
    supervisor->callers_group = sys(getpgid, 0);
    report_anchor(box, sys(getpid, 0), warden);
    must(signal_at_death_of(warden, WARDENS_DEATH), STEP_PRIVILEGES);
    must(sys(prctl, PR_SET_CHILD_SUBREAPER, 1), STEP_PRIVILEGES);
    begin_view(box);
    shed_privileges(box);
    if (planned(box, PLAN_ANNOUNCE_READY))
        rehearse();
    create_private_folder(box);
    act_as_command(box);
    open_meter(box);
    open_hatch(box, phrase("/proc/self/fd/", box->layers, "/hatch").text);
    build_view(box);
    if (samples_memory(box))
        open_socket_meter(box);
    make_room_for_listeners(supervisor);
    box->deputy.listener = NO_ENDPOINT;
    await_stage(gate);
    release(&gate);
    supervise(box);
}

void heed_warden(struct sandbox *box)
{
    if (!box->isolation->supervised || sys(getppid, 0) == box->supervisor.warden)
        return;
    kill_job(box, box->main, LIMIT_NONE);
    act_as_caller(box);
    remove_cgroup(&box->cgroup);
    remove_private_folder(box);
    exit_now(1);
}

_Noreturn void run_warden(struct sandbox *box, int gate)
{
    int warden = sys(getpid, 0);
    box->supervisor.callers_gid = sys(getegid, 0);
    sys(chdir, "/");
    sys(prctl, PR_SET_NAME, "cage-warden"); /* before the init can say that it is ready */
    int init = sys(prctl, PR_SET_CHILD_SUBREAPER, 1);
    if (init == 0 && (init = sys(clone, CLONE_FILES | SIGCHLD)) == 0)
        run_supervisor(box, gate, warden);
    if (init < 0)
        report_anchor(box, warden, warden);
    must(init, STEP_FORK);

    /* What is sent to the caller's process group may end the init, and must spare the warden. */
    sys(setsid, 0);
    while (sys(wait4, -1, NULL, WALL, NULL) > 0)
        continue;
    remove_private_folder(box);
    exit_now(0);
}
