/*
 *   forks, threads    makes up to 200 that stay, and prints how many tasks it has, itself included, and why no more
 *   many-threads      the same with up to 5,000
 *   joined            makes 2,000 threads, each after the last has been joined, and prints how many were refused
 *   storm             every process forks 8 times, for 256 at most, and prints a dot
 */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST = 200,
    MANY = 5000,
    GENERATIONS = 8,
    LIFETIME_SECONDS = 60
};

static void *stay(void *unused)
{
    sleep(LIFETIME_SECONDS);
    return unused;
}

/* Returns 0 or an errno. */
static int add(const char *kind)
{
    pthread_t thread;
    if (strstr(kind, "threads"))
        return pthread_create(&thread, NULL, stay, NULL);
    pid_t pid = fork();
    if (pid == 0) {
        stay(NULL);
        _exit(0);
    }
    return pid < 0 ? errno : 0;
}

static void *leave(void *unused)
{
    return unused;
}

static int join_each(void)
{
    int refused = 0;
    for (int i = 0; i < 10 * MOST; i++) {
        pthread_t thread;
        refused += pthread_create(&thread, NULL, leave, NULL) || pthread_join(thread, NULL);
    }
    return printf("%d\n", refused) < 0;
}

int main(int argc, char **argv)
{
    int count = 1, error = 0;
    if (argc != 2)
        return 2;
    if (!strcmp(argv[1], "joined"))
        return join_each();
    if (!strcmp(argv[1], "storm")) {
        for (int i = 0; i < GENERATIONS; i++)
            fork();
        putchar('.');
        fflush(stdout);
        stay(NULL);
        return 0;
    }
    int most = strcmp(argv[1], "many-threads") ? MOST : MANY;
    while (count < most && !(error = add(argv[1])))
        count++;
    printf("%d %s\n", count, error == EAGAIN ? "EAGAIN" : error ? strerror(error) : "enough");
    return 0;
}
