#include "sys/files.h"

long read_text(int folder, const char *path, char *text, size_t size)
{
    int fd = open_at(folder, path, O_RDONLY);
    long length = fd < 0 ? fd : sys(read, fd, text, size - 1);
    release(&fd);
    text[MAX(length, 0)] = 0;
    return length;
}

long read_link(int folder, const char *path, char *text, size_t size)
{
    long length = sys(readlinkat, folder, path, text, size);
    if (length == (long)size)
        length = -ENAMETOOLONG;
    text[MAX(length, 0)] = 0;
    return length;
}

int write_text(int folder, const char *path, const char *text)
{
    int fd = open_at(folder, path, O_WRONLY);
    int error = fd < 0 ? fd : write_all(fd, text, strlen(text));
    release(&fd);
    return error;
}

int create_file(int folder, const char *name, const void *bytes, size_t size)
{
    int file = sys(openat, folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    int error = file < 0 ? file : write_all(file, bytes, size);
    release(&file);
    return error;
}

int write_all(int fd, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        long written = sys(write, fd, (const char *)bytes + done, size - done);
        if (written < 0)
            return written;
        done += written;
    }
    return 0;
}

const char *next_name(struct listing *listing)
{
    for (;;) {
        if (listing->at >= listing->end) {
            listing->at = 0;
            listing->end = sys(getdents64, listing->fd, listing->entries, sizeof listing->entries);
            if (listing->end <= 0)
                return NULL;
        }
        const struct dirent *entry = (const struct dirent *)(listing->entries + listing->at);
        listing->at += entry->length;
        if (!equal(entry->name, ".") && !equal(entry->name, ".."))
            return entry->name;
    }
}

const char *next_line(struct lines *lines)
{
    for (size_t length = 0;;) {
        if (lines->at >= lines->end) {
            lines->at = 0;
            lines->end = sys(read, lines->fd, lines->buffer, sizeof lines->buffer);
            if (lines->end <= 0)
                return NULL;
        }
        char next = lines->buffer[lines->at++];
        lines->line[length] = next == '\n' ? 0 : next;
        if (next == '\n')
            return lines->line;
        length += length < sizeof lines->line - 1;
    }
}

uint64_t stat_field(const char *stat, int field)
{
    /* The second field is a name that the process chose, so only the last parenthesis can be trusted. */
    const char *at = stat + strlen(stat);
    while (at > stat && *at != ')')
        at--;
    for (int passed = 2; *at && passed < field; at++)
        passed += *at == ' ';
    return parse_number(at);
}

char stat_state(const char *stat)
{
    char state = 0;
    for (const char *at = stat; *at; at++)
        if (at[0] == ')' && at[1] == ' ')
            state = at[2];
    return state;
}

struct phrase descriptor_link(int thread, int fd)
{
    return fd == AT_FDCWD ? phrase("", thread, "/cwd") : phrase(phrase("", thread, "/fd/").text, (uint32_t)fd, "");
}

long start_time_of(int proc, int pid)
{
    char stat[512];
    long length = read_text(proc, phrase("", pid, "/stat").text, stat, sizeof stat);
    return length < 0 ? length : (long)stat_field(stat, STAT_START_TIME);
}
