/* Prints "up", then a line for each SIGHUP, SIGINT, SIGTERM and SIGUSR1 that it gets. */
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>

int main(void)
{
    static const char *const names[] = { [SIGHUP] = "HUP", [SIGINT] = "INT", [SIGTERM] = "TERM", [SIGUSR1] = "USR1" };
    sigset_t wanted;

    sigemptyset(&wanted);
    for (int number = 1; number < (int)(sizeof names / sizeof *names); number++)
        if (names[number])
            sigaddset(&wanted, number);
    sigprocmask(SIG_BLOCK, &wanted, NULL);
    setlinebuf(stdout);
    puts("up");
    for (int number; sigwait(&wanted, &number) == 0;)
        puts(names[number]);
    return 1;
}
