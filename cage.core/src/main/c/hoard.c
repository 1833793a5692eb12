#include "hoard.h"

#include "members.h"

void exempt_input(struct hoard *hoard, int memfd)
{
    struct statx file;
    if (hoard->device && status_at(memfd, "", 0, &file) == 0)
        row_of(&hoard->inputs, file.inode);
}

void note_open_memfd(struct hoard *hoard, int folder, const char *name, uint64_t inode)
{
    if (find_row(&hoard->inputs, inode))
        return;
    struct row *memfd = row_of(&hoard->files, inode);
    struct statx file;
    memfd->mark = hoard->pass;
    if (memfd->handle >= 0)
        return;
    /* The number may stand for another file by now. Without a descriptor to spare, the size is that of this moment. */
    memfd->handle = open_at(folder, name, O_PATH);
    if (status_at(memfd->handle, "", 0, &file) < 0 || file.inode != inode)
        release(&memfd->handle);
    if (memfd->handle < 0 && status_at(folder, name, 0, &file) == 0 && file.inode == inode)
        memfd->value = file.blocks * BLOCK;
}

/* A line of maps is "START-END MODE OFFSET MAJOR:MINOR INODE NAME". */
static void note_mapping(struct hoard *hoard, const char *line)
{
    uint64_t start = take_hex(&line), end = take_hex(&line);
    line = after_word(line);
    uint64_t offset = take_hex(&line), major = take_hex(&line), minor = take_hex(&line), inode = parse_number(line);
    if ((minor << 32 | major) != hoard->device || after_prefix(after_word(line), "/SYSV") ||
        find_row(&hoard->inputs, inode))
        return;
    struct row *mapping = row_of(&hoard->files, inode);
    mapping->mark = hoard->pass;
    mapping->value = MAX(mapping->value, offset + end - start);
}

static void note_mappings(struct hoard *hoard, int process)
{
    char size[32];
    int thread = open_live_thread(process, "statm", "", size, sizeof size);
    struct lines maps = { .fd = open_at(thread, "maps", O_RDONLY) };
    for (const char *line; (line = next_line(&maps));)
        note_mapping(hoard, line);
    release(&maps.fd);
    release(&thread);
}

static int64_t rest_of_host(const struct hoard *hoard)
{
    struct sysinfo host = { 0 };
    sys(sysinfo, &host);
    return host.shared * host.unit - hoard->counted;
}

void note_new_mapping(struct sandbox *box, int pid)
{
    struct hoard *hoard = &box->meter.hoard;
    if (hoard->files.count == 0)
        hoard->host_baseline = rest_of_host(hoard);
    int process = open_member(box, pid);
    note_mappings(hoard, process);
    release(&process);
}

/* Returns whether the thread may have descriptors that cannot be listed: on their way through a socket, or at all. */
static bool search_thread(struct hoard *hoard, int thread)
{
    struct listing fds = { .fd = open_at(thread, "fd", O_RDONLY | O_DIRECTORY) };
    char size[32];
    bool hides = fds.fd == -EACCES && read_text(thread, "statm", size, sizeof size) > 0 && parse_number(size) > 0;
    for (const char *name; (name = next_name(&fds));) {
        struct statx file;
        char info[256];
        if (status_at(fds.fd, name, 0, &file) < 0)
            continue;
        if (file.device == hoard->device)
            note_open_memfd(hoard, fds.fd, name, file.inode);
        else if (is_type(&file, S_IFSOCK) &&
                 read_text(thread, phrase("fdinfo/", parse_number(name), "").text, info, sizeof info) > 0)
            hides |= keyed_number(info, "scm_fds:") > 0;
    }
    release(&fds.fd);
    return hides;
}

/* A thread can have a table of descriptors to itself. */
static bool search_threads(struct hoard *hoard, int process)
{
    bool hides = false;
    struct listing threads = { .fd = open_at(process, "task", O_RDONLY | O_DIRECTORY) };
    for (const char *name; (name = next_name(&threads));) {
        int thread = open_at(threads.fd, name, O_PATH | O_DIRECTORY);
        hides |= search_thread(hoard, thread);
        release(&thread);
    }
    release(&threads.fd);
    return hides;
}

/* This reaches a process that is not dumpable too, unlike /proc/PID/fd. Before Linux 6.9 a pidfd is of a first thread.
 */
static bool take_memfd(struct sandbox *box, int pid, int thread, int fd)
{
    struct hoard *hoard = &box->meter.hoard;
    int pidfd = sys(pidfd_open, thread, PIDFD_THREAD);
    if (pidfd < 0)
        pidfd = sys(pidfd_open, pid, 0);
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
    search_threads(&box->meter.hoard, process);
    release(&process);
}

bool holds_memfds(const struct hoard *hoard)
{
    for (size_t i = 0; i < hoard->files.count; i++)
        if (hoard->files.rows[i].handle >= 0)
            return true;
    return false;
}

static bool misses_any(const struct hoard *hoard)
{
    for (size_t i = 0; i < hoard->files.count; i++)
        if (hoard->files.rows[i].mark != hoard->pass)
            return true;
    return false;
}

uint64_t settle_hoard(struct sandbox *box, bool look_for_mappings)
{
    struct hoard *hoard = &box->meter.hoard;
    struct members members;
    if (look_for_mappings || misses_any(hoard))
        for (open_members(&members, box); next_member(&members);)
            note_mappings(hoard, members.folder);
    bool hidden = false;
    if (misses_any(hoard))
        for (open_members(&members, box); next_member(&members);)
            hidden |= search_threads(hoard, members.folder);

    uint64_t bytes = hoard->mapped = 0;
    for (size_t i = hoard->files.count; i-- > 0;) {
        struct row *row = &hoard->files.rows[i];
        struct statx file;
        if (row->mark != hoard->pass && !(hidden && row->handle >= 0)) {
            release(&row->handle);
            remove_row(&hoard->files, row);
        } else if (row->handle >= 0 && status_at(row->handle, "", 0, &file) == 0) {
            bytes += file.blocks * BLOCK;
        } else {
            hoard->mapped += row->value;
        }
    }
    return bytes;
}

uint64_t bytes_in_mappings(struct hoard *hoard, uint64_t counted, uint64_t faulted)
{
    hoard->counted = counted;
    int64_t rest = rest_of_host(hoard);
    hoard->host_baseline = hoard->mapped ? MIN(hoard->host_baseline, rest) : rest;
    return MIN(MIN(hoard->mapped, faulted), (uint64_t)(rest - hoard->host_baseline));
}
