#include "io/keeper.h"

#include "io/streams.h"

static int foreground_of(int terminal)
{
    int group = 0;
    sys(ioctl, terminal, TIOCGPGRP, &group);
    return group;
}

static bool may_get_terminal(const struct sandbox *box)
{
    bool found = false;
    struct statx status;
    for (int i = 0; i < 3 && !found; i++)
        found = status_at(box->given[i], "", 0, &status) == 0 && is_controlling_terminal(box->given[i], &status);
    return found && planned(box, PLAN_MAY_SHARE_GROUP) && !planned(box, PLAN_NEW_SESSION);
}

struct keeper appoint_keeper(struct sandbox *box)
{
    struct keeper keeper = { .socket = -1, .terminal = -1, .init = -1 };
    box->given[GIVEN_KEEPER] = -1;
    int terminal = may_get_terminal(box) ? open_at(AT_FDCWD, "/dev/tty", O_RDWR | O_NONBLOCK) : -1;
    if (terminal < 0)
        return keeper;
    int ends[2];
    must(sys(socketpair, AF_UNIX, SOCK_STREAM | O_CLOEXEC, 0, ends), STEP_RESOURCES);
    box->given[GIVEN_KEEPER] = ends[0];
    keeper.socket = ends[1];
    keeper.terminal = terminal;
    /* In the background, the modes are those of whatever else is running. */
    keeper.had_foreground =
        foreground_of(terminal) == sys(getpgid, 0) && sys(ioctl, terminal, TCGETS, &keeper.modes) == 0;
    return keeper;
}

void forget_keeper(struct keeper *keeper)
{
    release(&keeper->socket);
    release(&keeper->terminal);
}

static int move(int *fd, int to)
{
    return *fd = sys(dup3, *fd, to, 0);
}

int close_all_but_keepers(struct keeper *keeper, int init_pidfd)
{
    if (keeper->socket < 0)
        return sys(close_range, 1, ~0u, 0);
    keeper->init = init_pidfd;
    if (move(&keeper->socket, 1) < 0 || move(&keeper->terminal, 2) < 0 || move(&keeper->init, CHANNEL_FD + 1) < 0)
        return -EBADF;
    return sys(close_range, CHANNEL_FD + 2, ~0u, 0);
}

void keep_terminal(const struct keeper *keeper)
{
    if (keeper->socket < 0)
        return;
    sys(chdir, "/");
    /* An init that dies closes its socket first. Its pidfd says when the rest of the sandbox has gone too. */
    char dismissed;
    if (sys(read, keeper->socket, &dismissed, 1) != 1)
        sys(ppoll, (&(struct pollfd){ keeper->init, POLLIN, 0 }), 1, NULL, NULL, 0);

    /* A group that is alive has the foreground by right, such as the shell's while the caller is in the background. */
    int holder = foreground_of(keeper->terminal), own = sys(getpgid, 0);
    if (holder <= 1 || sys(kill, -holder, 0) != -ESRCH)
        return;
    /* SIGTTOU is blocked, so both work from the background. A shell that is killed leaves its line editor's modes. */
    if (sys(ioctl, keeper->terminal, TIOCSPGRP, &own) == 0 && keeper->had_foreground)
        sys(ioctl, keeper->terminal, TCSETS, &keeper->modes);
}

void dismiss_keeper(int *socket, bool wait)
{
    /* The wait has a limit, since a keeper can be stopped. */
    if (*socket >= 0 && sys(sendto, *socket, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL) == 1 && wait)
        sys(ppoll, (&(struct pollfd){ *socket, POLLIN, 0 }), 1, (&(struct timespec){ 1, 0 }), NULL, 0);
    release(socket);
}
