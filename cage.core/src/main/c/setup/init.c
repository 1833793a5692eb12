#include "setup/init.h"

#include "meter/memory.h"
#include "rootfs/root.h"
#include "setup/confine.h"
#include "setup/network.h"

void await_stage(int gate)
{
    char released;
    if (sys(read, gate, &released, 1) != 1)
        exit_now(1);
}

void report_anchor(const struct sandbox *box, int init, int last)
{
    char room[32];
    struct writer report = { .data = room, .room = sizeof room };
    long start_time = must(start_time_of(box->host_proc, init), STEP_HOST_PROC);
    begin_frame(&report, FRAME_ANCHOR);
    put32(&report, init);
    put64(&report, start_time);
    put32(&report, last);
    put64(&report, last == init ? start_time : must(start_time_of(box->host_proc, last), STEP_HOST_PROC));
    end_frame(&report);
    must(sys(sendto, CHANNEL_FD, room, report.size, MSG_NOSIGNAL), STEP_PROTOCOL);
}

static void confine(struct sandbox *box)
{
    box->ruleset = create_ruleset(box);
    if (box->isolation->init_in_domain) {
        must(enforce_ruleset(box->ruleset), STEP_LANDLOCK);
        release(&box->ruleset);
    }
    bool scoped = box->features & FEATURE_SCOPES;
    struct bytes filter = scoped ? box->plan.filter_with_scopes : box->plan.filter_without_scopes;
    box->deputy.listener = NO_ENDPOINT;
    must(load_filter_with_deputy(&box->deputy, filter), STEP_SECCOMP);
}

_Noreturn void run_init(struct sandbox *box, int gate, int stage)
{
    /* These need no ids, so they are done while the stage maps them. */
    long ipc = stage_makes_network(box) ? 0 : CLONE_NEWIPC;
    int error = sys(unshare, CLONE_NEWNS | CLONE_NEWUTS | CLONE_NEWCGROUP | ipc);
    int network = planned(box, PLAN_OWN_NETWORK) && !stage_makes_network(box) ? create_network(box) : 0;
    await_stage(gate);
    must(error, STEP_NAMESPACES);
    must(network, STEP_NETWORK);
    must(sys(sethostname, box->plan.hostname, strlen(box->plan.hostname)), STEP_HOSTNAME);
    /* The host's NIS domain came with the namespace. A container that denies the call has a namespace of its own. */
    sys(setdomainname, NO_DOMAIN, strlen(NO_DOMAIN));
    if (planned(box, PLAN_OWN_NETWORK) && !stage_makes_network(box))
        allow_ping(box);
    lock_privileges(box);
    open_meter(box);
    build_root(box);
    if (stage_makes_network(box))
        join_network(gate, stage);
    release(&gate);
    release(&stage);
    if (samples_memory(box))
        open_socket_meter(box);
    /* A change of ids cleared this, and a caller without CAP_SYS_PTRACE needs it to reach the door. */
    must(sys(prctl, PR_SET_DUMPABLE, 1), STEP_PRIVILEGES);
    confine(box);
    announce_windows(box);
    supervise(box);
}
