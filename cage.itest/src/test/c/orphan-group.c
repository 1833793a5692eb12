/* Has the kernel hang up the process group that it starts in, if that is an orphan: it stops one member, ties the group
   to its session through another, and cuts the tie. It needs no signal to the group for this. */
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void)
{
    signal(SIGHUP, SIG_IGN);
    pid_t stopped = fork();
    if (stopped == 0)
        _exit(raise(SIGSTOP));
    if (waitpid(stopped, NULL, WUNTRACED) != stopped)
        return puts("failed");

    pid_t outsider = fork();
    if (outsider == 0) {
        int left[2];
        if (pipe(left) < 0)
            _exit(1);
        if (fork() == 0)
            _exit(read(left[0], &left[1], 1) != 1);
        _exit(setpgid(0, 0) < 0 || write(left[1], "", 1) != 1 || wait(NULL) < 0);
    }
    int status;
    if (waitpid(outsider, &status, 0) != outsider || status != 0)
        return puts("failed");
    return 0;
}
