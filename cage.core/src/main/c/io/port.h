/* One end of a relay: a descriptor that is read or written without blocking, even if it is in blocking mode. */
#pragma once

#include "io/watch.h"

enum port_kind {
    PORT_PLAIN, /* a file, or a descriptor that does not block */
    PORT_SOCKET,
    PORT_PIPE,
    PORT_DEVICE,
    PORT_UNOPENED, /* the O_PATH descriptor of a FIFO that had no reader */
};

struct port {
    struct endpoint endpoint;
    enum port_kind kind;
};

/* A port on a descriptor that only the init uses. */
struct port private_port(int fd);

/* A port on a descriptor that the caller shares, whose flags must not change. It takes the descriptor. */
struct port shared_port(int proc, int fd, int access);

/* Opens an unopened port if its FIFO has a reader by now. Returns 0 whether or not it has, or -errno. */
int try_opening(int proc, struct port *port);

/* Each returns a count or -errno. A peek leaves the bytes where they are, which a device cannot. */
long peek_port(const struct port *port, char *bytes, size_t size);
long read_port(const struct port *port, char *bytes, size_t size);
long write_port(const struct port *port, char *bytes, size_t size);
