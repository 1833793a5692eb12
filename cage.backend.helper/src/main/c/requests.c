#include "helper.h"
#include "sys/door.h"
#include "sys/spawn.h"

enum {
    LARGEST_REQUEST = 4 * PATH_MAX,
    LONGEST_REPLY = 128 << 10
};

/* As in StreamSource.Kind. */
enum {
    OPEN_NOTHING,
    OPEN_PIPE,
    OPEN_INHERITED,
    OPEN_READ,
    OPEN_WRITE,
    OPEN_APPEND
};

static bool reply(const struct client *client, long error, int a, int b, int c, int d)
{
    const int32_t numbers[] = { -MIN(error, 0), a, b, c, d };
    return sys(sendto, client->socket, numbers, sizeof numbers, MSG_DONTWAIT | MSG_NOSIGNAL) == sizeof numbers &&
           error >= 0;
}

static int take_process(const struct helper *helper, struct reader *request)
{
    int pid = take32(request);
    long start_time = take64(request);
    return request->bad ? -EPROTO : open_process(helper->proc, pid, start_time);
}

static int open_stream(struct client *client, int i, uint32_t kind, const char *path)
{
    int ends[2], result;
    switch (kind) {
    case OPEN_NOTHING:
        return 0;
    case OPEN_PIPE:
        if ((result = sys(pipe2, ends, O_CLOEXEC)) < 0)
            return result;
        client->far_ends[i] = ends[i == 0];
        return client->streams[i] = ends[i > 0];
    case OPEN_INHERITED:
        return client->streams[i] = sys(fcntl, i, F_DUPFD_CLOEXEC, 0);
    case OPEN_READ:
    case OPEN_WRITE:
    case OPEN_APPEND: {
        int flags = kind == OPEN_READ ? O_RDONLY : O_WRONLY | O_CREAT | (kind == OPEN_APPEND ? O_APPEND : 0);
        int file = client->streams[i] = open_at(AT_FDCWD, path, flags | O_NONBLOCK);
        if (file == -ENXIO && kind != OPEN_READ)
            return client->streams[i] = open_at(AT_FDCWD, path, O_PATH);
        return file < 0 ? file : sys(fcntl, file, F_SETFL, flags);
    }
    default:
        return -EPROTO;
    }
}

static bool open_streams(struct client *client, struct reader *request)
{
    for (int i = 0; i < 3; i++) {
        uint32_t kind = take32(request);
        const char *path = take_text(request);
        int result = request->bad || client->streams[i] >= 0 ? -EPROTO : open_stream(client, i, kind, path);
        if (result < 0)
            return reply(client, result, i, 0, 0, 0);
    }
    return reply(client, 0, 0, client->far_ends[0], client->far_ends[1], client->far_ends[2]);
}

static void spawn(const struct helper *helper, const struct client *client)
{
    const int fds[STAGE_FDS] = { client->streams[0], client->streams[1], client->streams[2], client->socket,
                                 helper->jvm };
    int stage;
    int error = spawn_stage(helper->init, fds, false, &stage);
    release(&stage);
    if (error)
        send_failure(client->socket, STEP_SPAWN, error, 0);
}

static void enter(const struct helper *helper, const struct client *client, struct reader *request)
{
    int init = take_process(helper, request);
    int error = init < 0 ? init : knock_at(init, client->socket, helper->jvm, client->streams, 3);
    if (error)
        send_failure(client->socket, STEP_ENTER, error, 0);
    release(&init);
}

static void send_signal(const struct helper *helper, const struct client *client, struct reader *request)
{
    int process = take_process(helper, request);
    long result = process < 0 ? process : sys(pidfd_send_signal, process, take32(request), NULL, 0);
    release(&process);
    reply(client, result == -ESRCH ? 0 : result, 0, 0, 0, 0);
}

static bool watch_process(const struct helper *helper, struct client *client, struct reader *request)
{
    client->awaited = take_process(helper, request);
    if (client->awaited < 0)
        reply(client, client->awaited == -ESRCH ? 0 : client->awaited, 0, 0, 0, 0);
    return client->awaited >= 0;
}

static bool dial(struct client *client, struct reader *request)
{
    struct bytes name = take_bytes(request);
    struct sockaddr_un address = { .family = AF_UNIX };
    if (request->bad || name.size >= sizeof address.path)
        return reply(client, -EPROTO, 0, 0, 0, 0);
    memcpy(address.path + 1, name.data, name.size);
    struct ucred peer = { 0 };
    int size = sizeof peer;
    client->dialled = true;
    long result = client->awaited = sys(socket, AF_UNIX, SOCK_STREAM | O_CLOEXEC | O_NONBLOCK, 0);
    if (result >= 0)
        result = sys(connect, client->awaited, &address, offsetof(struct sockaddr_un, path) + 1 + name.size);
    if (result >= 0)
        result = sys(getsockopt, client->awaited, SOL_SOCKET, SO_PEERCRED, &peer, &size);
    return reply(client, result, peer.pid, peer.uid, 0, 0);
}

/* Java writes a request in one piece. This reads no further, since what follows is for the init. */
static bool receive(int socket, void *bytes, size_t size)
{
    return size == 0 || sys(recvfrom, socket, bytes, size, MSG_DONTWAIT) == (long)size;
}

bool serve_request(const struct helper *helper, struct client *client)
{
    uint32_t header[2];
    char body[LARGEST_REQUEST];
    if (!receive(client->socket, header, sizeof header) || header[1] > sizeof body ||
        !receive(client->socket, body, header[1]))
        return false;
    struct reader request = { body, body + header[1], false };
    switch (header[0]) {
    case REQUEST_STREAMS:
        return open_streams(client, &request);
    case REQUEST_WATCH:
        return watch_process(helper, client, &request);
    case REQUEST_DIAL:
        return dial(client, &request);
    case REQUEST_SPAWN:
        spawn(helper, client);
        break;
    case REQUEST_ENTER:
        enter(helper, client, &request);
        break;
    case REQUEST_SIGNAL:
        send_signal(helper, client, &request);
        break;
    }
    return false;
}

bool serve_awaited(struct client *client)
{
    if (!client->dialled) {
        reply(client, 0, 0, 0, 0, 0);
        return false;
    }
    /* A peer that sends more than Java takes at once is cut off. */
    char bytes[LONGEST_REPLY];
    long size = sys(recvfrom, client->awaited, bytes, sizeof bytes, MSG_DONTWAIT);
    return size > 0 && sys(sendto, client->socket, bytes, size, MSG_DONTWAIT | MSG_NOSIGNAL) == size;
}

void release_client(struct client *client)
{
    for (int i = 0; i < 3; i++) {
        release(&client->streams[i]);
        release(&client->far_ends[i]);
    }
    release(&client->awaited);
    release(&client->socket);
}
