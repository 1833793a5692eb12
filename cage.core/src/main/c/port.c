#include "port.h"

#include "files.h"

enum {
    TERMINAL_ROOM = 256
}; /* the room at which a terminal wakes its writers */

struct port private_port(int fd)
{
    sys(fcntl, fd, F_SETFL, O_NONBLOCK);
    return (struct port){ { fd, 0 }, PORT_PLAIN };
}

struct port shared_port(int proc, int fd, int access)
{
    struct statx status = { 0 };
    status_at(fd, "", 0, &status);
    bool pipe = is_type(&status, S_IFIFO);
    bool terminal = is_type(&status, S_IFCHR) && sys(ioctl, fd, TCGETS, &(struct termios){ 0 }) == 0;
    if (!pipe && !terminal)
        return (struct port){ { fd, 0 }, is_type(&status, S_IFSOCK) ? PORT_SOCKET : PORT_PLAIN };

    /* Opening it again gives flags of the init's own. A pty's master would give a new pty, and a FIFO would miss the
       hang-up of a writer that has already left. */
    bool reopen = terminal ? !is_pty_master(&status) : access == O_WRONLY;
    int own = reopen ? open_at(proc, phrase("self/fd/", fd, "").text, access | O_NONBLOCK) : -1;
    if (own < 0)
        return (struct port){ { fd, 0 }, pipe ? PORT_PIPE : PORT_TERMINAL };
    release(&fd);
    return (struct port){ { own, 0 }, PORT_PLAIN };
}

/* Another process may empty or fill a pipe after the poll. Only splice, from pipe to pipe, has a flag not to wait. */
static long through_own_pipe(int fd, char *bytes, size_t size, bool writing)
{
    int own[2];
    long count = sys(pipe2, own, O_CLOEXEC | O_NONBLOCK);
    if (count < 0)
        return count;
    if (writing && (count = sys(write, own[1], bytes, size)) > 0)
        count = sys(splice, own[0], NULL, fd, NULL, count, SPLICE_F_NONBLOCK);
    if (!writing && (count = sys(splice, fd, NULL, own[1], NULL, size, SPLICE_F_NONBLOCK)) > 0)
        count = sys(read, own[0], bytes, count);
    release(&own[0]);
    release(&own[1]);
    return count;
}

long read_port(const struct port *port, char *bytes, size_t size)
{
    int fd = port->endpoint.fd;
    if (port->kind == PORT_PIPE)
        return through_own_pipe(fd, bytes, size, false);
    return port->kind == PORT_SOCKET ? sys(recvfrom, fd, bytes, size, MSG_DONTWAIT) : sys(read, fd, bytes, size);
}

long write_port(const struct port *port, char *bytes, size_t size)
{
    int fd = port->endpoint.fd;
    switch (port->kind) {
    case PORT_PIPE:
        return through_own_pipe(fd, bytes, size, true);
    case PORT_SOCKET:
        return sys(sendto, fd, bytes, size, MSG_DONTWAIT | MSG_NOSIGNAL);
    case PORT_TERMINAL:
        return port->endpoint.ready ? sys(write, fd, bytes, MIN(size, TERMINAL_ROOM)) : -EAGAIN;
    default:
        return sys(write, fd, bytes, size);
    }
}
