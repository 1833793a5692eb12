#include "supervise/members.h"

void open_members(struct members *members, const struct sandbox *box)
{
    if (box->isolation->supervised) {
        *members =
            (struct members){ .listing.fd = box->host_proc, .traced = &box->meter.tracer.processes, .folder = -1 };
        return;
    }
    bool own = box->meter.own_proc >= 0;
    int proc = own ? box->meter.own_proc : box->host_proc;
    *members = (struct members){ .listing.fd = open_at(proc, ".", O_RDONLY | O_DIRECTORY), .folder = -1 };
    char self[16];
    read_link(proc, "self", self, sizeof self);
    members->own_pid = parse_number(self);
    members->mixed = !own;
    if (box->isolation->marked_by_user_namespace)
        read_link(proc, "self/ns/user", members->user_namespace, sizeof members->user_namespace);
}

void open_marked(struct members *members, const struct sandbox *box, uint64_t mark)
{
    /* Each budget's sample would otherwise cost as much as the sandbox has processes. */
    const struct meter *meter = &box->meter;
    if (mark && meter->own_proc >= 0 && traces_marked(&meter->tracer, mark))
        *members = (struct members){ .listing.fd = meter->own_proc, .traced = &meter->tracer.processes, .folder = -1 };
    else
        open_members(members, box);
    members->mark = mark;
}

uint64_t mark_of(int thread)
{
    uint64_t soft_and_hard[2] = { 0 };
    sys(prlimit64, thread, RLIMIT_LOCKS, NULL, soft_and_hard);
    return soft_and_hard[1];
}

static bool is_member(const struct members *members)
{
    if (members->user_namespace[0]) {
        char namespace[sizeof members->user_namespace];
        read_link(members->folder, "ns/user", namespace, sizeof namespace);
        return equal(namespace, members->user_namespace);
    }
    /* A process's folder serves as a pidfd, and one outside this PID namespace gives EINVAL. The link ns/pid would miss
       a process in a nested namespace, and one that runs an unreadable program. */
    long result = members->mixed ? sys(pidfd_send_signal, members->folder, 0, NULL, 0) : 0;
    return result != -EINVAL && result != -ESRCH;
}

static bool next_traced(struct members *members)
{
    while (release(&members->folder), members->next < members->traced->count) {
        const struct row *process = &members->traced->rows[members->next++];
        if (members->mark && process->value != members->mark)
            continue;
        members->pid = process->key;
        members->folder = open_at(members->listing.fd, phrase("", members->pid, "").text, O_PATH | O_DIRECTORY);
        if (members->folder >= 0)
            return true;
    }
    return false;
}

static bool has_mark(struct members *members)
{
    return !members->mark || mark_of(member_pid(members)) == members->mark;
}

bool next_member(struct members *members)
{
    if (members->traced)
        return next_traced(members);
    for (const char *name; release(&members->folder), (name = next_name(&members->listing));) {
        members->pid = parse_number(name);
        if (members->pid == 0 || members->pid == members->own_pid)
            continue;
        members->folder = open_at(members->listing.fd, name, (members->mixed ? O_RDONLY : O_PATH) | O_DIRECTORY);
        if (members->folder >= 0 && is_member(members) && has_mark(members))
            return true;
    }
    release(&members->listing.fd);
    return false;
}

int open_pidfd(int pid, int thread)
{
    int pidfd = sys(pidfd_open, thread, PIDFD_THREAD);
    return pidfd >= 0 ? pidfd : sys(pidfd_open, pid, 0);
}

int open_member_on_host(const struct sandbox *box, int pid, int thread)
{
    if (!box->isolation->own_pids)
        return open_at(box->host_proc, phrase("", thread, "").text, O_PATH | O_DIRECTORY);
    char info[512];
    int pidfd = open_pidfd(pid, thread);
    read_text(box->host_proc, phrase("self/fdinfo/", pidfd, "").text, info, sizeof info);
    release(&pidfd);
    return open_at(box->host_proc, phrase("", keyed_number(info, "Pid:"), "").text, O_PATH | O_DIRECTORY);
}

int open_member(const struct sandbox *box, int pid)
{
    int proc = box->meter.own_proc;
    return proc < 0 ? open_member_on_host(box, pid, pid)
                    : open_at(proc, phrase("", pid, "").text, O_PATH | O_DIRECTORY);
}

int open_live_thread(int process, const char *file, const char *key, char *text, size_t size)
{
    read_text(process, file, text, size);
    if (keyed_number(text, key) > 0)
        return sys(fcntl, process, F_DUPFD_CLOEXEC, 0);
    struct listing threads = { .fd = open_at(process, "task", O_RDONLY | O_DIRECTORY) };
    uint64_t last = 0;
    for (const char *name; (name = next_name(&threads));)
        last = parse_number(name);
    release(&threads.fd);
    int thread = open_at(process, phrase("task/", last, "").text, O_PATH | O_DIRECTORY);
    read_text(thread, file, text, size);
    return thread;
}

uint64_t count_threads(const struct sandbox *box)
{
    uint64_t threads = 0;
    struct members members;
    for (open_members(&members, box); next_member(&members);) {
        char stat[STAT_SIZE];
        read_text(members.folder, "stat", stat, sizeof stat);
        threads += stat_field(stat, STAT_THREADS);
    }
    return threads;
}

bool read_live_stat(const struct members *members, char stat[STAT_SIZE])
{
    return read_text(members->folder, "stat", stat, STAT_SIZE) > 0 &&
           (stat_state(stat) != 'Z' || stat_field(stat, STAT_THREADS) > 1);
}

void signal_member(const struct members *members, int number)
{
    if (members->mixed)
        sys(pidfd_send_signal, members->folder, number, NULL, 0);
    else
        sys(kill, members->pid, number);
}

/* Turns a pid of the listing into that of the init's namespace. NSpid has one for each level, from that of /proc in. */
static uint64_t inner_pid(struct members *members, uint64_t pid)
{
    if (!members->mixed)
        return pid;
    char status[STATUS_SIZE];
    if (!members->levels) {
        read_text(members->listing.fd, "self/status", status, sizeof status);
        for (const char *at = keyed_text(status, "NSpid:"); *at && *at != '\n'; at++)
            members->levels += *at == '\t';
    }
    int levels = members->levels;
    read_text(members->listing.fd, phrase("", pid, "/status").text, status, sizeof status);
    for (const char *at = keyed_text(status, "NSpid:"); *at && *at != '\n'; at++)
        if (*at == '\t' && --levels == 0)
            return parse_number(at + 1);
    return 0;
}

int member_pid(struct members *members)
{
    return inner_pid(members, members->pid);
}

bool borrows_parents_memory(struct members *members)
{
    char stat[512];
    read_text(members->folder, "stat", stat, sizeof stat);
    /* Two processes whose first threads have exited compare as equal, since neither shows an address space. */
    return stat_field(stat, STAT_VIRTUAL_SIZE) > 0 &&
           sys(kcmp, member_pid(members), inner_pid(members, stat_field(stat, STAT_PARENT)), KCMP_VM) == 0;
}
