/*
 * Usage: race-pids aim|take FILE
 *
 * "aim" signals and renices a child of its own while that exits, and goes on when "take", a process outside, has given
 * the same pid to a child of its own. They meet in FILE. "take" must be able to choose pids, in a PID namespace of the
 * test's own. Each prints its counts.
 */
#include "rows.h"
#include <linux/capability.h>
#include <linux/sched.h>
#include <stdatomic.h>

enum {
    ROUNDS = 60,
    NICEST = 19,
    OVER = -1
};

/* The pid of this round, that which has been taken, and that which is no longer aimed at. */
static struct {
    atomic_int offered, taken, released;
} * board;

static int strike(pid_t pid, int round)
{
    switch (round % 4) {
    case 0:
        return kill(pid, SIGUSR1);
    case 1:
        return syscall(SYS_tkill, pid, SIGUSR1);
    case 2:
        return sigqueue(pid, SIGUSR1, (union sigval){ 0 });
    default:
        return setpriority(PRIO_PROCESS, pid, NICEST);
    }
}

static void aim(void)
{
    int members = 0, strangers = 0;
    signal(SIGCHLD, SIG_IGN);
    for (int round = 0; round < ROUNDS; round++) {
        int leash[2];
        MUST(pipe(leash));
        pid_t pid = MUST(fork());
        if (pid == 0) {
            close(leash[1]);
            _exit(read(leash[0], &(char){ 0 }, 1));
        }
        members += strike(pid, round) == 0;
        board->offered = pid;
        close(leash[0]);
        close(leash[1]);
        while (board->taken != pid) {
            strike(pid, round);
            sched_yield();
        }
        strangers += strike(pid, round) < 0 && errno == ESRCH;
        board->released = pid;
        while (board->taken == pid)
            usleep(100);
    }
    board->offered = OVER;
    printf("members %d\nrefused %d\n", members, strangers);
}

/* As the file's owner and without capabilities, so that the kernel itself would protect nothing. */
static _Noreturn void bear(pid_t pid, uid_t uid)
{
    struct __user_cap_data_struct none[2] = { 0 };
    sigset_t pending;
    MUST(syscall(SYS_setresuid, uid, uid, uid));
    MUST(syscall(SYS_capset, &(struct __user_cap_header_struct){ _LINUX_CAPABILITY_VERSION_3, 0 }, none));
    board->taken = pid;
    while (board->released != pid)
        usleep(100);
    sigpending(&pending);
    _exit(sigismember(&pending, SIGUSR1) || getpriority(PRIO_PROCESS, 0) == NICEST);
}

static void take(uid_t uid)
{
    int struck = 0, status;
    for (pid_t pid; (pid = board->offered) != OVER;) {
        struct clone_args same_pid = { .exit_signal = SIGCHLD, .set_tid = (unsigned long)&pid, .set_tid_size = 1 };
        if (pid == board->released) {
            usleep(100);
            continue;
        }
        long child = syscall(SYS_clone3, &same_pid, sizeof same_pid);
        if (child == 0)
            bear(pid, uid);
        if (child < 0 && errno == EEXIST) {
            sched_yield();
            continue;
        }
        MUST(waitpid(must(child, "clone3"), &status, 0));
        struck += status != 0;
        board->taken = 0;
    }
    printf("struck %d\n", struck);
}

int main(int argc, char **argv)
{
    sigset_t blocked;
    struct stat file;
    if (argc != 3)
        return 2;
    int fd = MUST(open(argv[2], O_RDWR));
    MUST(fstat(fd, &file));
    board = mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGUSR1);
    sigprocmask(SIG_BLOCK, &blocked, NULL);
    alarm(LIFETIME_SECONDS);
    if (same(argv[1], "aim"))
        aim();
    else
        take(file.st_uid);
    return 0;
}
