/*
 * A command's sockets: Unix ones, and those of tcp.h. An address is in memory, so the init binds and connects. A
 * container may deny it the command's descriptors, so it makes each socket too, and keeps a copy for as long as it may
 * be needed.
 */
#include "io/alarm.h"
#include "landlock/services.h"
#include "landlock/tcp.h"
#include "setup/ruleset.h"

enum {
    MOST_SOCKETS = 256,
    FAMILY_SIZE = offsetof(struct sockaddr_un, path),
    PREFIX_SIZE = 16
};

/* The marks of the sockets that are kept. */
enum {
    FRESH,
    BOUND,
    WAITING, /* for room in its server's backlog */
    REFUSED  /* and so most likely closed */
};

struct address {
    struct sockaddr_un local;
    char end; /* for a path that fills it */
    uint32_t size;
};

/* Returns that of a TCP socket, or 0. */
static int far_end(const struct row *socket)
{
    return socket->value;
}

/* The init's copy may be the last, whose close waits for as long as the command has asked it to linger. */
static void close_copy(int socket)
{
    if (socket >= 0)
        call_within(MILLISECOND, SYS_close, socket, 0, 0);
}

static void let_go(struct table *sockets, struct row *socket)
{
    if (far_end(socket))
        sys(close, far_end(socket));
    close_copy(socket->handle);
    remove_row(sockets, socket);
}

/* Nothing tells when the command closes one. Inodes are numbered in the order of their creation. */
static void drop_oldest(struct table *sockets)
{
    struct row *socket = sockets->rows;
    while (socket < sockets->rows + sockets->count && socket->mark != REFUSED)
        socket++;
    let_go(sockets, socket < sockets->rows + sockets->count ? socket : sockets->rows);
}

/* The init's copy alone may be what holds a name. Returns whether there was any. */
static bool drop_bound(struct table *sockets)
{
    size_t before = sockets->count;
    for (size_t i = before; i-- > 0;)
        if (sockets->rows[i].mark == BOUND)
            let_go(sockets, &sockets->rows[i]);
    return sockets->count < before;
}

long serve_socket(const struct call *call)
{
    struct table *sockets = &call->box->supervisor.sockets;
    if (sockets->count == MOST_SOCKETS)
        drop_oldest(sockets);
    uint32_t type = call->arguments[1];
    int far = -1;
    int socket = (int)call->arguments[0] == AF_INET ? create_tcp_pair(call->box, type, &far)
                                                    : sys(socket, AF_UNIX, type | O_CLOEXEC, call->arguments[2]);
    long result = hand_over(call, socket, type & O_CLOEXEC);
    struct statx status;
    if (result >= 0 && status_at(socket, "", 0, &status) == 0) {
        *row_of(sockets, status.inode) = (struct row){ status.inode, MAX(far, 0), socket, FRESH };
    } else {
        release(&far);
        close_copy(socket);
    }
    return result;
}

/* Returns the inode of the call's socket, or -errno. */
static long inode_of(const struct call *call)
{
    struct statx status;
    int fd = call->arguments[0];
    if (fd < 0 || status_at(call->box->host_proc, descriptor_link(call->thread, fd).text, 0, &status) < 0)
        return -EBADF;
    return is_type(&status, S_IFSOCK) ? (long)status.inode : -ENOTSOCK;
}

long serve_listen(const struct call *call)
{
    struct table *sockets = &call->box->supervisor.sockets;
    struct row *socket = find_row(sockets, inode_of(call));
    if (socket)
        let_go(sockets, socket);
    return LET_KERNEL_ANSWER;
}

bool awaits_server(const struct call *call)
{
    const struct row *socket =
        call->number == SYS_connect ? find_row(&call->box->supervisor.sockets, inode_of(call)) : NULL;
    return socket && socket->mark == WAITING;
}

/* Many kernels drop an answer that meets a signal. The call then comes again, and must not fail for having been made.
 */
void note_interruption(struct supervisor *supervisor, int thread)
{
    struct row *made = find_row(&supervisor->addressed, thread);
    if (made)
        made->mark = true;
}

void forget_answer(const struct call *call)
{
    struct table *addressed = &call->box->supervisor.addressed;
    struct row *made = find_row(addressed, call->thread);
    if (made && !made->mark)
        remove_row(addressed, made);
}

static bool was_made(const struct call *call, long inode)
{
    struct table *addressed = &call->box->supervisor.addressed;
    const struct row *made = find_row(addressed, call->thread);
    bool same = made && made->value == (uint64_t)inode && made->handle == call->number;
    remove_key(addressed, call->thread);
    return same;
}

/* Abstract names get a prefix that is the sandbox's alone. One that getsockname gave has it already. */
static int make_private(const struct sandbox *box, struct address *address)
{
    const char *folder = box->plan.private_folder, *prefix = folder + strlen(folder) - PREFIX_SIZE;
    char *name = address->local.path + 1;
    size_t length = address->size - FAMILY_SIZE - 1, room = sizeof address->local.path - 1 - PREFIX_SIZE;
    if (length >= PREFIX_SIZE && memcmp(name, prefix, PREFIX_SIZE) == 0)
        return 0;
    /* Many programs pass the whole structure, with zeros after the name. */
    for (; length > room; length--)
        if (name[length - 1])
            return -ENAMETOOLONG;
    for (size_t i = length; i-- > 0;)
        name[PREFIX_SIZE + i] = name[i];
    memcpy(name, prefix, PREFIX_SIZE);
    address->size = FAMILY_SIZE + 1 + PREFIX_SIZE + length;
    return 0;
}

static bool set_path(struct address *address, const char *path)
{
    size_t length = strlen(path);
    if (length > sizeof address->local.path)
        return false;
    memcpy(address->local.path, path, length);
    address->size = FAMILY_SIZE + length;
    return true;
}

/* A server's backlog may stay full for as long as it likes. */
static long connect_to(int socket, const struct address *address)
{
    long result = call_within(2 * MILLISECOND, SYS_connect, socket, (long)&address->local, address->size);
    return result == -EAGAIN && !(sys(fcntl, socket, F_GETFL) & O_NONBLOCK) ? WAIT_AGAIN : result;
}

static long connect_by_path(const struct call *call, int socket, struct address *address, const struct route *route)
{
    int server = open_at(AT_FDCWD, route->real, O_PATH);
    if (server < 0)
        return server;
    set_path(address, phrase("/proc/self/fd/", server, "").text);
    long result = is_reachable_socket(call->box, server) ? connect_to(socket, address) : -EACCES;
    release(&server);
    return result;
}

struct binding {
    int socket, folder, ruleset;
    uint32_t umask;
    const struct address *address;
    long result;
};

static void bind_confined(void *argument)
{
    struct binding *binding = argument;
    sys(umask, binding->umask);
    long error = sys(fchdir, binding->folder);
    if (!error)
        error = enforce_ruleset(binding->ruleset);
    binding->result = error ? error : sys(bind, binding->socket, &binding->address->local, binding->address->size);
    exit_now(0);
}

static uint32_t umask_of(const struct call *call)
{
    char status[256];
    read_text(call->box->host_proc, phrase("", call->thread, "/status").text, status, sizeof status);
    uint64_t digits = keyed_number(status, "Umask:");
    return digits / 100 % 10 * 64 + digits / 10 % 10 * 8 + digits % 10;
}

/* The address is what getsockname will show, so it stays a whole path if it can. Landlock judges where that leads. */
static long bind_by_path(const struct call *call, int socket, struct address *address, struct route *route)
{
    int folder;
    if (!route->diverges || set_path(address, route->real)) {
        folder = open_at(call->box->host_proc, descriptor_link(call->thread, AT_FDCWD).text, O_PATH);
    } else {
        size_t parent = parent_length(route->real, strlen(route->real));
        route->real[parent] = 0;
        folder = set_path(address, route->real + parent + 1) ? open_at(AT_FDCWD, route->real, O_PATH) : -ENAMETOOLONG;
    }
    struct binding binding = { socket, folder, call->box->ruleset, umask_of(call), address, -EIO };
    int error = folder < 0 ? folder : run_errand(CLONE_FILES, bind_confined, &binding);
    release(&folder);
    return error ? error : binding.result;
}

static long use_address(const struct call *call, int socket, struct address *address)
{
    bool binds = call->number == SYS_bind;
    if (address->size == FAMILY_SIZE) /* the kernel picks a name, which none of the sandbox's can reach */
        return binds ? sys(bind, socket, &address->local, address->size) : -EINVAL;
    if (!address->local.path[0]) {
        int error = make_private(call->box, address);
        return error ? error : binds ? sys(bind, socket, &address->local, address->size) : connect_to(socket, address);
    }
    struct request request = { .thread = call->thread, .folder = AT_FDCWD, .follows = !binds };
    join_texts(request.path, address->local.path, "");
    struct route route;
    find_route(call->box, &request, &route);
    int error = error_of(&route, binds);
    if (error)
        return error;
    return binds ? bind_by_path(call, socket, address, &route) : connect_by_path(call, socket, address, &route);
}

static long serve_unix_address(const struct call *call, int socket, bool *is_abstract)
{
    struct address address = { .size = call->arguments[2] };
    if (address.size < FAMILY_SIZE || address.size > sizeof address.local)
        return -EINVAL;
    int error = read_memory(call, call->arguments[1], &address.local, address.size);
    *is_abstract = !address.local.path[0];
    return error ? error : address.local.family == AF_UNIX ? use_address(call, socket, &address) : -EINVAL;
}

long serve_address(const struct call *call)
{
    struct table *sockets = &call->box->supervisor.sockets;
    long inode = inode_of(call);
    if (inode < 0 || was_made(call, inode))
        return MIN(inode, 0);
    struct row *socket = find_row(sockets, inode);
    if (!socket)
        return call->number == SYS_bind ? -EINVAL : -EISCONN;
    bool is_abstract = false;
    long result = far_end(socket) ? serve_tcp_address(call, socket->handle, far_end(socket))
                                  : serve_unix_address(call, socket->handle, &is_abstract);
    if (result == 0)
        *row_of(&call->box->supervisor.addressed, call->thread) =
            (struct row){ call->thread, inode, call->number, false };
    if (result == 0 && call->number == SYS_connect)
        let_go(sockets, socket);
    else if (socket->mark != BOUND && !(result == 0 && far_end(socket)))
        socket->mark = result == 0 ? BOUND : result == WAIT_AGAIN ? WAITING : result == -EAGAIN ? FRESH : REFUSED;
    return result == -EADDRINUSE && is_abstract && drop_bound(sockets) ? TRY_AGAIN : result;
}
