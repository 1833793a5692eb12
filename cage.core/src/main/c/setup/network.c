#include "setup/network.h"

bool stage_makes_network(const struct sandbox *box)
{
    /* One that keeps placeholders needs the caller's rights to the end. */
    if (box->placeholders >= 0)
        return false;
    /* In the user namespace, a stage with the command's uid would count against RLIMIT_NPROC until it is collected. */
    return planned(box, PLAN_OWN_NETWORK) && (planned(box, PLAN_ROOT_CALLER) || !box->plan.limits.processes);
}

void allow_ping(const struct sandbox *box)
{
    struct phrase first = phrase("", box->plan.gid, " "), range = phrase(first.text, box->plan.gid, "");
    /* A container may have mounted this read-only. Then ping fails, and says why. */
    write_text(AT_FDCWD, "/proc/sys/net/ipv4/ping_group_range", range.text);
}

static int set_second_address(int socket, long what, uint32_t value)
{
    struct ifreq request = { .name = "lo:gateway" };
    struct sockaddr_in address = { AF_INET, 0, __builtin_bswap32(value), { 0 } };
    memcpy((char *)&request + offsetof(struct ifreq, flags), &address, sizeof address);
    return sys(ioctl, socket, what, &request);
}

/* On loopback, every address under the mask is local. */
static int add_range(int socket, const struct plan *plan)
{
    int error = set_second_address(socket, SIOCSIFADDR, plan->name_server);
    return error ? error : set_second_address(socket, SIOCSIFNETMASK, plan->range_mask);
}

int create_network(const struct sandbox *box)
{
    int error = sys(unshare, CLONE_NEWNET);
    int socket = error ? error : sys(socket, AF_INET, SOCK_DGRAM | O_CLOEXEC, 0);
    struct ifreq loopback = { .name = "lo", .flags = IFF_UP };
    error = socket < 0 ? socket : sys(ioctl, socket, SIOCSIFFLAGS, &loopback);
    if (!error && has_gateway(box))
        error = add_range(socket, &box->plan);
    release(&socket);
    return error;
}

/* The scheduler may have queued the init behind the stage that woke it. Nothing inherits the stage's affinity. */
static void leave_processor_of(int init)
{
    char stat[512];
    uint32_t here = 0;
    uint64_t allowed[16] = { 0 };
    if (read_text(AT_FDCWD, phrase("/proc/", init, "/stat").text, stat, sizeof stat) <= 0 || sys(getcpu, &here) < 0 ||
        stat_field(stat, STAT_PROCESSOR) != here || sys(sched_getaffinity, 0, sizeof allowed, allowed) < 0)
        return;
    allowed[here / 64] &= ~(1ull << here % 64);
    sys(sched_setaffinity, 0, sizeof allowed, allowed); /* refused if that was the only one */
}

void offer_network(const struct sandbox *box, int gate, int init)
{
    leave_processor_of(init);
    int result = sys(unshare, CLONE_NEWIPC);
    if (!result && !(result = create_network(box)))
        allow_ping(box);
    if (write_all(gate, &result, sizeof result) == 0)
        sys(read, gate, &result, 1); /* ends when the init closes its side, or dies */
}

void join_network(int gate, int stage)
{
    int result;
    must(sys(read, gate, &result, sizeof result) == sizeof result ? result : -ESRCH, STEP_NETWORK);
    must(sys(setns, stage, CLONE_NEWNET | CLONE_NEWIPC), STEP_NETWORK);
}
