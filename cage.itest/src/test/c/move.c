/*
 * Usage: move CPU...
 *
 * Asks for these processors in each way that a program has. Prints a line for each way, with the call's result and the
 * processors that the moved thread then has.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static cpu_set_t wanted, first;

static void report(const char *way, pid_t thread, long result)
{
    printf("%s %s", way, result == 0 ? "ok" : strerrorname_np(errno));
    cpu_set_t now;
    if (sched_getaffinity(thread, sizeof now, &now) < 0)
        exit(1);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &now))
            printf(" %d", cpu);
    puts("");
    sched_setaffinity(thread, sizeof first, &first);
}

static void move(const char *way, pid_t thread)
{
    report(way, thread, sched_setaffinity(thread, sizeof wanted, &wanted));
}

static void *move_threads(void *unused)
{
    move("thread", 0);
    move("thread-by-id", gettid());
    move("other-thread", getpid());
    return unused;
}

int main(int count, char **arguments)
{
    for (int i = 1; i < count; i++)
        CPU_SET(atoi(arguments[i]), &wanted);
    pthread_t thread;
    if (sched_getaffinity(0, sizeof first, &first) || pthread_create(&thread, NULL, move_threads, NULL) ||
        pthread_join(thread, NULL))
        return 1;
    move("self", 0);
    /* The kernel reads a pid and a size from the lower half of their registers. */
    report("wide-registers", 0, syscall(SYS_sched_setaffinity, 1L << 32, 1L << 32 | sizeof wanted, &wanted));
    static cpu_set_t long_mask[64];
    long_mask[0] = wanted;
    report("long-mask", 0, sched_setaffinity(0, sizeof long_mask, long_mask));

    pid_t child = fork();
    if (child == 0)
        for (;;)
            pause();
    if (child < 0)
        return 1;
    move("child", child);
    kill(child, SIGKILL);
    return wait(NULL) != child;
}
