#include "helper.h"

/* A failure to start is the exit status: its errno. */
enum {
    MOST_CLIENTS = 8192,
    BACKLOG = 4096,
    OWN_FDS = 2
};

static long must(long result)
{
    if (result < 0)
        exit_now(-result);
    return result;
}

/* No sandbox can reach a sealed copy through /proc/self/exe and rewrite it. vm.memfd_noexec=2 forbids running one. */
static int load_init(const char *path)
{
    int file = must(open_at(AT_FDCWD, path, O_RDONLY));
    int copy = sys(memfd_create, "cage-init", MFD_CLOEXEC | MFD_ALLOW_SEALING | MFD_EXEC);
    if (copy == -EINVAL) /* the flag came with Linux 6.3 */
        copy = sys(memfd_create, "cage-init", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (copy == -EACCES)
        return file;
    must(copy);
    char chunk[4096];
    for (long size; (size = must(sys(read, file, chunk, sizeof chunk))) > 0;)
        must(write_all(copy, chunk, size));
    must(sys(fcntl, copy, F_ADD_SEALS, ALL_SEALS));
    release(&file);
    return copy;
}

/* Java can connect only to a path. The socket has one for an instant, and is reached by its inode afterwards. */
static int bind_nameless(int socket, const char *folder_path)
{
    uint64_t random = 0;
    sys(getrandom, &random, sizeof random, 1);
    int folder = open_at(AT_FDCWD, folder_path, O_PATH | O_DIRECTORY);
    if (folder < 0)
        return folder;
    struct phrase path = phrase(phrase("/proc/self/fd/", folder, "/.cage-").text, random, "");
    struct sockaddr_un address = { .family = AF_UNIX };
    memcpy(address.path, path.text, strlen(path.text));
    long umask = sys(umask, 0077);
    int result = sys(bind, socket, &address, sizeof address);
    sys(umask, umask);
    if (result == 0) {
        result = open_at(AT_FDCWD, path.text, O_PATH | O_NOFOLLOW);
        sys(unlinkat, AT_FDCWD, path.text, 0);
    }
    release(&folder);
    return result;
}

static int listen_for_jvm(char **folders)
{
    int socket = must(sys(socket, AF_UNIX, SOCK_STREAM | O_CLOEXEC | O_NONBLOCK, 0));
    int inode = -ENOENT;
    while (inode < 0 && *folders)
        inode = bind_nameless(socket, *folders++);
    must(inode);
    must(sys(listen, socket, BACKLOG));
    must(sys(dup3, inode, RENDEZVOUS_FD, O_CLOEXEC));
    release(&inode);
    return socket;
}

/* Returns the connection or -errno. */
static int accept_jvm(const struct helper *helper, int listener)
{
    int socket = sys(accept4, listener, NULL, NULL, O_CLOEXEC);
    struct ucred peer = { 0 };
    int size = sizeof peer;
    if (socket >= 0 &&
        (sys(getsockopt, socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0 || peer.pid != helper->jvm_pid)) {
        release(&socket);
        return -EPERM;
    }
    return socket;
}

static _Noreturn void serve(const struct helper *helper, int listener)
{
    struct client *clients = allocate(MOST_CLIENTS * sizeof *clients);
    struct pollfd *fds = allocate((OWN_FDS + 2 * MOST_CLIENTS) * sizeof *fds);
    must(clients && fds ? 0 : -ENOMEM);
    size_t count = 0;
    for (bool full = false;;) {
        /* poll refuses more entries than the limit on open files, so there is none for a descriptor that is absent. */
        size_t watched = 0;
        fds[watched++] = (struct pollfd){ helper->jvm, POLLIN, 0 };
        fds[watched++] = (struct pollfd){ listener, full ? 0 : POLLIN, 0 };
        for (size_t i = 0; i < count; i++) {
            fds[watched++] = (struct pollfd){ clients[i].socket, POLLIN, 0 };
            if (clients[i].awaited >= 0)
                fds[watched++] = (struct pollfd){ clients[i].awaited, POLLIN, 0 };
        }
        must(sys(ppoll, fds, watched, (full ? &(struct timespec){ 0, 10 * MILLISECOND } : NULL), NULL, 0));
        if (fds[0].revents)
            exit_now(0);

        size_t kept = 0;
        const struct pollfd *next = fds + OWN_FDS;
        for (size_t i = 0; i < count; i++) {
            struct client *client = &clients[i];
            bool spoke = next++->revents, waits = client->awaited >= 0;
            bool arrived = waits && next++->revents;
            /* A client that waits has nothing more to say, so anything from it is its leaving. */
            if (waits ? !spoke && (!arrived || serve_awaited(client)) : !spoke || serve_request(helper, client))
                clients[kept++] = *client;
            else
                release_client(client);
        }
        count = kept;

        int socket = count == MOST_CLIENTS ? -EMFILE : fds[1].revents ? accept_jvm(helper, listener) : -EAGAIN;
        full = socket == -EMFILE;
        if (socket >= 0)
            clients[count++] = (struct client){ socket, { -1, -1, -1 }, { -1, -1, -1 }, -1, false };
    }
}

int main(int count, char **arguments)
{
    set_blocked_signals(~0ull);
    if (count < 4)
        return EINVAL;
    must(sys(close_range, 3, ~0u, 0));
    const uint64_t ignore[4] = { 1 }; /* the kernel then collects the children */
    must(sys(rt_sigaction, SIGCHLD, ignore, NULL, sizeof(uint64_t)));
    must(sys(prctl, PR_SET_CHILD_SUBREAPER, 1));

    /* Nothing else may take the place of a standard stream that the JVM lacks, or of the rendezvous. */
    int filler;
    while ((filler = must(open_at(AT_FDCWD, "/dev/null", O_RDWR))) < 3)
        ;
    must(sys(dup3, filler, RENDEZVOUS_FD, O_CLOEXEC));
    release(&filler);

    struct helper helper = { .jvm_pid = parse_number(arguments[1]) };
    helper.jvm = must(sys(pidfd_open, helper.jvm_pid, 0));
    must(sys(getppid, 0) == helper.jvm_pid ? 0 : -ESRCH); /* the pidfd is the JVM's only if that is still the parent */
    helper.proc = must(open_at(AT_FDCWD, "/proc", O_PATH | O_DIRECTORY));
    helper.init = load_init(arguments[2]);
    serve(&helper, listen_for_jvm(arguments + 3));
}
