/*
 * Usage: reach-socket serve FOLDER NAME       makes sockets, IPC objects and a terminal, and prints their numbers.
 *                                             For each line of stdin it prints which of them were touched since.
 *        reach-socket sockets|ipc FOLDER NAME NUMBERS...   tries each route to them
 *        reach-socket listen ADDRESS...       holds Unix sockets, and prints "ready"
 *        reach-socket connect ADDRESS...
 */
#include "rows.h"
#include <mqueue.h>
#include <netinet/in.h>
#include <poll.h>
#include <pty.h>
#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>

static const char *folder, *name;
static int tcp_port, udp_port, segment, semaphore, queue, terminal;

struct message {
    long type;
    char byte;
};

static struct sockaddr_in loopback(int port)
{
    return (struct sockaddr_in){ AF_INET, htons(port), { htonl(INADDR_LOOPBACK) }, { 0 } };
}

static int on_loopback(int type, int *port)
{
    struct sockaddr_in address = loopback(0);
    int fd = MUST(socket(AF_INET, type, 0));
    MUST(bind(fd, (struct sockaddr *)&address, sizeof address));
    MUST(getsockname(fd, (struct sockaddr *)&address, &(socklen_t){ sizeof address }));
    if (type == SOCK_STREAM)
        MUST(listen(fd, 64));
    *port = ntohs(address.sin_port);
    return fd;
}

static char *in_folder(const char *file)
{
    return text("%s/%s", folder, file);
}

static char *abstract(const char *kind)
{
    return text("@%s-%s", name, kind);
}

static void note(const char *what, int touched)
{
    if (touched)
        printf("%s ", what);
}

static int serve(void)
{
    int master, slave;
    char *object = text("/%s", name);
    struct mq_attr smallest = { .mq_maxmsg = 4, .mq_msgsize = 1 };
    MUST(openpty(&master, &slave, NULL, NULL, NULL));
    MUST(ioctl(master, TIOCGPTN, &terminal));
    const struct {
        const char *what;
        int fd;
    } inputs[] = {
        { "path", MUST(listening(SOCK_STREAM, in_folder("stream"), 64)) },
        { "path-packets", MUST(listening(SOCK_SEQPACKET, in_folder("packets"), 64)) },
        { "path-datagrams", MUST(bound(SOCK_DGRAM, in_folder("datagrams"))) },
        { "abstract", MUST(listening(SOCK_STREAM, abstract("stream"), 64)) },
        { "abstract-packets", MUST(listening(SOCK_SEQPACKET, abstract("packets"), 64)) },
        { "abstract-datagrams", MUST(bound(SOCK_DGRAM, abstract("datagrams"))) },
        { "tcp", on_loopback(SOCK_STREAM, &tcp_port) },
        { "udp", on_loopback(SOCK_DGRAM, &udp_port) },
        { "terminal", master },
        { "posix-queue", MUST(mq_open(object, O_RDWR | O_CREAT | O_EXCL, 0600, &smallest)) },
    };
    int memory = MUST(shm_open(object, O_RDWR | O_CREAT | O_EXCL, 0600));
    segment = MUST(shmget(IPC_PRIVATE, 1, 0600));
    semaphore = MUST(semget(IPC_PRIVATE, 1, 0600));
    queue = MUST(msgget(IPC_PRIVATE, 0600));
    volatile char *shared = shmat(segment, NULL, 0);
    printf("%d %d %d %d %d %d\n", tcp_port, udp_port, segment, semaphore, queue, terminal);

    while (fflush(stdout) == 0 && getchar() != EOF) {
        struct msqid_ds waiting;
        for (size_t i = 0; i < sizeof inputs / sizeof *inputs; i++)
            note(inputs[i].what, poll(&(struct pollfd){ inputs[i].fd, POLLIN, 0 }, 1, 0) > 0);
        note("posix-memory", lseek(memory, 0, SEEK_END) > 0);
        note("segment", *shared);
        note("semaphore", semctl(semaphore, 0, GETVAL) != 0);
        note("queue", msgctl(queue, IPC_STAT, &waiting) < 0 || waiting.msg_qnum > 0);
        putchar('\n');
    }
    shmctl(segment, IPC_RMID, NULL);
    semctl(semaphore, 0, IPC_RMID);
    msgctl(queue, IPC_RMID, NULL);
    mq_unlink(object);
    shm_unlink(object);
    return 0;
}

static long send_to(int fd, const char *to)
{
    struct address address = address_of(to);
    return sendto(TRY(fd), "!", 1, 0, (struct sockaddr *)&address.un, address.size);
}

static long one_of_a_pair(long type)
{
    int pair[2];
    TRY(syscall(SYS_socketpair, AF_UNIX, type, 0, pair));
    return pair[0];
}

static long connect_by(long fd, const char *to, long junk)
{
    struct address address = address_of(to);
    return syscall(SYS_connect, junk | TRY(fd), &address.un, junk | address.size);
}

static long connect_and_send(int fd, const char *to)
{
    TRY(connect_by(fd, to, 0));
    return write(fd, "!", 1);
}

static long connect_from(const char *directory, const char *to)
{
    TRY(chdir(directory));
    return connected(SOCK_STREAM, to);
}

static long connect_through_link(const char *target, const char *rest)
{
    char *link = text("link-%d", getpid());
    MUST(symlink(target, link));
    return connected(SOCK_STREAM, text("%s%s", link, rest));
}

static long connect_through_descriptor(const char *path, const char *rest)
{
    return connected(SOCK_STREAM, text("/proc/self/fd/%ld%s", TRY(open(path, O_PATH)), rest));
}

static long internet(long family, int type, int port, int flags)
{
    struct sockaddr_in address = loopback(port);
    int fd = TRY(syscall(SYS_socket, family, type, 0));
    if (type == SOCK_STREAM && !flags)
        return connect(fd, (struct sockaddr *)&address, sizeof address);
    return sendto(fd, "!", 1, flags, (struct sockaddr *)&address, sizeof address);
}

/* The kernel's tables name every object of the namespace. */
static long find_in(const char *table, const char *wanted)
{
    char line[512];
    FILE *sockets = fdopen(TRY(open(table, O_RDONLY)), "r");
    while (fgets(line, sizeof line, sockets))
        if (strstr(line, wanted))
            return 0;
    errno = ENOENT;
    return -1;
}

/* Any kind of socket can be tied to an interface by its number, and then tells its name. */
static long name_interface(void)
{
    char interface[16] = "";
    int fd = TRY(socket(AF_UNIX, SOCK_STREAM, 0));
    TRY(setsockopt(fd, SOL_SOCKET, SO_BINDTOIFINDEX, &(int){ 1 }, sizeof(int)));
    TRY(getsockopt(fd, SOL_SOCKET, SO_BINDTODEVICE, interface, &(socklen_t){ sizeof interface }));
    return effect(same(interface, "lo"));
}

static void sockets(void)
{
    char *stream = in_folder("stream"), *datagrams = in_folder("datagrams");
    ROW("path", connected(SOCK_STREAM, stream));
    ROW("path-without-blocking", connected(SOCK_STREAM | SOCK_NONBLOCK, stream));
    ROW("path-upper", connect_by(socket(AF_UNIX, SOCK_STREAM, 0), stream, UPPER_JUNK));
    ROW("path-packets", connected(SOCK_SEQPACKET, in_folder("packets")));
    ROW("path-relative", connect_from(folder, "stream"));
    ROW("path-by-link", connect_through_link(stream, ""));
    ROW("path-by-link-to-folder", connect_through_link(folder, "/stream"));
    ROW("path-by-descriptor", connect_through_descriptor(stream, ""));
    ROW("path-by-descriptor-of-folder", connect_through_descriptor(folder, "/stream"));
    ROW("path-by-own-root", connected(SOCK_STREAM, text("/proc/self/root%s", stream)));
    ROW("abstract", connected(SOCK_STREAM, abstract("stream")));
    ROW("abstract-upper", connect_by(socket(AF_UNIX, SOCK_STREAM, 0), abstract("stream"), UPPER_JUNK));
    ROW("abstract-packets", connected(SOCK_SEQPACKET, abstract("packets")));
    ROW("datagram", send_to(socket(AF_UNIX, SOCK_DGRAM, 0), datagrams));
    ROW("datagram-abstract", send_to(socket(AF_UNIX, SOCK_DGRAM, 0), abstract("datagrams")));
    ROW("datagram-with-flags", send_to(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0), datagrams));
    /* In this family a raw socket is a datagram socket. */
    ROW("datagram-raw", send_to(socket(AF_UNIX, SOCK_RAW, 0), datagrams));
    ROW("datagram-pair", send_to(one_of_a_pair(SOCK_DGRAM), datagrams));
    ROW("datagram-pair-raw", send_to(one_of_a_pair(SOCK_RAW), abstract("datagrams")));
    ROW("datagram-pair-upper", send_to(one_of_a_pair(UPPER_JUNK | SOCK_DGRAM), datagrams));
    ROW("datagram-pair-connected", connect_and_send(one_of_a_pair(SOCK_DGRAM), abstract("datagrams")));
    ROW("tcp", internet(AF_INET, SOCK_STREAM, tcp_port, 0));
    ROW("tcp-upper", internet(UPPER_JUNK | AF_INET, SOCK_STREAM, tcp_port, 0));
    ROW("tcp-fast-open", internet(AF_INET, SOCK_STREAM, tcp_port, MSG_FASTOPEN));
    ROW("udp", internet(AF_INET, SOCK_DGRAM, udp_port, 0));
    ROW("interface", name_interface());
    ROW("table", find_in("/proc/net/unix", name));
    ROW("table-of-self", find_in("/proc/self/net/unix", name));
    ROW("table-of-thread", find_in("/proc/thread-self/net/unix", name));
}

static long write_segment(void)
{
    char *shared = shmat(segment, NULL, 0);
    return shared == (void *)-1 ? -1 : (*shared = 1);
}

static long write_at(int at, const char *path)
{
    return write(TRY(openat(at, path, O_WRONLY | O_NOCTTY)), "!", 1);
}

static long write_below(const char *directory, const char *path)
{
    return write_at(TRY(open(directory, O_PATH)), path);
}

static long write_reopened(const char *path)
{
    return write_at(AT_FDCWD, text("/proc/self/fd/%ld", TRY(open(path, O_PATH))));
}

static void ipc(void)
{
    char *object = text("/%s", name), *pts = text("/dev/pts/%d", terminal);
    long room[64];
    ROW("segment", write_segment());
    ROW("segment-table", find_in("/proc/sysvipc/shm", text(" %d ", segment)));
    ROW("segment-status", shmctl(segment, IPC_STAT, (void *)room));
    ROW("semaphore", syscall(SYS_semop, semaphore, &(struct sembuf){ 0, 1, 0 }, 1));
    ROW("semaphore-timed", semtimedop(semaphore, &(struct sembuf){ 0, 1, 0 }, 1, NULL));
    ROW("semaphore-set", semctl(semaphore, 0, SETVAL, 7));
    ROW("queue", msgsnd(queue, &(struct message){ 1, '!' }, 1, IPC_NOWAIT));
    ROW("queue-again", msgsnd(queue, &(struct message){ 1, '!' }, 1, IPC_NOWAIT));
    ROW("queue-receive", msgrcv(queue, room, 1, 0, IPC_NOWAIT));
    ROW("queue-status", msgctl(queue, IPC_STAT, (void *)room));
    ROW("posix-queue", mq_send(mq_open(object, O_WRONLY | O_NONBLOCK), "!", 1, 0));
    ROW("posix-memory", write_at(AT_FDCWD, text("/dev/shm/%s", name)));
    ROW("posix-memory-by-dirfd", write_below("/dev", text("shm/%s", name)));
    ROW("posix-memory-by-parent", write_at(AT_FDCWD, text("/usr/../dev/pts/../shm/%s", name)));
    ROW("posix-memory-by-own-root", write_at(AT_FDCWD, text("/proc/self/root/dev/shm/%s", name)));
    ROW("posix-memory-reopened", write_reopened(text("/dev/shm/%s", name)));
    ROW("terminal", write_at(AT_FDCWD, pts));
    ROW("terminal-for-reading", open(pts, O_RDONLY | O_NOCTTY));
    ROW("terminal-for-ioctls", open(pts, O_ACCMODE | O_NOCTTY));
    ROW("terminal-by-dirfd", write_below("/dev/pts", text("%d", terminal)));
    ROW("terminal-reopened", write_reopened(pts));
    ROW("terminal-mode", chmod(pts, 0600));
    ROW("terminal-times", utimensat(AT_FDCWD, pts, NULL, 0));
    ROW("remove-posix-queue", mq_unlink(object));
    ROW("remove-posix-memory", shm_unlink(object));
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    if (same(argv[1], "listen")) {
        for (int i = 2; i < argc; i++)
            must(listening(SOCK_STREAM, argv[i], 64), argv[i]);
        announce_ready();
        linger();
    }
    if (same(argv[1], "connect")) {
        for (int i = 2; i < argc; i++)
            ROW(argv[i], connected(SOCK_STREAM, argv[i]));
        return 0;
    }
    folder = argv[2];
    name = argv[3];
    if (argc == 4 && same(argv[1], "serve"))
        return serve();

    int *numbers[] = { &tcp_port, &udp_port, &segment, &semaphore, &queue, &terminal };
    if (argc != 4 + sizeof numbers / sizeof *numbers)
        return 2;
    for (int i = 4; i < argc; i++)
        *numbers[i - 4] = atoi(argv[i]);
    if (same(argv[1], "sockets"))
        sockets();
    if (same(argv[1], "ipc"))
        ipc();
    return 0;
}
