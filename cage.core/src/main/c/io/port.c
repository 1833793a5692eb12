#include "io/port.h"

#include "io/alarm.h"
#include "sys/files.h"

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
    if (pipe && access == O_WRONLY && sys(fcntl, fd, F_GETFL) & O_PATH)
        return (struct port){ { fd, 0 }, PORT_UNOPENED };
    if (!pipe && !is_type(&status, S_IFCHR))
        return (struct port){ { fd, 0 }, is_type(&status, S_IFSOCK) ? PORT_SOCKET : PORT_PLAIN };

    /* Opening it again gives flags of the init's own. A pty's master would give a new pty, another device may keep
       state for each opening, and a FIFO would miss the hang-up of a writer that has already left. */
    bool reopen =
        pipe ? access == O_WRONLY : !is_pty_master(&status) && sys(ioctl, fd, TCGETS, &(struct termios){ 0 }) == 0;
    int own = reopen ? open_at(proc, phrase("self/fd/", fd, "").text, access | O_NONBLOCK) : -1;
    if (own < 0)
        return (struct port){ { fd, 0 }, pipe ? PORT_PIPE : PORT_DEVICE };
    release(&fd);
    return (struct port){ { own, 0 }, PORT_PLAIN };
}

int try_opening(int proc, struct port *port)
{
    if (port->kind != PORT_UNOPENED)
        return 0;
    int own = open_at(proc, phrase("self/fd/", port->endpoint.fd, "").text, O_WRONLY | O_NONBLOCK);
    if (own < 0)
        return own == -ENXIO ? 0 : own;
    close_endpoint(&port->endpoint);
    *port = (struct port){ { own, 0 }, PORT_PLAIN };
    return 0;
}

/* Another process may empty or fill a pipe after the poll. tee has a flag not to wait, and needs a second pipe. */
static long through_own_pipe(int fd, char *bytes, size_t size, bool writing)
{
    int own[2];
    long count = sys(pipe2, own, O_CLOEXEC | O_NONBLOCK);
    if (count < 0)
        return count;
    if (writing && (count = sys(write, own[1], bytes, size)) > 0)
        count = sys(tee, own[0], fd, count, SPLICE_F_NONBLOCK);
    if (!writing && (count = sys(tee, fd, own[1], size, SPLICE_F_NONBLOCK)) > 0)
        count = sys(read, own[0], bytes, count);
    release(&own[0]);
    release(&own[1]);
    return count;
}

long peek_port(const struct port *port, char *bytes, size_t size)
{
    int fd = port->endpoint.fd;
    switch (port->kind) {
    case PORT_PIPE:
        return through_own_pipe(fd, bytes, size, false);
    case PORT_SOCKET:
        return sys(recvfrom, fd, bytes, size, MSG_PEEK | MSG_DONTWAIT);
    default:
        return sys(pread64, fd, bytes, size, sys(lseek, fd, 0, SEEK_CUR));
    }
}

long read_port(const struct port *port, char *bytes, size_t size)
{
    int fd = port->endpoint.fd;
    switch (port->kind) {
    case PORT_SOCKET:
        return sys(recvfrom, fd, bytes, size, MSG_DONTWAIT);
    case PORT_PIPE:
    case PORT_DEVICE:
        return transfer_briefly(SYS_read, fd, bytes, size);
    default:
        return sys(read, fd, bytes, size);
    }
}

long write_port(const struct port *port, char *bytes, size_t size)
{
    int fd = port->endpoint.fd;
    switch (port->kind) {
    case PORT_PIPE:
        return through_own_pipe(fd, bytes, size, true);
    case PORT_SOCKET:
        return sys(sendto, fd, bytes, size, MSG_DONTWAIT | MSG_NOSIGNAL);
    case PORT_DEVICE:
        return transfer_briefly(SYS_write, fd, bytes, size);
    default:
        return sys(write, fd, bytes, size);
    }
}
