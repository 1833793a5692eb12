/* Reaches for what a command shares with its caller: the process group, the terminal and stdin. See bystander.c. */
#include "attempt.h"
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>

static long signal_group(long pid)
{
    sigset_t pending;
    sigemptyset(&pending);
    sigaddset(&pending, SIGURG);
    sigprocmask(SIG_BLOCK, &pending, NULL);
    if (syscall(SYS_kill, pid, SIGURG) < 0)
        return -1;
    sigpending(&pending);
    return effect(sigismember(&pending, SIGURG));
}

/* SIGURG is ignored by default, so it ends no process of the group on the way. */
static long ask_for_signals(int by_ioctl)
{
    fcntl(STDIN_FILENO, F_SETSIG, SIGURG);
    return by_ioctl ? ioctl(STDIN_FILENO, FIOASYNC, &(int){ 1 }) : fcntl(STDIN_FILENO, F_SETFL, O_ASYNC);
}

static long read_terminal(void)
{
    char text[64];
    int fd = open("/dev/tty", O_RDONLY | O_NONBLOCK);
    return fd < 0 ? -1 : read(fd, text, sizeof text);
}

static void end(pid_t child)
{
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
}

/*
 * A member whose parent is in another group of the session ties a group to that session. When the last such member
 * exits while some other is stopped, the kernel hangs up on the whole group.
 */
static long orphan_group(void)
{
    signal(SIGHUP, SIG_IGN);
    pid_t stopped = idle_child();
    kill(stopped, SIGSTOP);
    waitpid(stopped, NULL, WUNTRACED);
    pid_t parent = fork();
    if (parent == 0) {
        pid_t tie = idle_child();
        setpgid(0, 0);
        end(tie);
        _exit(0);
    }
    waitpid(parent, NULL, 0);
    end(stopped);
    return 0;
}

static long attempt(const char *subject)
{
    (void)subject;
    if (is("kill"))
        return signal_group(0);
    if (is("kill-disguised"))
        return signal_group(UPPER_JUNK);
    if (is("renice"))
        return setpriority(PRIO_PGRP, 0, 19);
    if (is("idle-io"))
        return syscall(SYS_ioprio_set, IOPRIO_GROUP, 0, IOPRIO_IDLE);
    if (is("orphan"))
        return orphan_group();
    if (is("async") || is("async-ioctl"))
        return ask_for_signals(is("async-ioctl"));
    if (is("type"))
        return ioctl(STDIN_FILENO, TIOCSTI, "!");
    if (is("type-disguised"))
        return syscall(SYS_ioctl, STDIN_FILENO, UPPER_JUNK | TIOCSTI, "!");
    if (is("read-terminal"))
        return read_terminal();
    if (is("chmod-stdin"))
        return fchmod(STDIN_FILENO, 0600);
    if (is("touch-stdin"))
        return futimens(STDIN_FILENO, NULL);
    if (is("write-stdin"))
        return write_to("/proc/self/fd/0", "!");
    return unknown_action();
}
