/*
 * Usage: use-memory WAY MIB PROCESSES exit|hold|stay
 *
 * Each of the processes takes MIB mebibytes, one at a time, and prints a dot for each. Then it exits: at once, after
 * half a second, which is many samples long, or after a minute.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MIB = 1 << 20
};

static const char *way;
static int mebibytes, millis;

static void check(int ok, const char *step)
{
    if (!ok) {
        perror(step);
        exit(2);
    }
}

static int is(const char *name)
{
    return !strcmp(way, name);
}

static void touch(int flags, int fd, off_t offset)
{
    char *memory = mmap(NULL, MIB, PROT_READ | PROT_WRITE, flags, fd, offset);
    check(memory != MAP_FAILED, "mmap");
    memset(memory, 1, MIB);
}

/* A detached segment is in no process's resident set. */
static void fill_segment(void)
{
    char *memory = shmat(shmget(IPC_PRIVATE, MIB, 0600), NULL, 0);
    check(memory != (void *)-1, "shmat");
    memset(memory, 1, MIB);
    shmdt(memory);
}

static int open_file(void)
{
    if (strstr(way, "memfd"))
        return memfd_create("hoard", 0);
    /* A file without a name takes room all the same. */
    return strstr(way, "tmpfs") ? open("/tmp", O_TMPFILE | O_RDWR, 0600) : -1;
}

static void take(void)
{
    static char block[MIB];
    int fd = open_file();
    /* It wakes without any call that the init is shown. */
    if (is("late"))
        poll(NULL, 0, 1200);
    for (off_t i = 0; i < mebibytes; i++) {
        if (fd >= 0)
            check(write(fd, block, MIB) == MIB, "write");
        if (strstr(way, "mapped"))
            touch(MAP_SHARED, fd, i * MIB);
        else if (is("shared"))
            touch(MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        else if (is("sysv"))
            fill_segment();
        else if (fd < 0)
            touch(MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        check(write(1, ".", 1) == 1, "write");
    }
}

/* The child of a posix_spawn is in this state for as long as it takes to get a processor and to execute. */
static void lend(void)
{
    pid_t child = vfork();
    if (child == 0) {
        poll(NULL, 0, millis);
        _exit(0);
    }
    check(child > 0, "vfork");
}

/* The kernel kills a cgroup's processes one by one, and any that went on taking would get the first one's pages. */
static void take_in_turn(void)
{
    check(lockf(1, F_LOCK, 0) == 0, "lockf");
    take();
    check(lockf(1, F_ULOCK, 0) == 0, "lockf");
}

static void *work(void *unused)
{
    (void)unused;
    if (is("turns"))
        take_in_turn();
    else if (!is("inherited"))
        take();
    if (is("lent"))
        lend();
    poll(NULL, 0, millis);
    while (wait(NULL) > 0)
        continue;
    exit(0);
}

int main(int argc, char **argv)
{
    pthread_t thread;
    if (argc != 5)
        return 2;
    way = argv[1];
    mebibytes = atoi(argv[2]);
    millis = !strcmp(argv[4], "stay") ? 60000 : !strcmp(argv[4], "hold") ? 500 : 0;
    if (strstr(way, "undumpable"))
        check(prctl(PR_SET_DUMPABLE, 0) == 0, "prctl");
    /* Memory that is taken before the forks exists once, however many processes have it. */
    if (is("inherited"))
        take();
    for (int i = 1; i < atoi(argv[3]) && fork() != 0; i++)
        continue;
    /* Once the first thread has ended, /proc/PID shows a zombie that has no memory. */
    if (strstr(way, "leaderless")) {
        check(pthread_create(&thread, NULL, work, NULL) == 0, "pthread_create");
        pthread_exit(NULL);
    }
    work(NULL);
}
