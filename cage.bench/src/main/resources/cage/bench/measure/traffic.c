/*
 * traffic PORT HELLO    serves, on every address
 * traffic - HELLO       takes orders on stdin
 *
 * Both ends of the network measures. An order is a line, WHAT COUNT HOST PORT, and is answered with the nanoseconds
 * that it took, or -1 for a transfer that failed. Each end gives a transfer a process of its own, to survive that. Each
 * program prints an empty line once it is ready, and ends with its input.
 *
 * A connection has the outline of TLS and none of its arithmetic. It opens with the ClientHello in the file HELLO and a
 * record that says what the client wants. The server answers with a ServerHello, and again after any transfer.
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    HEADER = 5,
    RECORD = 16 << 10,
    BLOCK = 256 << 10,
    MOST_HELD = 4096
};

/* The count of a transfer is in mebibytes, and that of the others in connections. */
enum what {
    UPLOAD = 'u',
    DOWNLOAD = 'd',
    CONNECT = 'c',
    LOOK_UP_AND_CONNECT = 'l',
    HOLD = 'h',
    RELEASE = 'r'
};

struct request {
    char header[HEADER];
    char what;
    uint16_t count;
} __attribute__((packed));

struct answer {
    char header[HEADER];
    char hello[4 + 38]; /* a type and a length; a version, a random, no session, a cipher and no compression */
    struct request request;
};

static char records[BLOCK], received[BLOCK], hello[RECORD];
static size_t hello_size;
static int held[MOST_HELD], held_count;

static void put_header(char *record, size_t size)
{
    const char header[HEADER] = { 23, 3, 3, (char)((size - HEADER) >> 8), (char)(size - HEADER) };
    memcpy(record, header, HEADER);
}

static void send_all(int fd, const char *bytes, size_t size)
{
    for (ssize_t sent; size; bytes += sent, size -= (size_t)sent)
        if ((sent = send(fd, bytes, size, MSG_NOSIGNAL)) < 0)
            err(1, "send");
}

static void receive(int fd, void *bytes, size_t size)
{
    for (ssize_t got; size; bytes = (char *)bytes + got, size -= (size_t)got) {
        if ((got = recv(fd, bytes, size, 0)) < 0)
            err(1, "recv");
        if (got == 0)
            errx(1, "the connection ended early");
    }
}

static void transfer(int fd, int sends, int mebibytes)
{
    for (int i = 0; i < mebibytes * ((1 << 20) / BLOCK); i++)
        if (sends)
            send_all(fd, records, BLOCK);
        else
            receive(fd, received, BLOCK);
}

static int is_transfer(char what)
{
    return what == UPLOAD || what == DOWNLOAD;
}

/* A call that waits so long has met a forwarder that has stalled. */
static int prepare(int fd)
{
    const struct timeval patience = { .tv_sec = 15 };
    if (fd < 0 || setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int)) < 0 ||
        setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) < 0 ||
        setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) < 0)
        err(1, "socket");
    return fd;
}

static void finish(int fd, char what)
{
    if (what == HOLD && held_count == MOST_HELD)
        errx(1, "too many connections to hold");
    if (what == HOLD)
        held[held_count++] = fd;
    else
        close(fd);
    while (what == RELEASE && held_count)
        close(held[--held_count]);
}

/* The clients take turns, so one connection at a time is enough. */
static void serve(int port)
{
    const struct sockaddr_in address = { .sin_family = AF_INET, .sin_port = htons((uint16_t)port) };
    int listener = prepare(socket(AF_INET, SOCK_STREAM, 0));
    if (setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) < 0 ||
        bind(listener, (const struct sockaddr *)&address, sizeof address) < 0 || listen(listener, 128) < 0)
        err(1, "listen");
    signal(SIGCHLD, SIG_IGN);
    puts("");
    struct pollfd ready[] = { { STDIN_FILENO, POLLIN, 0 }, { listener, POLLIN, 0 } };
    while (poll(ready, 2, -1) > 0 && !ready[0].revents) {
        struct request request;
        int fd = accept(listener, NULL, NULL); /* which inherits the options */
        receive(fd, received, hello_size + sizeof request);
        memcpy(&request, received + hello_size, sizeof request);
        const struct answer answer = { { 22, 3, 3, 0, sizeof answer.hello }, { 2, 0, 0, 38, 3, 3 }, request };
        send_all(fd, (const char *)&answer, sizeof answer);
        if (is_transfer(request.what) && fork() == 0) {
            close(listener);
            transfer(fd, request.what == DOWNLOAD, request.count);
            send_all(fd, (const char *)&answer, sizeof answer);
            exit(recv(fd, received, 1, 0) != 0);
        }
        finish(fd, request.what);
    }
}

static struct sockaddr_in look_up(const char *host, const char *port)
{
    struct addrinfo *found;
    struct sockaddr_in address;
    int error = getaddrinfo(host, port, &(struct addrinfo){ .ai_socktype = SOCK_STREAM }, &found);
    if (error || found->ai_family != AF_INET)
        errx(1, "%s: %s", host, error ? gai_strerror(error) : "no IPv4 address");
    memcpy(&address, found->ai_addr, sizeof address);
    freeaddrinfo(found);
    return address;
}

static void call(const struct sockaddr_in *address, char what, int count)
{
    struct request request = { .what = what, .count = (uint16_t)count };
    struct answer answer;
    put_header(request.header, sizeof request);
    memcpy(hello + hello_size, &request, sizeof request);
    int fd = prepare(socket(AF_INET, SOCK_STREAM, 0));
    if (connect(fd, (const struct sockaddr *)address, sizeof *address) < 0)
        err(1, "connect");
    send_all(fd, hello, hello_size + sizeof request);
    receive(fd, &answer, sizeof answer);
    if (memcmp(&request, &answer.request, sizeof request) != 0)
        errx(1, "the answer is to another request");
    if (is_transfer(what)) {
        transfer(fd, what == UPLOAD, count);
        receive(fd, &answer, sizeof answer);
    } else if (what != HOLD && recv(fd, received, 1, 0) != 0) {
        err(1, "the server's close did not arrive");
    }
    finish(fd, what);
}

static int try_transfer(const struct sockaddr_in *address, char what, int mebibytes)
{
    int status;
    if (fork() == 0) {
        call(address, what, mebibytes);
        _exit(0);
    }
    return wait(&status) > 0 && status == 0;
}

static long long now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void take_orders(void)
{
    char what, host[256], port[8];
    puts("");
    for (int count; scanf(" %c %d %255s %7s", &what, &count, host, port) == 4;) {
        struct sockaddr_in address = look_up(host, port);
        long long start = now();
        if (is_transfer(what)) {
            printf("%lld\n", try_transfer(&address, what, count) ? now() - start : -1);
            continue;
        }
        for (int i = 0; i < count; i++) {
            if (what == LOOK_UP_AND_CONNECT)
                address = look_up(host, port);
            call(&address, what, count);
        }
        printf("%lld\n", now() - start);
    }
}

int main(int count, char **arguments)
{
    if (count != 3)
        errx(2, "usage: traffic PORT|- HELLO");
    ssize_t size = read(open(arguments[2], O_RDONLY), hello, sizeof hello - sizeof(struct request));
    if (size <= 0)
        err(1, "%s", arguments[2]);
    hello_size = (size_t)size;
    for (size_t at = 0; at < BLOCK; at += RECORD)
        put_header(records + at, RECORD);
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) < 0 ||
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max }) < 0)
        err(1, "the limit on open files");
    setlinebuf(stdout);
    if (strcmp(arguments[1], "-") == 0)
        take_orders();
    else
        serve(atoi(arguments[1]));
}
