#include "io/relay.h"

#include "sys/files.h"

enum {
    BUFFER_SIZE = CAPTURE_CHUNK,
    MOST_IN_A_TERMINAL = 256 << 10
};

#define LONGEST_PAUSE (50 * MILLISECOND)

int open_relay(struct relay *relay, int proc, struct port from, struct port to)
{
    relay->proc = proc;
    relay->from = from;
    relay->to = to;
    relay->buffer = allocate(BUFFER_SIZE);
    return relay->buffer ? try_opening(proc, &relay->to) : -ENOMEM;
}

void close_relay(struct relay *relay)
{
    relay->lost |= relay->start < relay->end || relay->owed > 0;
    close_endpoint(&relay->from.endpoint);
    close_endpoint(&relay->to.endpoint);
    deallocate(relay->buffer, BUFFER_SIZE);
    relay->buffer = NULL;
    relay->start = relay->end = relay->owed = 0;
}

bool lacks_reader(const struct relay *relay)
{
    return relay->to.kind == PORT_UNOPENED && relay->to.endpoint.fd >= 0;
}

/* Nothing tells of a FIFO's first reader but an open, and one that waited for it would stop the init. */
static int look_for_reader(struct relay *relay)
{
    if (now() < relay->next_try)
        return 0;
    relay->pause = MIN(2 * relay->pause + MILLISECOND, LONGEST_PAUSE);
    relay->next_try = now() + relay->pause;
    return try_opening(relay->proc, &relay->to);
}

static bool can_take_more(const struct relay *relay)
{
    bool queued = relay->capture && relay->capture_left > 0 && !channel_is_flushed(relay->capture);
    return relay->from.endpoint.fd >= 0 && relay->start == relay->end && !queued;
}

void watch_relay(struct watches *watches, struct relay *relay)
{
    relay->from.endpoint.ready = 0;
    if (can_take_more(relay)) {
        watch(watches, &relay->from.endpoint, POLLIN);
        if (relay->owed)
            watch_clock(watches, 0);
    }
    if (lacks_reader(relay))
        watch_clock(watches, relay->next_try);
    else
        watch(watches, &relay->to.endpoint, relay->start < relay->end ? POLLOUT : 0);
}

static void capture(struct relay *relay, uint32_t count)
{
    uint32_t kept = MIN(count, relay->capture_left);
    relay->dropped += count - kept;
    relay->capture_left -= kept;
    if (kept > 0) {
        struct writer *out = &relay->capture->outgoing;
        begin_frame(out, FRAME_OUTPUT);
        put32(out, relay->stream);
        put_bytes(out, relay->buffer, kept);
        end_frame(out);
        flush_channel(relay->capture);
    }
}

static void take_more(struct relay *relay)
{
    long count = read_port(&relay->from, relay->buffer, BUFFER_SIZE);
    if (count == -EAGAIN) {
        relay->owed = 0;
        return;
    }
    if (count <= 0) {
        close_endpoint(&relay->from.endpoint);
        relay->owed = 0;
        return;
    }
    relay->owed -= MIN(relay->owed, (uint64_t)count);
    if (relay->allowance) {
        relay->overflowed |= (uint64_t)count > *relay->allowance;
        count = MIN((uint64_t)count, *relay->allowance);
        *relay->allowance -= count;
    }
    relay->start = 0;
    relay->end = relay->to.endpoint.fd < 0 ? 0 : count;
    if (relay->capture)
        capture(relay, count);
}

/* Returns false once the destination takes no more. */
static bool pass_on(struct relay *relay)
{
    const struct port *to = &relay->to;
    if (lacks_reader(relay)) {
        relay->lost = look_for_reader(relay) < 0;
        return !relay->lost;
    }
    if (relay->start == relay->end)
        return !(to->endpoint.ready & (POLLERR | POLLHUP));
    if (relay->full && !to->endpoint.ready)
        return true;
    long count = write_port(to, relay->buffer + relay->start, relay->end - relay->start);
    relay->start += MAX(count, 0);
    /* The command may have ended already, and then only the caller can learn that a disk was full. */
    relay->lost |= count < 0 && count != -EAGAIN && count != -EPIPE;
    relay->full = relay->start < relay->end;
    return count >= 0 || (count == -EAGAIN && !(to->endpoint.ready & (POLLERR | POLLHUP)));
}

void pump_relay(struct relay *relay)
{
    if (!relay_is_open(relay))
        return;
    if (can_take_more(relay) && (relay->from.endpoint.ready || relay->owed))
        take_more(relay);
    bool refused = !pass_on(relay);
    if (refused) {
        close_endpoint(&relay->to.endpoint);
        relay->start = relay->end = relay->owed = 0;
    }
    /* Closing the source gives a running command the SIGPIPE that it would have had without a relay. */
    if ((refused && !relay->draining) || ((relay->from.endpoint.fd < 0 || relay->last) && is_drained(relay)))
        close_relay(relay);
    relay->from.endpoint.ready = relay->to.endpoint.ready = 0;
}

void begin_draining(struct relay *relay)
{
    if (relay->from.endpoint.fd < 0)
        return;
    relay->draining = true;
    /* A terminal does not count what is still on its way through it. */
    int waiting = MOST_IN_A_TERMINAL;
    if (sys(ioctl, relay->from.endpoint.fd, TCGETS, &(struct termios){ 0 }) < 0)
        sys(ioctl, relay->from.endpoint.fd, FIONREAD, &waiting);
    relay->owed = waiting;
}

bool is_drained(const struct relay *relay)
{
    /* Even with nothing to pass on, a FIFO's reader would wait for ever for a writer that has left. */
    return relay->owed == 0 && relay->start == relay->end && !lacks_reader(relay);
}
