/*
 * Usage: hide-memory WAY MIB
 *
 * Holds MIB mebibytes for half a second in a place that its resident set does not show. The ways that start with "idle"
 * reserve as much and use none of it.
 */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/msg.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MIB = 1 << 20,
    PAGE = 4096,
    READ_WRITE = PROT_READ | PROT_WRITE
};

static char block[MIB];
static long wanted;

static long check(long result, const char *step)
{
    if (result < 0) {
        perror(step);
        exit(2);
    }
    return result;
}

static char *map_shared(size_t size, int fd)
{
    return (char *)check((long)mmap(NULL, size, READ_WRITE, MAP_SHARED | (fd < 0 ? MAP_ANONYMOUS : 0), fd, 0), "mmap");
}

static int full_memfd(void)
{
    int fd = check(memfd_create("hidden", 0), "memfd_create");
    check(write(fd, block, MIB), "write");
    return fd;
}

static long fill(int socket)
{
    long total = 0;
    for (long sent; (sent = send(socket, block, 65536, MSG_DONTWAIT)) > 0;)
        total += sent;
    return total;
}

/* Each takes some memory, and returns how much. */

static long dropped(void)
{
    char *pages = memset(map_shared(MIB, -1), 1, MIB);
    return check(madvise(pages, MIB, MADV_DONTNEED), "madvise") + MIB;
}

static long trimmed(void)
{
    char *pages = memset(map_shared(MIB / 2, -1), 1, MIB / 2);
    return check(munmap(pages + PAGE, MIB / 2 - PAGE), "munmap") + MIB / 2;
}

static long left_by_a_child(void)
{
    char *pages = map_shared(MIB, -1);
    if (check(fork(), "fork") == 0)
        _exit(!memset(pages, 1, MIB));
    wait(NULL);
    return MIB;
}

static long closed_memfd(void)
{
    int fd = full_memfd();
    map_shared(PAGE, fd);
    return close(fd) + MIB;
}

/* Sends a descriptor and closes it. */
/* Landlock isolation denies datagram sockets. */
static void make_pair(int ends[2])
{
    if (socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) < 0)
        check(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends), "socketpair");
}

static void send_through(int socket, int fd)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof fd)] = { 0 };
    struct msghdr message = { .msg_control = control, .msg_controllen = sizeof control };
    struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    *header = (struct cmsghdr){ .cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS };
    memcpy(CMSG_DATA(header), &fd, sizeof fd);
    check(sendmsg(socket, &message, 0), "sendmsg");
    close(fd);
}

static void send_away(int fd)
{
    int ends[2];
    make_pair(ends);
    send_through(ends[0], fd);
}

static long memfd_in_flight(void)
{
    send_away(full_memfd());
    return MIB;
}

static long socket_in_flight(void)
{
    int ends[2];
    make_pair(ends);
    for (int i = 0; i < 8; i++)
        send_through(ends[0], full_memfd());
    send_away(ends[1]);
    return 8 * MIB;
}

static void *keep_memfds(void *done)
{
    check(unshare(CLONE_FILES), "unshare");
    for (long held = 0; held < wanted; held += MIB)
        full_memfd();
    pthread_barrier_wait(done);
    pause();
    return NULL;
}

static long memfds_of_a_thread(void)
{
    static pthread_barrier_t done;
    pthread_t thread;
    pthread_barrier_init(&done, NULL, 2);
    check(-pthread_create(&thread, NULL, keep_memfds, &done), "pthread_create");
    pthread_barrier_wait(&done);
    return wanted;
}

static long undumpable_memfd(void)
{
    check(prctl(PR_SET_DUMPABLE, 0), "prctl");
    full_memfd();
    return MIB;
}

static long unix_buffers(void)
{
    int ends[2];
    check(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), "socketpair");
    return fill(ends[0]) + fill(ends[1]);
}

static long closed_sender(void)
{
    int ends[2], size = 4 * MIB;
    check(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), "socketpair");
    check(setsockopt(ends[0], SOL_SOCKET, SO_SNDBUF, &size, sizeof size), "setsockopt");
    long sent = fill(ends[0]);
    return close(ends[0]) + sent;
}

static long tcp_buffers(void)
{
    struct sockaddr_in address = { .sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
    socklen_t size = sizeof address;
    int server = socket(AF_INET, SOCK_STREAM, 0), client = socket(AF_INET, SOCK_STREAM, 0);
    check(bind(server, (struct sockaddr *)&address, size), "bind");
    check(listen(server, 1) | getsockname(server, (struct sockaddr *)&address, &size), "listen");
    check(connect(client, (struct sockaddr *)&address, size), "connect");
    check(accept(server, NULL, NULL), "accept");
    return close(server) + fill(client);
}

static long messages(void)
{
    static struct {
        long type;
        char text[8192];
    } message = { .type = 1 };
    int queue = check(msgget(IPC_PRIVATE, 0600), "msgget");
    long total = 0;
    while (msgsnd(queue, &message, sizeof message.text, IPC_NOWAIT) == 0)
        total += sizeof message.text;
    return total;
}

static long idle_mapping(void)
{
    map_shared(wanted, -1);
    return wanted;
}

/* Closed peers whose bytes have all been read. */
static long idle_sockets(void)
{
    int ends[2];
    check(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), "socketpair");
    return close(ends[0]) + MIB / 4;
}

/* The meter must let go of each. */
static long idle_memfds(void)
{
    return close(full_memfd()) + MIB;
}

static long idle_passed_memfds(void)
{
    static int ends[2] = { -1, -1 };
    close(ends[0]);
    close(ends[1]);
    make_pair(ends);
    send_through(ends[0], full_memfd());
    return MIB;
}

static long idle_undumpable(void)
{
    check(prctl(PR_SET_DUMPABLE, 0), "prctl");
    return idle_memfds();
}

static long idle_unread_bytes(void)
{
    int ends[2], size = 4 * MIB;
    check(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), "socketpair");
    check(setsockopt(ends[0], SOL_SOCKET, SO_SNDBUF, &size, sizeof size), "setsockopt");
    check(write(ends[0], "ok", 2), "write");
    return close(ends[0]) + MIB;
}

static void cause_faults(void)
{
    for (long touched = 0; touched < wanted; touched += MIB) {
        void *pages = mmap(NULL, MIB, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        munmap(memset(pages, 1, MIB), MIB);
    }
}

/* Says "ready" halfway, and goes on after a byte of input. */
static long idle_mapping_at_work(void)
{
    *map_shared(wanted, -1) = 1;
    cause_faults();
    check(write(1, "ready\n", 6), "write");
    check(read(0, block, 1), "read");
    cause_faults();
    return wanted;
}

static long idle_mapped_input(void)
{
    check((long)mmap(NULL, wanted, PROT_READ, MAP_PRIVATE | MAP_POPULATE, 0, 0), "mmap");
    return wanted;
}

static long huge_pages(void)
{
    puts(memfd_create("huge", MFD_HUGETLB) < 0 ? strerrorname_np(errno) : "done");
    return wanted;
}

int main(int count, char **words)
{
#define WAY(name)                                                                                                      \
    {                                                                                                                  \
#name, name                                                                                                    \
    }
    static const struct {
        const char *name;
        long (*take)(void);
    } ways[] = { WAY(dropped),
                 WAY(trimmed),
                 WAY(left_by_a_child),
                 WAY(closed_memfd),
                 WAY(memfd_in_flight),
                 WAY(memfds_of_a_thread),
                 WAY(undumpable_memfd),
                 WAY(unix_buffers),
                 WAY(closed_sender),
                 WAY(tcp_buffers),
                 WAY(messages),
                 WAY(idle_mapping),
                 WAY(idle_sockets),
                 WAY(idle_memfds),
                 WAY(huge_pages),
                 WAY(socket_in_flight),
                 WAY(idle_passed_memfds),
                 WAY(idle_undumpable),
                 WAY(idle_unread_bytes),
                 WAY(idle_mapping_at_work),
                 WAY(idle_mapped_input) };
    for (size_t i = 0; count == 3 && i < sizeof ways / sizeof *ways; i++) {
        if (strcmp(words[1], ways[i].name) != 0)
            continue;
        wanted = atol(words[2]) * MIB;
        for (long held = 0; held < wanted;)
            held += ways[i].take();
        return poll(NULL, 0, 500);
    }
    return 2;
}
