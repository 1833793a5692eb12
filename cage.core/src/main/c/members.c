#include "members.h"

static void read_link(int folder, const char *path, char *text, size_t size)
{
    long length = sys(readlinkat, folder, path, text, size - 1);
    text[MAX(length, 0)] = 0;
}

void open_members(struct members *members, const struct sandbox *box)
{
    bool own = box->meter.own_proc >= 0;
    int proc = own ? box->meter.own_proc : box->host_proc;
    *members = (struct members){ .listing.fd = open_at(proc, ".", O_RDONLY | O_DIRECTORY), .folder = -1 };
    char self[16];
    read_link(proc, "self", self, sizeof self);
    members->own_pid = parse_number(self);
    if (!own)
        read_link(proc, planned(box, PLAN_PID_NAMESPACE) ? "self/ns/pid" : "self/ns/user", members->namespace,
                  sizeof members->namespace);
}

static bool is_member(const struct members *members)
{
    char namespace[sizeof members->namespace] = "";
    if (members->namespace[0])
        read_link(members->folder, members->namespace[0] == 'p' ? "ns/pid" : "ns/user", namespace, sizeof namespace);
    return equal(namespace, members->namespace);
}

bool next_member(struct members *members)
{
    for (const char *name; release(&members->folder), (name = next_name(&members->listing));) {
        members->pid = parse_number(name);
        if (members->pid == 0 || members->pid == members->own_pid)
            continue;
        members->folder = open_at(members->listing.fd, name, O_PATH | O_DIRECTORY);
        if (members->folder >= 0 && is_member(members))
            return true;
    }
    release(&members->listing.fd);
    return false;
}
