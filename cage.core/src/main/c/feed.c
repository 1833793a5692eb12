#include "feed.h"

#include "files.h"

enum {
    PAGE = 4096,
    MOST_LENT = 16 * PAGE
};

bool can_lend(int fd)
{
    struct statx status = { 0 };
    status_at(fd, "", 0, &status);
    int type = 0, size = sizeof type;
    if (is_type(&status, S_IFSOCK))
        return sys(getsockopt, fd, SOL_SOCKET, SO_TYPE, &type, &size) == 0 && type == SOCK_STREAM;
    /* A device or a file of /proc may give other bytes each time, whatever its position says. */
    bool steady = is_type(&status, S_IFREG) ? status.size > 0 : !is_type(&status, S_IFCHR);
    return is_type(&status, S_IFIFO) || (steady && sys(lseek, fd, 0, SEEK_CUR) >= 0);
}

int open_feed(struct feed *feed, int proc, int source, int pipe)
{
    feed->source = shared_port(proc, source, O_RDONLY);
    feed->pipe = private_port(pipe).endpoint;
    feed->wanted = MOST_LENT;
    feed->buffer = allocate(MOST_LENT);
    int recall = open_at(proc, phrase("self/fd/", pipe, "").text, O_RDONLY | O_NONBLOCK);
    feed->recall = MAX(recall, -1);
    return feed->buffer ? MIN(recall, 0) : -ENOMEM;
}

void watch_feed(struct watches *watches, struct feed *feed)
{
    feed->source.endpoint.ready = feed->pipe.ready = 0;
    watch(watches, feed->lent ? &feed->pipe : &feed->source.endpoint, feed->lent ? POLLOUT : POLLIN);
}

/* One read empties the pipe, so the command has had the start of what was lent, and the rest can be lent again. */
static void settle(struct feed *feed)
{
    long left = sys(read, feed->recall, feed->buffer, MOST_LENT);
    long used = feed->lent - MIN(MAX(left, 0), feed->lent); /* a command can also write to its pipe */
    feed->wanted = left > 0 ? MAX(used, PAGE) : MIN(2 * feed->wanted, MOST_LENT);
    feed->lent = 0;
    if (feed->source.kind == PORT_PLAIN)
        sys(lseek, feed->source.endpoint.fd, used, SEEK_CUR);
    else
        for (long count = 1; used > 0 && count > 0; used -= count)
            count = read_port(&feed->source, feed->buffer, used);
}

/* Returns how much there is to lend, or -errno. Unless the source is a pipe, the buffer then holds it. */
static long look_ahead(struct feed *feed)
{
    int fd = feed->source.endpoint.fd, waiting = 0;
    if (feed->source.kind == PORT_SOCKET)
        return sys(recvfrom, fd, feed->buffer, feed->wanted, MSG_PEEK | MSG_DONTWAIT);
    if (feed->source.kind == PORT_PLAIN)
        return sys(pread64, fd, feed->buffer, feed->wanted, sys(lseek, fd, 0, SEEK_CUR));
    sys(ioctl, fd, FIONREAD, &waiting);
    return MIN(MAX((uint32_t)waiting, 1), feed->wanted); /* tee tells an empty pipe from one that has ended */
}

/* Returns the count, 0 at the end of the input, or -errno. */
static long lend(struct feed *feed)
{
    long count = look_ahead(feed);
    if (count <= 0)
        return count;
    /* Only a pipe that was full tells its writer of a read, so it gets no more pages than these bytes fill. */
    uint32_t room = PAGE;
    while (2 * room <= count)
        room *= 2;
    sys(fcntl, feed->pipe.fd, F_SETPIPE_SZ, room); /* one that may not grow is full all the same */
    if (feed->source.kind == PORT_PIPE)
        return sys(tee, feed->source.endpoint.fd, feed->pipe.fd, room, SPLICE_F_NONBLOCK);
    return sys(write, feed->pipe.fd, feed->buffer, MIN(count, room));
}

void pump_feed(struct feed *feed)
{
    if (!feed->pipe.ready && !feed->source.endpoint.ready)
        return;
    feed->source.endpoint.ready = feed->pipe.ready = 0;
    settle(feed);
    long count = lend(feed);
    feed->lent = MAX(count, 0);
    if (count <= 0 && count != -EAGAIN)
        close_feed(feed);
}

void close_feed(struct feed *feed)
{
    if (feed->lent)
        settle(feed);
    close_endpoint(&feed->source.endpoint);
    close_endpoint(&feed->pipe);
    release(&feed->recall);
    deallocate(feed->buffer, MOST_LENT);
    feed->buffer = NULL;
}
