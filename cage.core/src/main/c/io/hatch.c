#include "io/hatch.h"

#include "io/alarm.h"
#include "sandbox.h"
#include "sys/door.h"

enum {
    REQUESTS_PER_TURN = 16
};

void create_hatch(struct sandbox *box)
{
    struct hatch *hatch = &box->hatch;
    *hatch = (struct hatch){ NO_ENDPOINT, { NO_ENDPOINT, NO_ENDPOINT }, NULL, 0 };
    if (has_gateway(box))
        hatch->listener.fd = must(sys(socket, AF_UNIX, SOCK_STREAM | O_CLOEXEC | O_NONBLOCK, 0), STEP_RESOURCES);
}

void open_hatch(struct sandbox *box, const char *path)
{
    if (!has_gateway(box))
        return;
    int way = must(bind_unnamed(box->hatch.listener.fd, path), STEP_HATCH);
    must(sys(listen, box->hatch.listener.fd, GATEWAYS), STEP_HATCH);
    char room[FRAME_HEADER + sizeof way];
    struct writer report = { .data = room, .room = sizeof room };
    begin_frame(&report, FRAME_HATCH);
    put32(&report, way);
    end_frame(&report);
    must(sys(sendto, CHANNEL_FD, room, report.size, MSG_NOSIGNAL), STEP_PROTOCOL);
}

void watch_hatch(struct watches *watches, struct hatch *hatch)
{
    watch(watches, &hatch->listener, POLLIN);
    for (size_t i = 0; i < GATEWAYS; i++)
        watch(watches, &hatch->gateways[i], POLLIN);
}

/* It gets a copy of each packet with which the kernel refuses a connection to the range: a reset that has no number. */
static int create_refusal_tap(const struct plan *plan)
{
    enum {
        SOURCE = 12,
        SEQUENCE = 20 + 4,
        FLAGS = 20 + 13,
        RESET_AND_ACK = 0x14
    };
    const struct sock_filter refusals[] = {
        { BPF_LOAD_BYTE, 0, 0, FLAGS },
        { BPF_IF_EQUAL, 0, 6, RESET_AND_ACK },
        { BPF_LOAD_WORD, 0, 0, SEQUENCE },
        { BPF_IF_EQUAL, 0, 4, 0 },
        { BPF_LOAD_WORD, 0, 0, SOURCE },
        { BPF_AND_VALUE, 0, 0, plan->range_mask },
        { BPF_IF_EQUAL, 0, 1, plan->name_server & plan->range_mask },
        { BPF_RETURN, 0, 0, SEQUENCE },
        { BPF_RETURN, 0, 0, 0 },
    };
    struct sock_fprog program = { COUNT(refusals), refusals };
    int tap = sys(socket, AF_INET, SOCK_RAW | O_CLOEXEC, IPPROTO_TCP);
    if (sys(setsockopt, tap, SOL_SOCKET, SO_ATTACH_FILTER, &program, sizeof program) < 0)
        release(&tap);
    return tap;
}

static int create_socket(const struct sandbox *box, enum hatch_request request)
{
    switch (request) {
    case HATCH_STREAM:
        return sys(socket, AF_INET, SOCK_STREAM | O_CLOEXEC, 0);
    case HATCH_STREAM6:
        return sys(socket, AF_INET6, SOCK_STREAM | O_CLOEXEC, 0);
    case HATCH_DATAGRAM:
        return sys(socket, AF_INET, SOCK_DGRAM | O_CLOEXEC, 0);
    case HATCH_REFUSALS:
        return create_refusal_tap(&box->plan);
    case HATCH_CONNECTIONS:
        break;
    }
    return -EINVAL;
}

static void compose_delivery(struct knock *delivery, int socket)
{
    *delivery = (struct knock){ .fds = { socket } };
    prepare_knock(delivery, 1);
}

/* A gateway asks for no more at once than its socket has room for. */
static bool answer(struct sandbox *box, struct endpoint *gateway, enum hatch_request request)
{
    if (request == HATCH_CONNECTIONS)
        box->hatch.taker = gateway;
    int socket = planned(box, PLAN_OWN_NETWORK) ? create_socket(box, request) : -1;
    struct knock delivery;
    compose_delivery(&delivery, socket);
    bool sent = socket >= 0 && sys(sendmsg, gateway->fd, &delivery.message, MSG_DONTWAIT | MSG_NOSIGNAL) == 1;
    release(&socket);
    return sent || sys(sendto, gateway->fd, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL) == 1;
}

static void dismiss(struct hatch *hatch, struct endpoint *gateway)
{
    close_endpoint(gateway);
    if (hatch->taker == gateway)
        hatch->taker = NULL;
}

static void admit_gateway(struct hatch *hatch)
{
    int socket = sys(accept4, hatch->listener.fd, NULL, NULL, O_CLOEXEC);
    if (socket < 0)
        return;
    /* Where both places are taken, the earlier one goes. */
    if (hatch->gateways[!hatch->turn].fd < 0)
        hatch->turn = !hatch->turn;
    struct endpoint *place = &hatch->gateways[hatch->turn];
    dismiss(hatch, place);
    *place = (struct endpoint){ socket, POLLIN };
    hatch->turn = !hatch->turn;
}

void serve_hatch(struct sandbox *box)
{
    struct hatch *hatch = &box->hatch;
    if (hatch->listener.ready)
        admit_gateway(hatch);
    for (struct endpoint *gateway = hatch->gateways; gateway < hatch->gateways + GATEWAYS; gateway++) {
        uint8_t requests[REQUESTS_PER_TURN];
        long count = gateway->ready ? sys(recvfrom, gateway->fd, requests, sizeof requests, MSG_DONTWAIT) : -EAGAIN;
        bool alive = count > 0 || count == -EAGAIN;
        for (long i = 0; alive && i < count; i++)
            alive = answer(box, gateway, requests[i]);
        if (!alive)
            dismiss(hatch, gateway);
    }
}

int pass_to_gateway(const struct hatch *hatch, int socket)
{
    if (!hatch->taker)
        return -ECONNREFUSED;
    struct knock delivery;
    compose_delivery(&delivery, socket);
    long result = call_within(2 * MILLISECOND, SYS_sendmsg, hatch->taker->fd, (long)&delivery.message, MSG_NOSIGNAL);
    return result == -EPIPE ? -ECONNREFUSED : MIN(result, 0);
}
