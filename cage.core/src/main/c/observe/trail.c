#include "observe/trail.h"

#include "landlock/view.h"

enum {
    MOST_STEPS = 128 /* a command must not keep the init from its limits with a maze of links */
};

static size_t name_length(const char *path)
{
    size_t length = 0;
    while (path[length] && path[length] != '/')
        length++;
    return length;
}

/* Puts a link's content before the names that are still to be followed. Returns false if that is too long. */
static bool prepend(char rest[PATH_MAX], const char *after, char link[PATH_MAX], size_t link_length)
{
    size_t size = strlen(after) + 1;
    if (link_length + size > PATH_MAX)
        return false;
    memcpy(link + link_length, after, size);
    memcpy(rest, link, link_length + size);
    return true;
}

/* Without namespaces the init sees the host, where a name of the sandbox may stand for another path. */
static const char *on_host(const struct sandbox *box, const char *path, char real[PATH_MAX])
{
    if (!planned(box, PLAN_LANDLOCK))
        return path;
    locate_path(box, path, real);
    return real;
}

/* Returns how much of a path that exists on the host is shown to the command. */
static size_t shown_length(const struct sandbox *box, const char *path, size_t length)
{
    char part[PATH_MAX];
    for (; length > 0 && planned(box, PLAN_LANDLOCK); length = parent_length(part, length)) {
        ((char *)memcpy(part, path, length))[length] = 0;
        if (locate_path(box, part, NULL).standing != HIDDEN)
            break;
    }
    return length;
}

/* Returns the length of the part that exists, or -1. */
static long walk(const struct sandbox *box, char path[PATH_MAX], size_t length, char rest[PATH_MAX],
                 bool keeps_last_link)
{
    const char *next = rest;
    for (int step = 0; step < MOST_STEPS; step++) {
        while (*next == '/')
            next++;
        size_t size = name_length(next);
        path[length] = 0;
        if (size == 0)
            return length;
        if (next[0] == '.' && (size == 1 || (size == 2 && next[1] == '.'))) {
            length = size == 2 ? parent_length(path, length) : length;
            next += size;
            continue;
        }
        size_t whole = strlen(next) + 1;
        if (length + 1 + whole > PATH_MAX)
            return -1;
        bool in_proc = equal(path, "/proc") || after_prefix(path, "/proc/");
        path[length] = '/';
        memcpy(path + length + 1, next, size);
        path[length + 1 + size] = 0;
        char link[PATH_MAX], real[PATH_MAX];
        long result = in_proc ? -ENOENT : sys(readlinkat, AT_FDCWD, on_host(box, path, real), link, sizeof link);
        if (result < 0 && result != -EINVAL) {
            memcpy(path + length + 1, next, whole);
            return length;
        }
        next += size;
        if (result == -EINVAL || (keeps_last_link && !*next)) {
            length += 1 + size;
            continue;
        }
        if (!prepend(rest, next, link, result))
            return -1;
        next = rest;
        length = rest[0] == '/' ? 0 : length;
    }
    return -1;
}

void follow_trail(const struct sandbox *box, struct trail *trail, const char *name, bool keeps_last_link)
{
    char rest[PATH_MAX];
    size_t size = strlen(name) + 1;
    bool from_root = name[0] == '/' || equal(trail->path, "/");
    long found = -1;
    if (size <= sizeof rest && (from_root || trail->path[0] == '/')) {
        memcpy(rest, name, size);
        found = walk(box, trail->path, from_root ? 0 : strlen(trail->path), rest, keeps_last_link);
    }
    if (found < 0)
        trail->path[0] = 0;
    else if (!trail->path[0])
        memcpy(trail->path, "/", 2);
    trail->found = shown_length(box, trail->path, MAX(found, 0));
}

int open_trail(const struct sandbox *box, const struct trail *trail)
{
    char name[PATH_MAX], real[PATH_MAX];
    int at = trail->found > 0 && !trail->path[trail->found] ? open_at(AT_FDCWD, "/", O_PATH) : -ENOENT;
    for (const char *next = on_host(box, trail->path, real); at >= 0 && *next++ == '/';) {
        size_t size = name_length(next);
        ((char *)memcpy(name, next, size))[size] = 0;
        next += size;
        int inner = open_at(at, name, O_NOFOLLOW | (*next ? O_PATH | O_DIRECTORY : O_RDONLY | O_NONBLOCK));
        release(&at);
        at = inner;
    }
    return at;
}
