/* Uses the socket or FIFO at the path that the subject names. No action waits for the other end. */
#include "attempt.h"
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

static long use_socket(const char *path)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    if (is("own-socket")) {
        int server = socket(AF_UNIX, SOCK_STREAM, 0);
        if (bind(server, &address, sizeof address) < 0 || listen(server, 8) < 0)
            return -1;
    }
    return connect(socket(AF_UNIX, SOCK_STREAM, 0), &address, sizeof address);
}

static long attempt(const char *path)
{
    if (is("connect") || is("own-socket"))
        return use_socket(path);
    if (is("own-fifo"))
        return mkfifo(path, 0600) < 0 ? -1 : open(path, O_RDWR);
    if (!is("read") && !is("write"))
        return unknown_action();

    char byte = '!';
    int fifo = open(path, O_NONBLOCK | (is("read") ? O_RDONLY : O_WRONLY));
    if (fifo < 0)
        return -1;
    return effect((is("read") ? read(fifo, &byte, 1) : write(fifo, &byte, 1)) == 1);
}
