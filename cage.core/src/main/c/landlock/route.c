#include "landlock/route.h"

#include "landlock/census.h"
#include "landlock/terminals.h"
#include "supervise/job.h"

enum {
    MOST_LINKS = 40,
    LONGEST_PID = 7,
    MOST_LOOKUPS = 1 << 16 /* some milliseconds, in which the init sees to no limit */
};

struct walk {
    const struct sandbox *box;
    const struct request *request;
    const char *rest; /* the names that are still to come */
    size_t length;
    char name[PATH_MAX]; /* the sandbox's for where it is, or "" for the root */
};

static bool begin_walk(struct walk *walk, const struct sandbox *box, const struct request *request)
{
    walk->box = box;
    walk->request = request;
    walk->rest = request->path;
    walk->name[walk->length = 0] = 0;
    if (request->path[0] == '/')
        return true;
    struct phrase link = descriptor_link(request->thread, request->folder);
    if (read_link(box->host_proc, link.text, walk->name, PATH_MAX) < 0 || walk->name[0] != '/')
        return false;
    name_path(box, walk->name);
    walk->name[walk->length = walk->name[1] ? strlen(walk->name) : 0] = 0;
    return true;
}

static void step_up(struct walk *walk)
{
    walk->name[walk->length = parent_length(walk->name, walk->length)] = 0;
}

static const char *after_slashes(const char *path)
{
    while (*path == '/')
        path++;
    return path;
}

enum move {
    ARRIVED,
    STAYED,
    ASCEND, /* left to the caller */
    DESCENDED,
    TOO_LONG
};

static enum move take_name(struct walk *walk)
{
    const char *start = after_slashes(walk->rest), *end = start;
    if (!*start)
        return ARRIVED;
    while (*end && *end != '/')
        end++;
    walk->rest = end;
    size_t size = end - start;
    if (size <= 2 && start[0] == '.' && end[-1] == '.')
        return size == 1 ? STAYED : ASCEND;
    if (walk->length + 1 + size >= PATH_MAX)
        return TOO_LONG;
    walk->name[walk->length++] = '/';
    memcpy(walk->name + walk->length, start, size);
    walk->name[walk->length += size] = 0;
    return DESCENDED;
}

static bool has_kind(struct location location, enum mount_kind kind)
{
    return location.site && location.site->mount.kind == kind;
}

/* With the path as it was given, since ".." may come after a link. */
static bool has_links(const struct request *request, const char *start)
{
    char whole[PATH_MAX];
    const char *path = request->path;
    if (path[0] != '/' && join_texts(whole, start, "/") && join_texts(whole, whole, path))
        path = whole;
    int probe = path[0] == '/' ? open_without_links(path, O_PATH | (request->follows ? 0 : O_NOFOLLOW)) : -ELOOP;
    bool found = probe == -ELOOP;
    release(&probe);
    return found;
}

bool is_plain(const struct sandbox *box, const struct request *request, bool trusting)
{
    struct walk walk;
    if (!begin_walk(&walk, box, request))
        return true;
    char start[walk.length + 1];
    memcpy(start, walk.name, sizeof start);
    for (enum move move; (move = take_name(&walk)) != ARRIVED;) {
        if (move == TOO_LONG)
            return true;
        if (move == ASCEND && locate_path(box, walk.name, NULL).redirected)
            return false;
        if (move == ASCEND)
            step_up(&walk);
    }
    struct location location = locate_path(box, walk.name, NULL);
    if (location.redirected || location.standing == HIDDEN || (location.at_top && request->removes))
        return false;
    bool is_systems = has_kind(location, MOUNT_BIND) && location.site->mount.flags & ENTRY_OPTIONAL;
    if (trusting && (location.standing == ABOVE || is_systems))
        return true;
    return (has_kind(location, MOUNT_BIND) || has_kind(location, MOUNT_TMPFS)) && !find_cover(box, walk.name) &&
           !has_links(request, start);
}

/* Returns what follows "/proc/NUMBER", or NULL. */
static const char *after_process(const char *name)
{
    const char *number = after_prefix(name, "/proc/"), *end = number;
    while (end && *end >= '0' && *end <= '9')
        end++;
    return end != number && (!*end || *end == '/') ? end : NULL;
}

/* A walk can start in any process's folder, of which the kernel gives out path descriptors. */
static bool is_in_strangers_folder(const struct walk *walk)
{
    const char *end = after_process(walk->name), *number = after_prefix(walk->name, "/proc/");
    if (!end)
        return false;
    int pid = end - number <= LONGEST_PID ? parse_number(number) : 0;
    /* Until a command executes, its memory is the init's. */
    for (const struct job *job = walk->box->main; job; job = job->next)
        if (job->pid == pid && job->state == JOB_LAUNCHING && pid != walk->request->thread)
            return true;
    return !is_traced(pid);
}

static bool is_strangers(const struct walk *walk)
{
    const char *terminal = after_prefix(walk->name, "/dev/pts/");
    return terminal ? !equal(terminal, "ptmx") && find_terminal(&walk->box->supervisor, walk->name) < 0
                    : is_in_strangers_folder(walk);
}

/* The covers of /proc/self are those of each process and thread. */
static struct site *cover_of(const struct walk *walk)
{
    const char *inside = after_process(walk->name), *thread = inside ? after_prefix(inside, "/task/") : NULL;
    if (!inside)
        return find_cover(walk->box, walk->name);
    for (inside = thread ? thread : inside; *inside && *inside != '/';)
        inside++;
    char name[PATH_MAX];
    join_texts(name, "/proc/self", inside);
    return find_cover(walk->box, name);
}

/* Returns the length of a link's content, -EINVAL for any other file, or another error. */
static long read_content(const struct walk *walk, struct location location, struct route *route, char link[PATH_MAX])
{
    int thread = walk->request->thread;
    bool is_self = equal(walk->name, "/proc/self");
    if (has_kind(location, MOUNT_PROC) && (is_self || equal(walk->name, "/proc/thread-self"))) {
        struct phrase process = phrase("", process_of(&walk->box->meter.tracer, thread), "");
        join_texts(link, process.text, is_self ? "" : phrase("/task/", thread, "").text);
        return strlen(link);
    }
    bool is_planned = has_kind(location, MOUNT_SYMLINK);
    long length = is_planned ? (join_texts(link, location.site->mount.source, ""), (long)strlen(link))
                             : read_link(AT_FDCWD, route->real, link, PATH_MAX);
    if (length >= 0 && (is_planned || location.redirected)) {
        char hosts[length + 2];
        route->diverges |= read_link(AT_FDCWD, walk->name, hosts, sizeof hosts) < 0 || !equal(hosts, link);
    }
    return length;
}

static void arrive(const struct walk *walk, struct route *route, int end)
{
    struct location location = locate_path(walk->box, walk->name, route->real);
    route->site = location.site;
    route->at_top = location.at_top;
    route->cover = cover_of(walk);
    route->diverges |= location.redirected;
    route->end = location.standing == HIDDEN || is_strangers(walk) ? ROUTE_HIDDEN : end;
    /* What is left is a slash that asks for a folder, or a path that cannot go on. */
    if (!join_texts(route->real, route->real, walk->rest))
        route->end = ROUTE_UNKNOWN;
}

static int depth_of(const char *path)
{
    int depth = 0;
    while (*path)
        depth += *path++ == '/';
    return depth;
}

void find_route(const struct sandbox *box, const struct request *request, struct route *route)
{
    route->end = ROUTE_UNKNOWN;
    route->error = -ENAMETOOLONG;
    route->is_link = route->diverges = route->at_top = false;
    route->site = route->cover = NULL;
    struct walk walk;
    if (!begin_walk(&walk, box, request)) {
        route->error = -ENOTDIR;
        return;
    }
    char spliced[2][PATH_MAX]; /* in turn, a link's content and the names after the link */
    for (int links = 0, lookups = 0;;) {
        enum move move = take_name(&walk);
        bool is_last = !*after_slashes(walk.rest);
        if (move == TOO_LONG)
            return;
        if (move == ASCEND) {
            route->diverges |= locate_path(box, walk.name, NULL).redirected;
            step_up(&walk);
        }
        if (move == STAYED && is_last)
            walk.rest = "/.";
        if (move != DESCENDED && is_last)
            return arrive(&walk, route, ROUTE_FOUND);
        if (move != DESCENDED)
            continue;

        struct location location = locate_path(box, walk.name, route->real);
        if (is_strangers(&walk)) {
            route->end = ROUTE_HIDDEN;
            return;
        }
        if ((lookups += depth_of(route->real)) > MOST_LOOKUPS) {
            route->end = ROUTE_BROKEN;
            return;
        }
        char *link = spliced[links % 2];
        long length = read_content(&walk, location, route, link);
        route->is_link = length >= 0;
        if (length < 0 && length != -EINVAL && !(is_last && length == -ENOENT)) {
            route->end = location.standing == HIDDEN ? ROUTE_HIDDEN : ROUTE_BROKEN;
            route->error = length;
            return;
        }
        if (is_last && !(route->is_link && request->follows))
            return arrive(&walk, route, length == -ENOENT ? ROUTE_MISSING : ROUTE_FOUND);
        if (!route->is_link)
            continue;
        if (after_process(walk.name)) {
            /* The kernel would not let the command open a terminal that the init opened for it. */
            if (link[0] != '/' || (is_last && find_terminal(&box->supervisor, link) < 0))
                return arrive(&walk, route, ROUTE_KERNELS);
            route->diverges = true;
        }
        if (++links > MOST_LINKS) {
            route->end = ROUTE_BROKEN;
            route->error = -ELOOP;
            return;
        }
        if (!join_texts(link, link, walk.rest))
            return;
        walk.rest = link;
        route->is_link = false;
        step_up(&walk);
        if (link[0] == '/')
            walk.name[walk.length = 0] = 0;
    }
}

int error_of(const struct route *route, bool makes)
{
    switch (route->end) {
    case ROUTE_MISSING:
        return makes ? 0 : -ENOENT;
    case ROUTE_HIDDEN:
        return makes ? -EACCES : -ENOENT;
    case ROUTE_BROKEN:
    case ROUTE_UNKNOWN:
        return route->error;
    default:
        return 0;
    }
}
