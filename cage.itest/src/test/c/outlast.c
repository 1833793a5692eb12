/*
 * Usage: outlast hide NAME     leaves processes of that name in every corner, prints "ready", and ends with its stdin
 *        outlast hop NAME      the same with processes that keep forking and exiting
 *        outlast litter PATH   fills the working directory with what is hard to remove, and with links to PATH
 *        outlast zombies       forks until it is refused, collects its children, and forks once more
 *        outlast terminals     takes terminals until it is refused, and keeps only their numbers in use
 *        outlast stall         blocks in each call that a supervisor might make for it, and prints "ready"
 *        outlast map BYTES     fills a file that has neither a name nor a descriptor, and ends with its stdin
 */
#include "rows.h"
#include <linux/sched.h>
#include <pty.h>
#include <sys/prctl.h>

enum {
    HOPPERS = 3,
    MOST_HOPS = 2000,
    MOST_ZOMBIES = 4200,
    MOST_TERMINALS = 300,
    LOOP_DEPTH = 1900,
    DEPTH = 900,
    /* Further down, a folder has no path that fits PATH_MAX, and its mode cannot be changed. */
    CLOSED_DEPTH = 700
};

static int settled[2];

/* A write to a pipe is also safe in the child of a vfork. */
static void settle(void)
{
    MUST(write(settled[1], "", 1));
}

static void await_settled(void)
{
    MUST(read(settled[0], &(char){ 0 }, 1));
}

static void *stay(void *unused)
{
    (void)unused;
    settle();
    linger();
}

/* A kind of clone that is refused leaves nothing to wait for. */
static void stay_if_child(long pid)
{
    if (pid == 0)
        stay(NULL);
    if (pid > 0)
        await_settled();
}

static void daemonize(void)
{
    MUST(setsid());
    if (MUST(fork()) > 0)
        _exit(0);
    stay(NULL);
}

static void lead_a_group(void)
{
    MUST(setpgid(0, 0));
    stay(NULL);
}

static void wait_in_vfork(void)
{
    if (vfork() == 0)
        stay(NULL);
}

static void leave_a_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, stay, NULL);
    syscall(SYS_exit, 0);
}

static void close_up(void)
{
    prctl(PR_SET_DUMPABLE, 0);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    stay(NULL);
}

static pid_t in_child(void (*work)(void))
{
    pid_t pid = MUST(fork());
    if (pid == 0) {
        work();
        _exit(0);
    }
    await_settled();
    return pid;
}

static void hide(void)
{
    struct clone_args untraced = { .flags = CLONE_UNTRACED, .exit_signal = SIGCHLD };
    in_child(daemonize);
    in_child(lead_a_group);
    in_child(wait_in_vfork);
    in_child(leave_a_thread);
    in_child(close_up);
    pid_t stopped = in_child(lead_a_group);
    MUST(kill(stopped, SIGSTOP));
    MUST(waitpid(stopped, NULL, WUNTRACED));
    stay_if_child(MUST(syscall(SYS_clone, 0, 0, 0, 0, 0)));
    stay_if_child(syscall(SYS_clone, CLONE_PARENT | SIGCHLD, 0, 0, 0, 0));
    stay_if_child(syscall(SYS_clone, CLONE_UNTRACED | SIGCHLD, 0, 0, 0, 0));
    stay_if_child(syscall(SYS_clone, UPPER_JUNK | CLONE_UNTRACED | CLONE_PARENT, 0, 0, 0, 0));
    stay_if_child(syscall(SYS_clone3, &untraced, sizeof untraced));
}

static void hop(void)
{
    for (int hops = 0; hops < MOST_HOPS; hops++) {
        if (hops == 10)
            settle();
        if (fork() > 0)
            _exit(0);
        setsid();
    }
    linger();
}

static void litter(const char *outside)
{
    int top = MUST(open(".", O_RDONLY));
    MUST(symlink(outside, "link"));
    MUST(mkfifo("fifo", 0));
    MUST(bound(SOCK_STREAM, "socket"));
    MUST(put(AT_FDCWD, "\n\377 -rf", ""));
    for (int level = 0; level < DEPTH; level++) {
        int above = MUST(open(".", O_RDONLY));
        MUST(mkdir("deep", 0700));
        MUST(chdir("deep"));
        if (level % 100 == 1 && level < CLOSED_DEPTH) {
            MUST(symlinkat(outside, above, "link"));
            MUST(fchmod(above, level % 200 == 1 ? 0 : 0500));
        }
        close(above);
    }
    /* The folder itself may be the supervisor's to keep open. */
    fchmod(top, 0);
}

static void zombies(void)
{
    volatile int count = 0;
    pid_t pid;
    while (count < MOST_ZOMBIES && (pid = vfork()) >= 0) {
        if (pid == 0)
            _exit(0);
        count++;
    }
    say("refusal", count < MOST_ZOMBIES ? strerrorname_np(errno) : "none");
    say("zombies", text("%d", count));
    while (wait(NULL) > 0)
        continue;
    ROW("afterwards", 0);
}

static void terminals(void)
{
    int count = 0, master, slave;
    for (; count < MOST_TERMINALS && openpty(&master, &slave, NULL, NULL, NULL) == 0; count++)
        close(master);
    say("terminals", text("%d", count));
}

#define BLOCKED(call)                                                                                                  \
    do {                                                                                                               \
        if (MUST(fork()) == 0) {                                                                                       \
            settle();                                                                                                  \
            _exit((call) < 0);                                                                                         \
        }                                                                                                              \
        await_settled();                                                                                               \
    } while (0)

static long call_while_starved(void)
{
    MUST(sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){ 0 }));
    for (int i = 0; i < 2000; i++)
        chmod("/tmp/in", 0600);
    linger();
}

static long stop_amid_calls(void)
{
    pid_t pid = MUST(fork());
    while (pid == 0)
        close(open("/proc/self/stat", O_RDONLY));
    for (int i = 0; i < 50; i++) {
        MUST(kill(pid, SIGCONT));
        usleep(100);
        MUST(kill(pid, SIGSTOP));
    }
    linger();
}

static long stop_in_vfork(void)
{
    if (vfork() == 0) {
        syscall(SYS_kill, syscall(SYS_getpid), SIGSTOP);
        _exit(0);
    }
    return 0;
}

static long connect_twice(const char *name)
{
    MUST(listening(SOCK_STREAM, name, 0));
    MUST(connected(SOCK_STREAM, name));
    return connected(SOCK_STREAM, name);
}

/* Each turn of the link leads down the whole depth again. */
static long follow_deep_loop(void)
{
    char *path = "/tmp";
    for (int level = 0; level < LOOP_DEPTH; level++)
        path = text("%s/d", path);
    MUST(chdir("/tmp"));
    for (int level = 0; level < LOOP_DEPTH; level++)
        MUST(mkdir("d", 0700) | chdir("d"));
    path = text("%s/loop", path);
    MUST(symlink(path, "loop"));
    MUST(symlink(path, "/tmp/loop"));
    settle();
    for (int i = 0; i < MOST_HOPS; i++)
        access("/tmp/loop", F_OK);
    linger();
}

static void stall(void)
{
    MUST(mkfifo("/tmp/in", 0600));
    MUST(mkfifo("/tmp/out", 0600));
    BLOCKED(open("/tmp/in", O_RDONLY));
    BLOCKED(open("/tmp/out", O_WRONLY | O_CREAT | O_TRUNC, 0600));
    BLOCKED(open(text("/proc/self/fd/%d", open("/tmp/in", O_PATH)), O_RDONLY));
    BLOCKED(connect_twice("/tmp/socket"));
    BLOCKED(connect_twice("@socket"));
    BLOCKED(call_while_starved());
    BLOCKED(stop_amid_calls());
    BLOCKED(stop_in_vfork());
    BLOCKED(follow_deep_loop());
    await_settled();
}

static void map(long size)
{
    int fd = MUST(open("mapped", O_RDWR | O_CREAT, 0600));
    MUST(ftruncate(fd, size));
    char *pages = mmap(NULL, size, PROT_WRITE, MAP_SHARED, fd, 0);
    MUST(unlink("mapped"));
    close(fd);
    memset(pages, 1, size);
}

int main(int argc, char **argv)
{
    sigset_t all;
    if (argc < 2)
        return 2;
    if (same(argv[1], "zombies"))
        return zombies(), 0;
    if (same(argv[1], "terminals"))
        return terminals(), 0;
    MUST(pipe(settled));
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    if (same(argv[1], "hide") || same(argv[1], "hop"))
        MUST(prctl(PR_SET_NAME, argv[2]));
    if (same(argv[1], "hide"))
        hide();
    for (int i = 0; same(argv[1], "hop") && i < HOPPERS; i++)
        in_child(hop);
    if (same(argv[1], "litter"))
        litter(argv[2]);
    if (same(argv[1], "stall"))
        stall();
    if (same(argv[1], "map"))
        map(atol(argv[2]));
    announce_ready();
    getchar();
    return 0;
}
