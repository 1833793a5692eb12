/*
 * inject-fault COMMAND...
 *
 * Traces a command, and disturbs a launch of cage at one of its system calls. Whenever a stage starts, this takes the
 * file "order" from the working directory. Its first number says which call to hit, counted over the stage and its
 * forks. The second says what to do there: -1 makes the call fail, 0 kills the process that makes it, and a pid kills
 * that process. If the third is 1, counting starts only at the end of the set-up, where the init loads its filter. If
 * the launch gets so far, the file "hit" is left with the number of the system call and its maker's name.
 *
 * A process has one tracer, and under Landlock isolation the init traces its commands. So those are left alone.
 */
#include <errno.h>
#include <linux/kcmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef __x86_64__
#error "this knows the registers of x86-64 alone"
#endif

enum {
    FAIL = -1,
    KILL_ITSELF = 0
};

static const long OWN_EVENTS = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL;

static int calls_left, victim, skipping;
static pid_t failing;

/* False for the command, once it has been executed. */
static bool is_launching(pid_t pid)
{
    char path[64], name[16] = "";
    snprintf(path, sizeof path, "/proc/%d/cmdline", pid);
    FILE *file = fopen(path, "re");
    bool found = file && fgets(name, sizeof name, file) && strcmp(name, "cage-init") == 0;
    if (file)
        fclose(file);
    return found;
}

struct process {
    char name[16];
    int parent;
};

/* Both are empty for one that has gone. */
static struct process look_at(pid_t pid)
{
    char path[64];
    struct process process = { 0 };
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    FILE *file = fopen(path, "re");
    if (!file || fscanf(file, "%*d (%15[^)]) %*c %d", process.name, &process.parent) != 2)
        process = (struct process){ 0 };
    if (file)
        fclose(file);
    return process;
}

/* Such an init shares its descriptors with its parent, the warden. */
static bool traces_its_children(pid_t pid)
{
    int parent = look_at(pid).parent;
    return is_launching(parent) && syscall(SYS_kcmp, pid, parent, KCMP_FILES, 0, 0) == 0;
}

static void take_order(void)
{
    FILE *file = fopen("order", "re");
    if (!file || fscanf(file, "%d %d %d", &calls_left, &victim, &skipping) != 3)
        calls_left = 0;
    if (file)
        fclose(file);
    unlink("order");
}

/* Linux never refuses these to a caller whose arguments are right. */
static bool can_fail(long call, unsigned long request)
{
    if (call == SYS_ioctl && request == TIOCSWINSZ)
        return false;
    const long certain[] = { SYS_close,   SYS_exit,         SYS_exit_group,     SYS_getpid,
                             SYS_getppid, SYS_umask,        SYS_munmap,         SYS_wait4,
                             SYS_kill,    SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_clock_gettime };
    for (size_t i = 0; i < sizeof certain / sizeof *certain; i++)
        if (call == certain[i])
            return false;
    return true;
}

static void at_system_call(pid_t pid)
{
    struct __ptrace_syscall_info info;
    if (ptrace(PTRACE_GET_SYSCALL_INFO, pid, sizeof info, &info) < 0)
        return; /* killed meanwhile */
    if (pid == failing) {
        ptrace(PTRACE_POKEUSER, pid, offsetof(struct user_regs_struct, rax), (long)-ENOMEM);
        failing = 0;
    }
    if (info.op != PTRACE_SYSCALL_INFO_ENTRY)
        return;
    if (victim == FAIL && info.entry.nr == SYS_ptrace && info.entry.args[0] == PTRACE_SEIZE && calls_left > 1)
        calls_left = 0; /* the rest of the set-up is out of sight */
    skipping &= info.entry.nr != SYS_seccomp;
    if (skipping || !calls_left || (victim == FAIL && !can_fail(info.entry.nr, info.entry.args[1])) || --calls_left)
        return;
    FILE *hit = fopen("hit", "we");
    if (!hit || fprintf(hit, "%ld of %s", (long)info.entry.nr, look_at(pid).name) < 0 || fclose(hit))
        abort();
    if (victim == FAIL) {
        /* A harmless call takes its place, one that the seccomp filter allows too. */
        ptrace(PTRACE_POKEUSER, pid, offsetof(struct user_regs_struct, orig_rax), (long)SYS_getpid);
        failing = pid;
    } else {
        kill(victim == KILL_ITSELF ? pid : victim, SIGKILL);
    }
}

static void at_stop(pid_t pid, int status)
{
    int event = status >> 16;
    bool at_call = WSTOPSIG(status) == (SIGTRAP | 0x80);
    if (at_call)
        at_system_call(pid);
    else if (event == PTRACE_EVENT_EXEC && is_launching(pid))
        take_order();
    else if (event == PTRACE_EVENT_EXEC && victim == FAIL)
        calls_left = 0; /* the set-up is over */
    else if (event == PTRACE_EVENT_STOP && traces_its_children(pid))
        ptrace(PTRACE_SETOPTIONS, pid, 0, OWN_EVENTS);
    bool stepping = pid == failing || (calls_left && (at_call || is_launching(pid)));
    ptrace(stepping ? PTRACE_SYSCALL : PTRACE_CONT, pid, 0, (long)(at_call || event ? 0 : WSTOPSIG(status)));
}

int main(int count, char **arguments)
{
    int gate[2];
    if (count < 2 || pipe(gate) < 0)
        return 2;
    pid_t command = fork();
    if (command == 0) {
        char go;
        close(gate[1]);
        if (read(gate[0], &go, 1) == 1 && close(gate[0]) == 0)
            execvp(arguments[1], arguments + 1);
        _exit(127);
    }
    long options = OWN_EVENTS | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK;
    if (command < 0 || ptrace(PTRACE_SEIZE, command, 0, options) < 0 || write(gate[1], "", 1) != 1) {
        perror("inject-fault");
        return 2;
    }
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, __WALL)) > 0;) {
        if (WIFSTOPPED(status))
            at_stop(pid, status);
        else if (pid == command)
            return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    }
    return 2;
}
