/*
 * Usage: false-door COMMAND...
 *
 * Runs the command with a datagram socket where an init has its door. When it has ended, says whether anything came.
 */
#include <err.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    DOOR_FD = 5
};

int main(int argc, char **argv)
{
    int ends[2];
    char knock;
    pid_t child;

    if (argc < 2 || socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) < 0 || (child = fork()) < 0)
        err(2, "false-door");
    if (child == 0) {
        if (dup2(ends[1], DOOR_FD) == DOOR_FD)
            execvp(argv[1], argv + 1);
        err(2, "%s", argv[1]);
    }
    wait(NULL);
    puts(recv(ends[0], &knock, 1, MSG_DONTWAIT) < 0 ? "nobody knocked" : "somebody knocked");
    return 0;
}
