#include "io/feed.h"

#include "sys/files.h"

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
    feed->buffer = allocate(2 * MOST_LENT);
    int recall = open_at(proc, phrase("self/fd/", pipe, "").text, O_RDONLY | O_NONBLOCK);
    feed->recall = MAX(recall, -1);
    return feed->buffer ? MIN(recall, 0) : -ENOMEM;
}

void watch_feed(struct watches *watches, struct feed *feed)
{
    feed->source.endpoint.ready = feed->pipe.ready = 0;
    watch(watches, feed->lent ? &feed->pipe : &feed->source.endpoint, feed->lent ? POLLOUT : POLLIN);
}

/* If another reader has taken these bytes meanwhile, those that have moved up are not the command's to remove. */
static void remove_from_source(struct feed *feed, long count)
{
    char *spare = feed->buffer + MOST_LENT;
    if (peek_port(&feed->source, spare, count) == count && memcmp(spare, feed->buffer, count) == 0)
        read_port(&feed->source, spare, count);
}

/* One read empties the pipe, so the command has had the start of what was lent, and the rest can be lent again. */
static void settle(struct feed *feed)
{
    long left = sys(read, feed->recall, feed->buffer + MOST_LENT, MOST_LENT);
    long used = feed->lent - MIN(MAX(left, 0), feed->lent); /* a command can also write to its pipe */
    feed->wanted = left > 0 ? MAX(used, PAGE) : MIN(2 * feed->wanted, MOST_LENT);
    feed->lent = 0;
    if (used > 0)
        remove_from_source(feed, used);
}

/* Returns the count, 0 at the end of the input, or -errno. */
static long lend(struct feed *feed)
{
    long count = peek_port(&feed->source, feed->buffer, feed->wanted);
    if (count <= 0)
        return count;
    /* Only a pipe that was full tells its writer of a read, so it gets no more pages than these bytes fill. */
    uint32_t room = PAGE;
    while (2 * room <= count)
        room *= 2;
    sys(fcntl, feed->pipe.fd, F_SETPIPE_SZ, room); /* one that may not grow is full all the same */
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
    deallocate(feed->buffer, 2 * MOST_LENT);
    feed->buffer = NULL;
}
