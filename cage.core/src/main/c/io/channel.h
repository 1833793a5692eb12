/* Frames to and from a caller. Nothing here blocks, so a caller that is paused or stopped holds nothing up. */
#pragma once

#include "io/watch.h"
#include "sys/wire.h"

enum {
    CAPTURE_CHUNK = 64 << 10
};

struct frame_buffer {
    uint32_t type, size; /* as they lie in the header */
    char *data;
};

struct channel {
    struct endpoint socket;
    struct frame_buffer incoming;
    uint32_t received; /* bytes of the incoming frame, with its header */
    struct writer outgoing;
    uint32_t sent;
};

/* Returns 0 or -errno. The channel owns the socket either way. */
int open_channel(struct channel *channel, int socket);
void close_channel(struct channel *channel);
void watch_channel(struct watches *watches, struct channel *channel);

/* Returns 0 and hands over a whole frame, -EAGAIN, or another -errno once the channel is of no more use. */
int receive_frame(struct channel *channel, struct frame_buffer *frame);
void free_frame(struct frame_buffer *frame);

static inline struct reader frame_reader(const struct frame_buffer *frame)
{
    return (struct reader){ frame->data, frame->data + frame->size, false };
}

/* Sends what it can. `outgoing` has room for a chunk of captured output, while it is empty, and for all reports. */
void flush_channel(struct channel *channel);

static inline bool channel_is_flushed(const struct channel *channel)
{
    return channel->outgoing.size == 0;
}
