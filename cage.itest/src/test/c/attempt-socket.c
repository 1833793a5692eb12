/* Uses the loopback TCP port, or the abstract Unix socket, that the subject names. */
#include "attempt.h"
#include <arpa/inet.h>
#include <stddef.h>
#include <sys/socket.h>
#include <sys/un.h>

enum {
    MPTCP = 262
};

static long use_abstract(const char *name)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    socklen_t size = offsetof(struct sockaddr_un, sun_path) + 1 + strlen(name);
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "%s", name);
    if (!is("abstract-connect")) {
        int server = socket(AF_UNIX, SOCK_STREAM, 0);
        if (bind(server, &address, size) < 0 || listen(server, 8) < 0)
            return -1;
    }
    if (is("abstract-serve")) {
        dprintf(STDOUT_FILENO, "ready\n");
        return getchar();
    }
    return connect(socket(AF_UNIX, SOCK_STREAM, 0), &address, size);
}

static long attempt(const char *subject)
{
    if (is("abstract-serve") || is("abstract-connect") || is("abstract-both"))
        return use_abstract(subject);

    struct sockaddr_in address = { .sin_family = AF_INET, .sin_port = htons(atoi(subject)) };
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    int fd = socket(AF_INET, SOCK_STREAM, is("mptcp") ? MPTCP : 0);
    if (fd < 0)
        return -1;
    if (is("connect") || is("mptcp"))
        return connect(fd, &address, sizeof address);
    if (is("fast-open"))
        return sendto(fd, "!", 1, MSG_FASTOPEN, &address, sizeof address);
    if (is("bind"))
        return bind(fd, &address, sizeof address);
    return unknown_action();
}
