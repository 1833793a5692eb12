/*
 * cage-helper makes the system calls that pure Java cannot. It knows nothing of sandboxes, so its death costs none.
 *
 *   cage-helper JVM-PID INIT FOLDER...
 *
 * Java connects once for each request, to a socket that has no name but /proc/<helper>/fd/9. A request is a frame as in
 * protocol.h, and a reply is five 32-bit numbers: an errno and four results.
 *
 *   STREAMS   opens a command's streams. The results are the stream that failed, or the descriptors of the pipes' other
 *             ends, which Java opens through /proc before it goes on with one of the next two.
 *   SPAWN     starts a stage, and hands it this very connection as its channel. A failure comes as the stage's would.
 *   ENTER     hands the connection to a running init in the same way.
 *   SIGNAL    signals a process through a pidfd, once its start time has proved it to be the right one.
 *   WATCH     replies when such a process has exited.
 *   DIAL      connects to an abstract socket, replies with the peer's pid and uid, and passes on what the peer sends.
 *
 * The helper stays in the JVM's process group, for commands to inherit, with all signals blocked. It adopts and
 * collects the inits, and it exits with the JVM.
 */
#pragma once

#include "sys/files.h"
#include "sys/wire.h"

enum {
    RENDEZVOUS_FD = 9
};

enum request {
    REQUEST_STREAMS = 1,
    REQUEST_SPAWN,
    REQUEST_ENTER,
    REQUEST_SIGNAL,
    REQUEST_WATCH,
    REQUEST_DIAL
};

struct helper {
    int jvm_pid, jvm, init, proc;
};

struct client {
    int socket;
    int streams[3], far_ends[3];
    int awaited; /* a pidfd, or a dialled socket */
    bool dialled;
};

/* Each returns whether the client stays. */
bool serve_request(const struct helper *helper, struct client *client);
bool serve_awaited(struct client *client);

void release_client(struct client *client);
