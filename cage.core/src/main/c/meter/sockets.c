#include "meter/sockets.h"

#include "sandbox.h"

enum {
    LISTENING = 10,
    DOOR_SOCKETS = 2,
    FREE_NETLINK_SOCKETS = 32, /* the kernel has some of its own in each network */
    USUAL_BUFFER = 208 << 10,
    LARGEST_PACKET = 40 << 10, /* of a Unix stream. One that is half read is there in full. */
    SMALLEST_PACKET = 1 << 10
};

#define CHEAP_MEASUREMENT (MILLISECOND / 2)

struct census {
    struct sockets *sockets;
    bool own_network; /* all its sockets are the sandbox's */
    uint64_t bytes;
    uint64_t known;  /* Unix sockets that were listed, and their closed peers */
    uint64_t unheld; /* suspects that are still there, and were found in no process */
};

static uint64_t read_setting(const struct sandbox *box, const char *path)
{
    char text[32];
    return read_text(box->host_proc, path, text, sizeof text) > 0 ? parse_number(text) : USUAL_BUFFER;
}

void open_socket_meter(struct sandbox *box)
{
    struct sockets *sockets = &box->meter.sockets;
    sockets->diagnostics = sys(socket, AF_NETLINK, SOCK_DGRAM | O_CLOEXEC | O_NONBLOCK, NETLINK_SOCK_DIAG);
    sockets->buffer = read_setting(box, "sys/net/core/wmem_default");
}

void note_send_buffer(struct sandbox *box, uint64_t asked)
{
    /* The kernel grants twice what is asked for. */
    struct sockets *sockets = &box->meter.sockets;
    if (2 * asked > sockets->buffer) {
        uint64_t most = read_setting(box, "sys/net/core/wmem_max");
        sockets->buffer = MAX(sockets->buffer, 2 * MIN(asked, most));
    }
}

void note_open_socket(struct sandbox *box, uint64_t inode)
{
    row_of(&box->meter.sockets.open, inode);
}

/* Returns the numbers of one of the attributes that follow a message's first `skipped` bytes, or NULL. */
static const uint32_t *attribute(const struct nlmsghdr *message, size_t skipped, int type)
{
    for (size_t at = sizeof *message + skipped; at + sizeof(struct nlattr) < message->length;) {
        const struct nlattr *found = (const struct nlattr *)((const char *)message + at);
        if (found->type == type)
            return (const uint32_t *)(found + 1);
        at += (MAX(found->length, sizeof *found) + 3) & ~3;
    }
    return NULL;
}

static void count_unix(struct census *census, const struct nlmsghdr *message)
{
    const struct unix_diag_msg *socket = (const struct unix_diag_msg *)(message + 1);
    const uint32_t *memory = attribute(message, sizeof *socket, UNIX_DIAG_MEMINFO);
    const uint32_t *peer = attribute(message, sizeof *socket, UNIX_DIAG_PEER);
    const uint32_t *queue = attribute(message, sizeof *socket, UNIX_DIAG_RQLEN);
    bool held = find_row(&census->sockets->open, socket->inode), stream = socket->type == SOCK_STREAM;
    if (!memory || !queue || !(held || census->own_network))
        return;
    census->known++;
    census->bytes += memory[SK_MEMINFO_WMEM_ALLOC];
    if (!peer || *peer != 0)
        return;
    /* The peer is closed, and its account cannot be read. At worst each unread byte came in a packet of its own. */
    uint64_t full = census->sockets->buffer;
    census->known += stream;
    if (*queue > 0 && stream)
        census->bytes += MIN(LARGEST_PACKET + (uint64_t)*queue * SMALLEST_PACKET, full);
    else if (*queue > 0 && !census->own_network)
        census->bytes += full;
}

static void count_inet(struct census *census, const struct nlmsghdr *message)
{
    const struct inet_diag_msg *socket = (const struct inet_diag_msg *)(message + 1);
    const uint32_t *memory = attribute(message, sizeof *socket, INET_DIAG_SKMEMINFO);
    if (memory && (census->own_network || find_row(&census->sockets->open, socket->inode)))
        census->bytes += (uint64_t)memory[SK_MEMINFO_RMEM_ALLOC] + memory[SK_MEMINFO_WMEM_QUEUED];
}

/* The kernel writes each part of its answer during the call that asks for it, so none is waited for. */
static void ask(int diagnostics, const void *question, size_t size, struct census *census,
                void (*count)(struct census *, const struct nlmsghdr *))
{
    _Alignas(struct nlmsghdr) char buffer[16 << 10];
    struct nlmsghdr head = { sizeof head + size, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST | NLM_F_DUMP, 0, 0 };
    memcpy(buffer, &head, sizeof head);
    memcpy(buffer + sizeof head, question, size);
    sys(write, diagnostics, buffer, head.length);
    for (long length; (length = sys(read, diagnostics, buffer, sizeof buffer)) > 0;)
        for (long at = 0; at < length;) {
            const struct nlmsghdr *message = (const struct nlmsghdr *)(buffer + at);
            if (message->type == SOCK_DIAG_BY_FAMILY)
                count(census, message);
            at += (MAX(message->length, sizeof *message) + 3) & ~3;
        }
}

static void ask_unix(struct census *census, void (*count)(struct census *, const struct nlmsghdr *))
{
    struct unix_diag_req question = {
        AF_UNIX, 0, ~0u, 0, UDIAG_SHOW_PEER | UDIAG_SHOW_RQLEN | UDIAG_SHOW_MEMINFO, { 0 }
    };
    ask(census->sockets->diagnostics, &question, sizeof question, census, count);
}

static void ask_inet(int diagnostics, int family, int protocol, struct census *census)
{
    struct inet_diag_req question = { family, protocol, 1 << (INET_DIAG_SKMEMINFO - 1), ~(1u << LISTENING), { 0 } };
    ask(diagnostics, &question, sizeof question, census, count_inet);
}

/* A line of the table is "NAME SIZE SOCKETS ...". Its counts include sockets that are closed and not yet freed. */
static uint64_t sockets_of(const char *protocols, const char *name)
{
    return parse_number(after_word(after_word(keyed_text(protocols, name))));
}

static uint64_t measure(struct sandbox *box)
{
    struct sockets *sockets = &box->meter.sockets;
    struct census census = { .sockets = sockets, .own_network = planned(box, PLAN_OWN_NETWORK) };
    char protocols[4096];
    read_text(box->host_proc, "self/net/protocols", protocols, sizeof protocols);

    uint64_t unix_sockets = sockets_of(protocols, "UNIX ") + sockets_of(protocols, "UNIX-STREAM");
    if (unix_sockets > DOOR_SOCKETS)
        ask_unix(&census, count_unix);
    static const struct {
        char name[8];
        int family, protocol;
    } kinds[] = { { "TCP ", AF_INET, IPPROTO_TCP },
                  { "UDP ", AF_INET, IPPROTO_UDP },
                  { "TCPv6", AF_INET6, IPPROTO_TCP },
                  { "UDPv6", AF_INET6, IPPROTO_UDP } };
    for (size_t i = 0; i < COUNT(kinds); i++)
        if (sockets_of(protocols, kinds[i].name) > 0)
            ask_inet(sockets->diagnostics, kinds[i].family, kinds[i].protocol, &census);
    if (!census.own_network)
        return census.bytes;

    /* What a Unix socket has sent stays in its account once it is closed and unlisted. So it counts as full. */
    uint64_t unlisted = unix_sockets - MIN(unix_sockets, MAX(census.known, DOOR_SOCKETS));
    uint64_t netlink = sockets_of(protocols, "NETLINK");
    return census.bytes + unlisted * sockets->buffer + (netlink - MIN(netlink, FREE_NETLINK_SOCKETS)) * USUAL_BUFFER;
}

uint64_t bytes_in_sockets(struct sandbox *box)
{
    struct sockets *sockets = &box->meter.sockets;
    uint64_t start = now();
    if (!planned(box, PLAN_OWN_NETWORK) && sockets->open.count == 0) {
        sockets->bytes = 0;
    } else if (start >= sockets->next) {
        sockets->bytes = measure(box);
        /* The kernel walks tables that the whole host shares. That is to take at most a fifth of the time. */
        uint64_t cost = now() - start;
        sockets->next = cost < CHEAP_MEASUREMENT ? 0 : start + 5 * cost;
    }
    sockets->open.count = 0;
    return sockets->bytes;
}

static void add_suspect(struct census *census, const struct nlmsghdr *message)
{
    row_of(&census->sockets->suspects, ((const struct unix_diag_msg *)(message + 1))->inode);
}

static void count_suspect(struct census *census, const struct nlmsghdr *message)
{
    uint64_t inode = ((const struct unix_diag_msg *)(message + 1))->inode;
    census->unheld += find_row(&census->sockets->suspects, inode) && !find_row(&census->sockets->open, inode);
}

/* One that is made or closed during the search is missing from one of the two lists. */
bool is_a_socket_in_flight(struct sandbox *box, uint64_t (*search)(struct sandbox *))
{
    struct sockets *sockets = &box->meter.sockets;
    struct census census = { .sockets = sockets };
    if (!planned(box, PLAN_OWN_NETWORK))
        return false;
    sockets->open.count = sockets->suspects.count = 0;
    ask_unix(&census, add_suspect);
    search(box);
    ask_unix(&census, count_suspect);
    return census.unheld > DOOR_SOCKETS;
}
