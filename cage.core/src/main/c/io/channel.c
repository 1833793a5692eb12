#include "io/channel.h"

enum {
    OUTGOING_ROOM = CAPTURE_CHUNK + 3 * PATH_MAX
};

int open_channel(struct channel *channel, int socket)
{
    *channel = (struct channel){ .socket = { socket, 0 } };
    channel->outgoing = (struct writer){ .data = allocate(OUTGOING_ROOM), .room = OUTGOING_ROOM };
    return channel->outgoing.data ? 0 : -ENOMEM;
}

void close_channel(struct channel *channel)
{
    close_endpoint(&channel->socket);
    free_frame(&channel->incoming);
    deallocate(channel->outgoing.data, channel->outgoing.room);
    channel->outgoing = (struct writer){ 0 };
}

void watch_channel(struct watches *watches, struct channel *channel)
{
    watch(watches, &channel->socket, channel_is_flushed(channel) ? POLLIN : POLLIN | POLLOUT);
}

/* Reads until `received` reaches `end`; `to` is where byte `start` of the frame belongs. */
static int fill(struct channel *channel, void *to, uint32_t start, uint32_t end)
{
    while (channel->received < end) {
        char *next = (char *)to + (channel->received - start);
        long count = sys(recvfrom, channel->socket.fd, next, end - channel->received, MSG_DONTWAIT);
        if (count <= 0)
            return count == 0 ? -EPIPE : count;
        channel->received += count;
    }
    return 0;
}

int receive_frame(struct channel *channel, struct frame_buffer *frame)
{
    struct frame_buffer *incoming = &channel->incoming;
    int error = fill(channel, incoming, 0, FRAME_HEADER);
    if (error)
        return error;
    if (incoming->size > LARGEST_FRAME)
        return -EPROTO;
    if (!incoming->data && !(incoming->data = allocate(incoming->size)))
        return -ENOMEM;
    error = fill(channel, incoming->data, FRAME_HEADER, FRAME_HEADER + incoming->size);
    if (error)
        return error;
    *frame = *incoming;
    incoming->data = NULL;
    channel->received = 0;
    return 0;
}

void free_frame(struct frame_buffer *frame)
{
    deallocate(frame->data, frame->size);
    frame->data = NULL;
}

void flush_channel(struct channel *channel)
{
    struct writer *outgoing = &channel->outgoing;
    while (channel->sent < outgoing->size) {
        long count = sys(sendto, channel->socket.fd, outgoing->data + channel->sent, outgoing->size - channel->sent,
                         MSG_DONTWAIT | MSG_NOSIGNAL);
        if (count == -EAGAIN || count == -ENOMEM || count == -ENOBUFS)
            return; /* to try again: a caller would wait for ever for a report that was dropped */
        if (count < 0)
            break; /* the caller has let go, and reading will show it */
        channel->sent += count;
    }
    channel->sent = outgoing->size = 0;
}
