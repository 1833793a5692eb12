#include "landlock/door.h"

#include "io/alarm.h"
#include "supervise/members.h"
#include "sys/door.h"

#define LONGEST_KNOCK (5 * SECOND)

int create_hidden_door(const struct sandbox *box)
{
    int door = must(sys(socket, AF_UNIX, SOCK_DGRAM | O_CLOEXEC | O_NONBLOCK, 0), STEP_RESOURCES);
    int path = must(bind_unnamed(door, phrase("/proc/self/fd/", box->layers, "/door").text), STEP_PRIVATE_FOLDER);
    must(sys(dup3, path, DOOR_FD, O_CLOEXEC), STEP_RESOURCES);
    release(&path);
    return door;
}

/* A command in namespaces, with the host's network, could pose as an init. It cannot have a parent outside them. */
static bool shares_mounts(int proc, int process)
{
    char own[32], other[32];
    return read_link(proc, "self/ns/mnt", own, sizeof own) > 0 &&
           read_link(process, "ns/mnt", other, sizeof other) > 0 && equal(own, other);
}

static bool is_door(int process)
{
    char path[PATH_MAX];
    long length = read_link(process, phrase("fd/", DOOR_FD, "").text, path, sizeof path);
    return length > 0 && equal(path + parent_length(path, length), "/door (deleted)");
}

int knock_at_warden(const struct sandbox *box, int init, int pid)
{
    char stat[STAT_SIZE];
    read_text(box->host_proc, phrase("", pid, "/stat").text, stat, sizeof stat);
    int warden = open_at(box->host_proc, phrase("", stat_field(stat, STAT_PARENT), "").text, O_PATH);
    int path = open_at(warden, phrase("fd/", DOOR_FD, "").text, O_PATH);
    /* An init that still lives has had its pid and its warden all along. */
    if (sys(ppoll, (&(struct pollfd){ init, POLLIN, 0 }), 1, &(struct timespec){ 0 }, NULL, 0) != 0)
        return -ESRCH;
    if (path < 0 || !shares_mounts(box->host_proc, warden) || !is_door(warden))
        return -EACCES;

    struct sockaddr_un address = address_of_path(phrase("/proc/self/fd/", path, "").text);
    struct knock knock;
    compose_knock(&knock, CHANNEL_FD, CALLER_FD, box->given, 3);
    knock.message.name = &address;
    knock.message.name_length = sizeof address;
    /* The queue of a socket with a name may be as short as ten. */
    long result = sys(socket, AF_UNIX, SOCK_DGRAM, 0);
    if (result >= 0)
        result = call_within(LONGEST_KNOCK, SYS_sendmsg, result, (long)&knock.message, MSG_NOSIGNAL);
    return result == -ECONNREFUSED ? -ESRCH : MIN(result, 0);
}
