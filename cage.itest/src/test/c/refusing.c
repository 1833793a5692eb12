/*
 * Usage: refusing namespaces|capabilities|seccomp|execveat|overlay|listener|ptrace|landlock|new-landlock COMMAND...
 *
 * Runs a command on what looks like a stricter host.
 *
 *   namespaces      no user namespace can be made, as under Docker's default seccomp profile
 *   capabilities    clone makes one, but unshare is refused in it, as under Ubuntu's AppArmor restriction
 *   seccomp         no further filter can be loaded
 *   execveat        no program can be executed by its descriptor
 *   overlay         an overlay is invalid, as one with id-mapped layers is before Linux 5.19
 *   listener        no filter can have a listener, as when the container's own has one
 *   ptrace          no process can trace another
 *   landlock        Landlock is built in, but not on the lsm= list
 *   new-landlock    Landlock has only its first ABI, as in Linux 5.15
 */
#define _GNU_SOURCE
#include <errno.h>
#include <linux/filter.h>
#include <linux/landlock.h>
#include <linux/mount.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sched.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define FAIL_IF(test, value, error)                                                                                    \
    BPF_JUMP(BPF_JMP | (test), value, 0, 1), BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | (error))

/* A filter can return no positive number, so this process stays to give the version, until the command has ended. */
static int run_with_first_landlock(char **command)
{
    struct sock_filter filter[] = {
        LOAD(nr),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_landlock_create_ruleset, 0, 3),
        LOAD(args[2]),
        BPF_JUMP(BPF_JMP | BPF_JEQ, LANDLOCK_CREATE_RULESET_VERSION, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_USER_NOTIF),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = { sizeof filter / sizeof *filter, filter };
    int listener = prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0
                       ? syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &program)
                       : -1;
    pid_t child = listener < 0 ? -1 : fork();
    if (child <= 0) {
        if (child == 0)
            execvp(command[0], command);
        perror(command[0]);
        return 2;
    }
    struct pollfd watched[] = { { syscall(SYS_pidfd_open, child, 0), POLLIN, 0 }, { listener, POLLIN, 0 } };
    while (poll(watched, 2, -1) > 0 && !watched[0].revents) {
        struct seccomp_notif call = { 0 };
        if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) == 0)
            ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &(struct seccomp_notif_resp){ .id = call.id, .val = 1 });
    }
    int status;
    return waitpid(child, &status, 0) == child && WIFEXITED(status) ? WEXITSTATUS(status) : 2;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    if (!strcmp(argv[1], "new-landlock"))
        return run_with_first_landlock(argv + 2);
    int error = strcmp(argv[1], "landlock") ? EPERM : EOPNOTSUPP;
    unsigned call = !strcmp(argv[1], "seccomp")    ? SYS_seccomp
                    : !strcmp(argv[1], "execveat") ? SYS_execveat
                    : !strcmp(argv[1], "ptrace")   ? SYS_ptrace
                    : !strcmp(argv[1], "landlock") ? SYS_landlock_create_ruleset
                                                   : SYS_unshare;
    unsigned clone_flags = strcmp(argv[1], "namespaces") ? 0 : CLONE_NEWUSER;
    struct sock_filter filter[] = {
        LOAD(nr),
        FAIL_IF(BPF_JEQ, call, error),
        FAIL_IF(BPF_JEQ, SYS_clone3, ENOSYS),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_clone, 0, 3),
        LOAD(args[0]),
        FAIL_IF(BPF_JSET, clone_flags, EPERM),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    /* Of cage's mounts, only an overlay has an option without a value. */
    struct sock_filter no_overlay[] = {
        LOAD(nr),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_fsconfig, 0, 3),
        LOAD(args[1]),
        FAIL_IF(BPF_JEQ, FSCONFIG_SET_FLAG, EINVAL),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    struct sock_filter no_listener[] = {
        LOAD(nr),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_seccomp, 0, 3),
        LOAD(args[1]),
        FAIL_IF(BPF_JSET, SECCOMP_FILTER_FLAG_NEW_LISTENER, EBUSY),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = { sizeof filter / sizeof *filter, filter };
    if (!strcmp(argv[1], "overlay"))
        program = (struct sock_fprog){ sizeof no_overlay / sizeof *no_overlay, no_overlay };
    if (!strcmp(argv[1], "listener"))
        program = (struct sock_fprog){ sizeof no_listener / sizeof *no_listener, no_listener };
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0)
        execvp(argv[2], argv + 2);
    perror(argv[2]);
    return 2;
}
