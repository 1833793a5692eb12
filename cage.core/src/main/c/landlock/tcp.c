#include "landlock/tcp.h"

#include "io/alarm.h"

#define LONGEST_HANDSHAKE SECOND

enum {
    LOOPBACK = 0x7f000001,
    BACKLOG = 64,
    DNS_PORT = 53
};

static int name_of(int socket, struct sockaddr_in *name)
{
    int size = sizeof *name;
    return sys(getsockname, socket, name, &size);
}

static int open_meeting_point(struct supervisor *supervisor)
{
    if (supervisor->meeting_point > 0)
        return supervisor->meeting_point;
    struct sockaddr_in any_port = { AF_INET, 0, __builtin_bswap32(LOOPBACK), { 0 } };
    int listener = sys(socket, AF_INET, SOCK_STREAM | O_CLOEXEC | O_NONBLOCK, 0);
    int error = listener < 0 ? listener : sys(bind, listener, &any_port, sizeof any_port);
    /* A far end that is dropped resets the command's, which would otherwise hold one of the host's ports. */
    const int reset_on_close[] = { true, 0 };
    if (!error)
        error = sys(setsockopt, listener, SOL_SOCKET, SO_LINGER, reset_on_close, sizeof reset_on_close);
    if (error || (error = sys(listen, listener, BACKLOG)))
        release(&listener);
    return error ? error : (supervisor->meeting_point = listener);
}

/* Anyone on the host can connect to the meeting point, and is turned away. Without `wanted`, all are. */
static int accept_from(int listener, const struct sockaddr_in *wanted)
{
    for (int i = 0; i < 2 * BACKLOG; i++) {
        struct sockaddr_in peer = { 0 };
        int size = sizeof peer;
        if (wanted)
            call_within(LONGEST_HANDSHAKE, SYS_ppoll, (long)&(struct pollfd){ listener, POLLIN, 0 }, 1, 0);
        int socket = sys(accept4, listener, &peer, &size, O_CLOEXEC);
        if (socket < 0 || (wanted && peer.address == wanted->address && peer.port == wanted->port))
            return socket;
        release(&socket);
    }
    return -EAGAIN;
}

int create_tcp_pair(struct sandbox *box, uint32_t type, int *far)
{
    int listener = open_meeting_point(&box->supervisor);
    if (listener < 0)
        return listener;
    accept_from(listener, NULL);
    struct sockaddr_in point, own;
    int near = sys(socket, AF_INET, SOCK_STREAM | O_CLOEXEC, 0);
    int error = near < 0 ? near : name_of(listener, &point);
    if (!error)
        error = call_within(LONGEST_HANDSHAKE, SYS_connect, near, (long)&point, sizeof point);
    if (!error)
        error = name_of(near, &own);
    if (!error)
        error = sys(fcntl, near, F_SETFL, type & O_NONBLOCK);
    *far = error ? error : accept_from(listener, &own);
    if (*far < 0)
        release(&near);
    return *far < 0 ? *far : near;
}

static bool allows_port(const struct sandbox *box, uint32_t port)
{
    struct list ports = box->plan.connect_ports;
    bool listed = !planned(box, PLAN_LIMIT_CONNECT);
    for (uint32_t i = 0; i < ports.count; i++)
        listed |= take32(&ports.items) == port;
    return listed;
}

long serve_tcp_address(const struct call *call, int near, int far)
{
    const struct sandbox *box = call->box;
    struct sockaddr_in to;
    int error =
        (uint32_t)call->arguments[2] < sizeof to ? -EINVAL : read_memory(call, call->arguments[1], &to, sizeof to);
    if (error || to.family != AF_INET)
        return error ? error : -EAFNOSUPPORT;
    /* Some clients ask for any port before they connect, and have one already. */
    if (call->number == SYS_bind)
        return to.port || to.address ? -EACCES : 0;

    uint32_t address = __builtin_bswap32(to.address), port = __builtin_bswap16(to.port);
    if ((address ^ box->plan.name_server) & box->plan.range_mask)
        return address >> 24 == LOOPBACK >> 24 ? -ECONNREFUSED : -ENETUNREACH;
    if (!allows_port(box, port) && !(address == box->plan.name_server && port == DNS_PORT))
        return -EACCES;
    error = pass_to_gateway(&box->hatch, far);
    /* The gateway reads the port and the address first. A command that writes before them only chooses others. */
    if (!error)
        sys(sendto, near, &to.port, sizeof to.port + sizeof to.address, MSG_DONTWAIT | MSG_NOSIGNAL);
    return error == -EAGAIN ? WAIT_AGAIN : error;
}
