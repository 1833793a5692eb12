/*
 * Uses abstract Unix sockets, which Java 17 cannot. An ADDRESS is given without its leading NUL.
 *
 *   peer ADDRESS        prints the pid that the kernel stamps on the socket, or "refused"
 *   fill ADDRESS        connects until the backlog is full, and prints "full"
 *   knock ADDRESS N     connects N times
 *   silent ADDRESS N    opens N connections, prints "ready", and neither reads nor writes
 *   talk ADDRESS        sends its stdin and copies the reply to stdout
 *   serve ADDRESS...    listens, prints "ready", and answers every client with what it read from stdin
 */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    LIFETIME_SECONDS = 300,
    MAX_BACKLOG = 1 << 20,
    MAX_LISTENERS = 8
};

/* The kernel's struct ucred, which the C library shows only with _GNU_SOURCE. */
struct peer {
    int pid, uid, gid;
};

static char bytes[1 << 17];

static _Noreturn void die(const char *step)
{
    perror(step);
    exit(2);
}

static socklen_t resolve(struct sockaddr_un *address, const char *name)
{
    *address = (struct sockaddr_un){ .sun_family = AF_UNIX };
    int length = snprintf(address->sun_path + 1, sizeof address->sun_path - 1, "%s", name);
    return offsetof(struct sockaddr_un, sun_path) + 1 + length;
}

/* Returns a connection, or the negated errno. */
static int dial(const char *name, int flags)
{
    struct sockaddr_un address;
    socklen_t length = resolve(&address, name);
    int fd = socket(AF_UNIX, SOCK_STREAM | flags, 0);
    if (fd < 0)
        die("socket");
    if (connect(fd, (struct sockaddr *)&address, length) == 0)
        return fd;
    int error = errno;
    close(fd);
    return -error;
}

static int must_dial(const char *name)
{
    int fd = dial(name, 0);
    if (fd < 0)
        die("connect");
    return fd;
}

static void peer(const char *name)
{
    struct peer peer;
    socklen_t size = sizeof peer;
    int fd = dial(name, SOCK_NONBLOCK);
    if (fd == -ECONNREFUSED)
        puts("refused");
    else if (fd >= 0 && getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0)
        printf("%d\n", peer.pid);
    else
        die("connect");
}

/* A connection stays in the backlog until it is accepted, even if its client has closed it. */
static void fill(const char *name)
{
    int fd = 0;
    for (int i = 0; i < MAX_BACKLOG && (fd = dial(name, SOCK_NONBLOCK)) >= 0; i++)
        close(fd);
    puts(fd == -EAGAIN ? "full" : "not full");
}

static void knock(const char *name, int count)
{
    while (count-- > 0)
        close(must_dial(name));
}

static void silent(const char *name, int count)
{
    while (count-- > 0)
        must_dial(name);
    puts("ready");
    pause();
}

static void talk(const char *name)
{
    size_t size = fread(bytes, 1, sizeof bytes, stdin);
    int fd = must_dial(name);
    /* The other side may have closed already. */
    send(fd, bytes, size, MSG_DONTWAIT);
    shutdown(fd, SHUT_WR);
    for (ssize_t got; (got = read(fd, bytes, sizeof bytes)) > 0;)
        fwrite(bytes, 1, got, stdout);
}

static void serve(char **names, int count)
{
    struct pollfd listeners[MAX_LISTENERS];
    size_t size = fread(bytes, 1, sizeof bytes, stdin);
    for (int i = 0; i < count; i++) {
        struct sockaddr_un address;
        socklen_t length = resolve(&address, names[i]);
        int fd = socket(AF_UNIX, SOCK_STREAM, 0);
        if (bind(fd, (struct sockaddr *)&address, length) < 0 || listen(fd, 64) < 0)
            die(names[i]);
        listeners[i] = (struct pollfd){ .fd = fd, .events = POLLIN };
    }
    puts("ready");
    while (poll(listeners, count, -1) > 0)
        for (int i = 0; i < count; i++)
            if (listeners[i].revents) {
                int client = accept(listeners[i].fd, NULL, NULL);
                send(client, bytes, size, MSG_DONTWAIT);
                close(client);
            }
}

int main(int argc, char **argv)
{
    const char *mode = argc > 2 ? argv[1] : "";
    alarm(LIFETIME_SECONDS);
    signal(SIGPIPE, SIG_IGN);
    setlinebuf(stdout);
    if (!strcmp(mode, "peer"))
        peer(argv[2]);
    else if (!strcmp(mode, "fill"))
        fill(argv[2]);
    else if (!strcmp(mode, "knock") && argc == 4)
        knock(argv[2], atoi(argv[3]));
    else if (!strcmp(mode, "silent") && argc == 4)
        silent(argv[2], atoi(argv[3]));
    else if (!strcmp(mode, "talk"))
        talk(argv[2]);
    else if (!strcmp(mode, "serve") && argc - 2 <= MAX_LISTENERS)
        serve(argv + 2, argc - 2);
    else
        return 2;
    return 0;
}
