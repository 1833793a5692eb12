/*
 * Usage: scatter-cpu unwaited|orphans COUNT
 *
 * Has so many processes, one after the other, spend 5 ms of CPU time each in a session of their own. Nobody waits for
 * them: their parent ignores SIGCHLD, or leaves first.
 */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static void spend(int orphan)
{
    if (orphan && fork() != 0)
        _exit(0);
    setsid();
    while (clock() < CLOCKS_PER_SEC / 200)
        continue;
    _exit(0);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    int orphans = !strcmp(argv[1], "orphans");
    signal(SIGCHLD, orphans ? SIG_DFL : SIG_IGN);
    for (int i = atoi(argv[2]); i > 0; i--) {
        int alive[2];
        char none;
        if (pipe(alive) < 0)
            return 1;
        if (fork() == 0)
            spend(orphans);
        close(alive[1]);
        if (read(alive[0], &none, 1) != 0)
            return 1;
        close(alive[0]);
        wait(NULL);
    }
    return 0;
}
