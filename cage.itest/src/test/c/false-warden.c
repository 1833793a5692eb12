/*
 * Usage: false-warden COMMAND...
 *
 * Runs the command, and holds a socket as a warden holds its door. Says whether anything came before the command ended.
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    DOOR_FD = 5
};

int main(int argc, char **argv)
{
    const struct sockaddr_un address = { AF_UNIX, "door" };
    int door = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    char knock;
    pid_t child;

    if (argc < 2 || bind(door, (const struct sockaddr *)&address, sizeof address) < 0 ||
        dup3(open("door", O_PATH | O_CLOEXEC), DOOR_FD, O_CLOEXEC) < 0 || unlink("door") < 0 || (child = fork()) < 0)
        err(2, "false-warden");
    if (child == 0) {
        execvp(argv[1], argv + 1);
        err(2, "%s", argv[1]);
    }
    struct pollfd events[] = { { door, POLLIN, 0 }, { syscall(SYS_pidfd_open, child, 0), POLLIN, 0 } };
    if (events[1].fd < 0 || poll(events, 2, -1) < 0)
        err(2, "poll");
    puts(recv(door, &knock, 1, MSG_DONTWAIT) < 0 ? "nobody knocked" : "somebody knocked");
    wait(NULL);
    return 0;
}
