#include "meter/hoard.h"

#include "supervise/members.h"

/* A row's handle is a memfd's descriptor, or one of these. */
enum {
    MAPPING = -1,
    UNHELD_MEMFD = -2
};

#define ALL UINT32_MAX

void open_hoard(struct hoard *hoard, const struct statx *memfd)
{
    uint64_t soft_and_hard[2] = { 0 };
    sys(prlimit64, 0, RLIMIT_NOFILE, NULL, soft_and_hard);
    hoard->most_handle = soft_and_hard[0] / 2;
    hoard->device = memfd->device;
    hoard->mount = memfd->mount;
}

void exempt_input(struct hoard *hoard, int memfd)
{
    struct statx file;
    if (hoard->device && status_at(memfd, "", 0, &file) == 0) {
        row_of(&hoard->inputs, file.inode);
        hoard->largest_input = MAX(hoard->largest_input, file.blocks * BLOCK);
    }
}

void note_open_memfd(struct hoard *hoard, int folder, const char *name, uint64_t inode)
{
    if (find_row(&hoard->inputs, inode))
        return;
    struct row *memfd = row_of(&hoard->files, inode);
    memfd->mark = hoard->pass;
    if (memfd->handle >= 0)
        return;
    /* The number may stand for another file by now. Without a descriptor to spare, the size is that of this moment. */
    struct statx file;
    int handle = open_at(folder, name, O_PATH);
    bool same = status_at(handle, "", 0, &file) == 0 && file.inode == inode;
    if (!same || handle > hoard->most_handle)
        release(&handle);
    if (same) {
        memfd->value = file.blocks * BLOCK;
        memfd->handle = handle < 0 ? UNHELD_MEMFD : handle;
    }
}

/* A line of maps is "START-END MODE OFFSET MAJOR:MINOR INODE NAME". Returns END. */
static uint64_t note_mapping(struct hoard *hoard, const char *line)
{
    uint64_t start = take_hex(&line), end = take_hex(&line);
    line = after_word(line);
    uint64_t offset = take_hex(&line), major = take_hex(&line), minor = take_hex(&line), inode = parse_number(line);
    if ((minor << 32 | major) != hoard->device || after_prefix(after_word(line), "/SYSV") ||
        find_row(&hoard->inputs, inode))
        return end;
    struct row *row = row_of(&hoard->files, inode);
    row->mark = hoard->pass;
    if (row->handle == MAPPING)
        row->value = MAX(row->value, offset + end - start);
    return end;
}

static void note_mappings(struct hoard *hoard, int process, uint64_t last_address)
{
    char size[32];
    int thread = open_live_thread(process, "statm", "", size, sizeof size);
    struct lines maps = { .fd = open_at(thread, "maps", O_RDONLY) };
    for (const char *line; (line = next_line(&maps)) && note_mapping(hoard, line) <= last_address;)
        continue;
    release(&maps.fd);
    release(&thread);
}

/* The kernel hands out addresses downwards, so a new mapping is near the start of the list. */
void note_new_mapping(struct sandbox *box, int pid, uint64_t address)
{
    struct hoard *hoard = &box->meter.hoard;
    if (hoard->files.count == 0)
        begin_growth(&hoard->growth);
    int process = open_member(box, pid);
    note_mappings(hoard, process, address);
    release(&process);
}

/* Returns how many descriptors are on their way to the thread through sockets, or ALL if its own cannot be listed. The
   folder fdinfo is open for a process that is not dumpable too. */
static uint64_t search_thread(struct sandbox *box, int thread)
{
    struct hoard *hoard = &box->meter.hoard;
    struct listing fds = { .fd = open_at(thread, "fdinfo", O_RDONLY | O_DIRECTORY) };
    char info[256];
    bool closed = fds.fd == -EACCES;
    uint64_t in_flight = 0;
    for (const char *name; !closed && (name = next_name(&fds));) {
        closed = read_text(fds.fd, name, info, sizeof info) == -EACCES;
        if (keyed_number(info, "mnt_id:") == hoard->mount)
            note_open_memfd(hoard, thread, phrase("fd/", parse_number(name), "").text, keyed_number(info, "ino:"));
        else if (*keyed_text(info, "scm_fds:"))
            note_open_socket(box, keyed_number(info, "ino:"));
        in_flight += keyed_number(info, "scm_fds:");
    }
    release(&fds.fd);
    return closed && read_text(thread, "statm", info, sizeof info) > 0 && parse_number(info) > 0 ? ALL : in_flight;
}

/* A thread can have a table of descriptors to itself. */
static uint64_t search_threads(struct sandbox *box, int process)
{
    uint64_t in_flight = 0;
    struct listing threads = { .fd = open_at(process, "task", O_RDONLY | O_DIRECTORY) };
    for (const char *name; (name = next_name(&threads));) {
        int thread = open_at(threads.fd, name, O_PATH | O_DIRECTORY);
        in_flight += search_thread(box, thread);
        release(&thread);
    }
    release(&threads.fd);
    return in_flight;
}

static uint64_t search_members(struct sandbox *box)
{
    uint64_t in_flight = 0;
    struct members members;
    for (open_members(&members, box); next_member(&members);)
        in_flight += search_threads(box, members.folder);
    return in_flight;
}

/* This reaches a process that is not dumpable too, unlike /proc/PID/fd. */
static bool take_memfd(struct sandbox *box, int pid, int thread, int fd)
{
    struct hoard *hoard = &box->meter.hoard;
    int pidfd = open_pidfd(pid, thread);
    int memfd = sys(pidfd_getfd, pidfd, fd, 0);
    struct statx file;
    bool is_new = status_at(memfd, "", 0, &file) == 0 && file.device == hoard->device && file.size == 0;
    if (is_new)
        note_open_memfd(hoard, box->host_proc, phrase("self/fd/", memfd, "").text, file.inode);
    release(&memfd);
    release(&pidfd);
    return is_new;
}

void hold_new_memfd(struct sandbox *box, int pid, int thread, int fd)
{
    if (take_memfd(box, pid, thread, fd))
        return;
    int process = open_member(box, pid);
    search_threads(box, process);
    release(&process);
}

bool holds_memfds(const struct hoard *hoard)
{
    for (size_t i = 0; i < hoard->files.count; i++)
        if (hoard->files.rows[i].handle >= 0)
            return true;
    return false;
}

static size_t count_missing(const struct hoard *hoard)
{
    size_t missing = 0;
    for (size_t i = 0; i < hoard->files.count; i++)
        missing += hoard->files.rows[i].mark != hoard->pass;
    return missing;
}

/* Nothing tells which descriptors are in flight, so they are taken to be the largest memfds that were not found. */
static void presume_in_flight(struct hoard *hoard, uint64_t count)
{
    struct row *rows = hoard->files.rows, *end = rows + hoard->files.count;
    for (; count > 0; count--) {
        struct row *largest = NULL;
        for (struct row *row = rows; row < end; row++) {
            if (row->mark == hoard->pass || row->handle == MAPPING)
                continue;
            if (count >= hoard->files.count)
                row->mark = hoard->pass;
            else if (!largest || row->value > largest->value)
                largest = row;
        }
        if (!largest)
            return;
        largest->mark = hoard->pass;
    }
}

uint64_t settle_hoard(struct sandbox *box, bool look_for_mappings)
{
    struct hoard *hoard = &box->meter.hoard;
    struct members members;
    if (look_for_mappings || count_missing(hoard) > 0)
        for (open_members(&members, box); next_member(&members);)
            note_mappings(hoard, members.folder, UINT64_MAX);
    uint64_t in_flight = count_missing(hoard) > 0 ? search_members(box) : 0;
    /* A socket in flight can carry any number of further descriptors. */
    if (in_flight > 0 && in_flight < count_missing(hoard) && is_a_socket_in_flight(box, search_members))
        in_flight = ALL;

    struct statx file;
    for (struct row *row = hoard->files.rows; row < hoard->files.rows + hoard->files.count; row++)
        if (row->handle >= 0 && status_at(row->handle, "", 0, &file) == 0)
            row->value = file.blocks * BLOCK;
    presume_in_flight(hoard, in_flight);

    uint64_t bytes = hoard->mapped = 0;
    for (size_t i = hoard->files.count; i-- > 0;) {
        struct row *row = &hoard->files.rows[i];
        if (row->mark != hoard->pass) {
            release(&row->handle);
            remove_row(&hoard->files, row);
        } else if (row->handle == MAPPING) {
            hoard->mapped += row->value;
        } else {
            bytes += row->value;
        }
    }
    return bytes;
}
