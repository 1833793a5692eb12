#include "supervise/names.h"

#include "supervise/job.h"

enum {
    BACKLOG = 4096,
    ACCEPTS_PER_TURN = 32
};

static struct endpoint create_socket(void)
{
    return (struct endpoint){ must(sys(socket, AF_UNIX, SOCK_STREAM | O_CLOEXEC | O_NONBLOCK, 0), STEP_RESOURCES), 0 };
}

void create_name_sockets(struct names *names)
{
    names->name = create_socket();
    names->info = create_socket();
    names->waiters.socket = create_socket();
}

static int bind_abstract(int socket, const char *name)
{
    struct sockaddr_un address = { .family = AF_UNIX };
    size_t length = strlen(name);
    if (length == 0 || length >= sizeof address.path)
        return -EINVAL;
    memcpy(address.path + 1, name, length);
    return sys(bind, socket, &address, offsetof(struct sockaddr_un, path) + 1 + length);
}

int bind_names(struct names *names, const struct command *command)
{
    return bind_abstract(names->name.fd, command->name_address)
               ?: bind_abstract(names->info.fd, command->info_address)
               ?: bind_abstract(names->waiters.socket.fd, joined(command->name_address, "/end").text);
}

/* The waiters' socket listens whenever the info socket does, which is how Java tells this init from an older one. */
int listen_on_names(const struct names *names)
{
    return sys(listen, names->waiters.socket.fd, BACKLOG)
               ?: sys(listen, names->info.fd, BACKLOG) ?: sys(listen, names->name.fd, BACKLOG);
}

void watch_names(struct watches *watches, struct names *names)
{
    if (names->listening) {
        watch(watches, &names->name, POLLIN);
        watch(watches, &names->info, POLLIN);
        watch_waiters(watches, &names->waiters);
    }
}

/* The init's own uid is the caller's. All others, which have no id here, appear as one that Java never gives out. */
bool is_callers(int client, int own_socket)
{
    struct ucred peer, own;
    int size = sizeof peer;
    return sys(getsockopt, client, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           sys(getsockopt, own_socket, SOL_SOCKET, SO_PEERCRED, &own, &size) == 0 && peer.uid == own.uid;
}

/* Later versions only add fields at the end. */
static void describe(struct sandbox *box, int client)
{
    struct bytes description = box->main->command.description;
    uint32_t room = description.size + 128;
    struct writer reply = { .data = allocate(room), .room = room };
    if (!reply.data)
        return;
    struct sample sample = take_sample(box);
    begin_frame(&reply, FRAME_INFO);
    put32(&reply, PROTOCOL_MAGIC);
    put32(&reply, MESSAGE_VERSION);
    put32(&reply, box->features);
    put32(&reply, box->main->host_pid);
    put64(&reply, clock_nanos(CLOCK_REALTIME) - (now() - box->main->started));
    put32(&reply, sample.processes);
    put64(&reply, sample.cpu_time);
    put64(&reply, sample.memory);
    put_bytes(&reply, description.data, description.size);
    end_frame(&reply);
    /* It fits in a new socket's buffer. A client that has left gets nothing. */
    sys(sendto, client, reply.data, reply.size, MSG_DONTWAIT | MSG_NOSIGNAL);
    deallocate(reply.data, room);
}

static void answer(struct sandbox *box, struct endpoint *socket)
{
    for (int i = 0; socket->ready && i < ACCEPTS_PER_TURN; i++) {
        int client = sys(accept4, socket->fd, NULL, NULL, O_CLOEXEC);
        if (client < 0)
            break;
        struct pollfd left = { client, 0, 0 };
        /* A reply takes a sample, so there is one a turn. */
        if (socket == &box->names.info && is_callers(client, socket->fd) &&
            sys(ppoll, &left, 1, &(struct timespec){ 0 }, NULL, 0) == 0) {
            describe(box, client);
            socket->ready = 0;
        }
        release(&client);
    }
}

void answer_names(struct sandbox *box)
{
    answer(box, &box->names.name);
    answer(box, &box->names.info);
    admit_waiters(box);
}

void close_names(struct sandbox *box)
{
    struct names *names = &box->names;
    /* In this order, whoever gets the name also gets the other sockets. */
    close_endpoint(&names->info);
    refuse_waiters(box);
    close_endpoint(&names->name);
    names->listening = false;
}
