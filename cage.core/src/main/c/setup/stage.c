/*
 * cage-init. Java decides and this program applies: it parses no policy and formats no message.
 *
 *   backend ── executes ──> stage     reads the plan, does what needs the caller's own rights, forks the init in new
 *                             │       namespaces, maps its ids, makes its network, and exits                (stage.c)
 *                             └─> init     PID 1: builds the root, confines itself, then supervises  (init.c, loop.c)
 *                                   └─> command     PID 2; further commands come through the door  (job.c, command.c)
 *
 * The stage starts with the command's streams, a socket to the caller (the channel), a pidfd of the caller's JVM, and
 * nothing else. Every failure goes to the channel as a step and an errno; stderr belongs to the command.
 *
 *   If this dies     then
 *   the caller       the init ends a sandbox that is tied or not yet started, and otherwise carries on
 *   the stage        an init that it had not released exits
 *   the init         the kernel kills the rest of the PID namespace and frees the name
 *   the command      the init kills the rest, frees the name, reports and exits
 *
 * A stage stays while the command has the caller's terminal (keeper.h) or the host has placeholders (placeholders.h).
 * One that gets no plan only carries a further command's descriptors (courier.h).
 * With a program as its arguments it is no stage at all (apart.h).
 *
 * Without a PID namespace the same two processes run, but the "init" is then only the command's parent. Without
 * any namespace, a warden stands between the stage and the init (landlock/supervisor.h).
 *
 *   plan.h       what Java sent
 *   isolation.h  what follows from the way the sandbox is isolated
 *   sandbox.h    the state that all the parts share
 *   sys/         system calls, the protocol, and what a C library would bring; the backends compile it too
 *   setup/       the stage, ids, the network and confinement
 *   rootfs/      the root and its mounts
 *   landlock/    what stands in for namespaces, where there are none
 *   io/          the channel, streams, relays, terminals and the gateway's hatch
 *   meter/       what the sandbox uses, and its limits
 *   rename/      help for renaming a folder in a copy-on-write one
 *   fakeroot/    what a command with uid 0 expects of a root
 *   observe/     the calls that fail, for `cage doctor`
 *   supervise/   the loop, commands, their ends, and who is told of those
 */
#include "io/channel.h"
#include "io/courier.h"
#include "io/keeper.h"
#include "io/streams.h"
#include "landlock/folder.h"
#include "rootfs/placeholders.h"
#include "rootfs/sources.h"
#include "setup/affinity.h"
#include "setup/apart.h"
#include "setup/idmap.h"
#include "setup/init.h"
#include "setup/network.h"

/* Frees 0, 1 and 2 of the caller's streams and fills them, so that nothing opened later lands on them. */
static void take_streams(struct sandbox *box)
{
    for (int i = 0; i < 3; i++) {
        long moved = sys(fcntl, i, F_DUPFD_CLOEXEC, DOOR_FD + 1);
        box->given[i] = moved == -EBADF ? -1 : must(moved, STEP_RESOURCES);
    }
    int filler = must(open_at(AT_FDCWD, "/dev/null", O_PATH), STEP_RESOURCES);
    const int reserved[] = { 0, 1, 2, DOOR_FD };
    for (size_t i = 0; i < COUNT(reserved); i++)
        if (filler != reserved[i])
            must(sys(dup3, filler, reserved[i], O_CLOEXEC), STEP_RESOURCES);
    if (filler > DOOR_FD)
        release(&filler);
}

static void receive_plan(struct sandbox *box)
{
    struct channel channel = { .socket = { CHANNEL_FD, 0 } };
    struct frame_buffer frame;
    int error;
    while ((error = receive_frame(&channel, &frame)) == -EAGAIN) {
        struct pollfd fds[] = { { CHANNEL_FD, POLLIN, 0 }, { CALLER_FD, POLLIN, 0 } };
        must(sys(ppoll, fds, COUNT(fds), NULL, NULL, 0), STEP_RESOURCES);
        if (fds[1].revents)
            exit_now(1);
    }
    must(error, STEP_PROTOCOL);
    if (frame.type == FRAME_ENTER)
        run_courier(box, frame_reader(&frame));
    must(frame.type == FRAME_PLAN && decode_plan(frame_reader(&frame), &box->plan) ? 0 : -EPROTO, STEP_PROTOCOL);
    box->isolation = choose_isolation(&box->plan);
}

/* A /proc of another PID namespace would give the pids here to other processes. */
static int open_host_proc(void)
{
    int proc = must(open_at(AT_FDCWD, "/proc", O_RDONLY | O_DIRECTORY), STEP_HOST_PROC);
    char self[16] = { 0 };
    must(sys(readlinkat, proc, "self", self, sizeof self - 1), STEP_HOST_PROC);
    must((long)parse_number(self) == sys(getpid, 0) ? 0 : -ESRCH, STEP_HOST_PROC);
    return proc;
}

int main(int count, char **arguments)
{
    if (count > 2)
        run_apart(arguments + 1, arguments + count + 1);
    struct sandbox sandbox = { .layers = -1, .root_use = -1, .placeholders = -1, .sentry = NO_SENTRY }, *box = &sandbox;

    sys(prctl, PR_SET_NAME, "cage-init");
    default_all_signals();
    take_streams(box);
    box->host_proc = open_host_proc();
    receive_plan(box);
    pin_stage(box);
    bool supervised = box->isolation->supervised;
    box->given[GIVEN_STAND_IN] =
        supervised ? -1 : stand_in_for_large_file(box->host_proc, box->given[0], box->plan.uid_map);
    struct keeper keeper = appoint_keeper(box);
    create_name_sockets(&box->names);
    create_hatch(box);
    create_cgroup(&box->cgroup, &box->plan);
    hold_sources(box);
    if (!supervised)
        copy_callers_sources(box);
    open_history(box); /* after the sources, none of which is to name its descriptor */
    if (planned(box, PLAN_SWEEP))
        sweep_private_folders(box);
    /* When the host or a container runs out of memory, the kernel is to take a sandbox before its caller. */
    must(write_text(box->host_proc, "self/oom_score_adj", "1000"), STEP_HOST_PROC);

    int gate[2], init_pidfd = -1, placeholders = plan_placeholders(box);
    must(sys(socketpair, AF_UNIX, SOCK_STREAM | O_CLOEXEC, 0, gate), STEP_RESOURCES);
    int stage = supervised ? -1 : must(sys(pidfd_open, sys(getpid, 0), 0), STEP_RESOURCES);
    long flags = SIGCHLD | CLONE_PIDFD | box->isolation->clone_flags;
    /* Any argument asks that the init be the child of whoever started the stage: see spawn.h. */
    flags |= count > 1 ? CLONE_PARENT : 0;
    int init = must(sys(clone, flags, NULL, &init_pidfd), supervised ? STEP_FORK : STEP_USER_NAMESPACE);
    if (init == 0) {
        release(&gate[1]);
        release(&placeholders);
        forget_keeper(&keeper);
        if (supervised)
            run_warden(box, gate[0]);
        run_init(box, gate[0], stage);
    }

    if (!supervised) {
        report_anchor(box, init, init);
        must(map_ids(box->host_proc, init, box->plan.uid_map, box->plan.gid_map, planned(box, PLAN_ROOT_CALLER)),
             STEP_ID_MAP);
    }
    keep_placeholders(box, placeholders, init_pidfd);
    if (stage_makes_network(box))
        must(sys(setns, init_pidfd, CLONE_NEWUSER), STEP_NETWORK);

    /* The init must be the only holder of the name and the streams before it is released. */
    must(sys(dup3, gate[1], 0, 0), STEP_RESOURCES);
    must(close_all_but_keepers(&keeper, init_pidfd), STEP_RESOURCES);
    if (write_all(0, "", 1) == 0 && stage_makes_network(box))
        offer_network(box, 0, init);
    keep_terminal(&keeper);
    return 0;
}
