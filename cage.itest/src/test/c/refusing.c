/*
 * Usage: refusing namespaces|capabilities|seccomp|execveat|overlay|listener|ptrace COMMAND...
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
 */
#define _GNU_SOURCE
#include <errno.h>
#include <linux/filter.h>
#include <linux/mount.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define FAIL_IF(test, value, error)                                                                                    \
    BPF_JUMP(BPF_JMP | (test), value, 0, 1), BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | (error))

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    unsigned call = !strcmp(argv[1], "seccomp")    ? SYS_seccomp
                    : !strcmp(argv[1], "execveat") ? SYS_execveat
                    : !strcmp(argv[1], "ptrace")   ? SYS_ptrace
                                                   : SYS_unshare;
    unsigned clone_flags = strcmp(argv[1], "namespaces") ? 0 : CLONE_NEWUSER;
    struct sock_filter filter[] = {
        LOAD(nr),
        FAIL_IF(BPF_JEQ, call, EPERM),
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
