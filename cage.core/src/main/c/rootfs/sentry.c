#include "rootfs/sentry.h"

#include "supervise/job.h"

static int add_watch(int inotify, int fd, uint32_t events)
{
    return sys(inotify_add_watch, inotify, phrase("self/fd/", fd, "").text, events | IN_MASK_ADD);
}

int notice_renames(struct sandbox *box, int entry, int folder)
{
    int *inotify = &box->sentry.renames.fd;
    if (*inotify < 0)
        *inotify = sys(inotify_init1, O_CLOEXEC | O_NONBLOCK);
    int result = *inotify < 0 ? *inotify : sys(fchdir, box->host_proc);
    if (result == 0)
        result = add_watch(*inotify, entry, IN_MOVE_SELF);
    /* Only what can be read can be watched. Its folder tells of every rename, which wakes the init more often. */
    if (result == -EACCES)
        result = add_watch(*inotify, folder, IN_MOVED_FROM);
    return MIN(result, 0);
}

void add_post(struct sandbox *box, struct post post)
{
    struct sentry *sentry = &box->sentry;
    if (!sentry->posts)
        sentry->posts = must_allocate(box->plan.mounts.count * sizeof post);
    sentry->posts[sentry->count++] = post;
}

static long path_of(const struct sandbox *box, int fd, char path[PATH_MAX])
{
    long length = read_link(box->host_proc, phrase("self/fd/", fd, "").text, path, PATH_MAX);
    return equal(path, "/") ? 0 : length;
}

/* The kernel gives a mount the path that it has now, and "/" once it is detached. */
static bool is_in_place(const struct sandbox *box, const struct post *post)
{
    char top[PATH_MAX], path[PATH_MAX];
    long start = path_of(box, post->top, top), length = path_of(box, post->mount, path);
    return start >= 0 && length == start + (long)post->length && memcmp(path, top, start) == 0 &&
           memcmp(path + start, post->way, post->length) == 0;
}

/* Reads the events. The sandbox cannot rename what is watched for itself, so the host has, if only for a moment. */
static bool was_renamed(int inotify)
{
    _Alignas(struct inotify_event) char events[4096];
    bool renamed = false;
    long size = sys(read, inotify, events, sizeof events);
    for (long at = 0; at < size;) {
        const struct inotify_event *event = (const void *)(events + at);
        renamed |= event->mask & IN_MOVE_SELF;
        at += sizeof *event + event->len;
    }
    return renamed;
}

bool covers_are_in_place(const struct sandbox *box)
{
    if (box->sentry.renames.fd >= 0 && was_renamed(box->sentry.renames.fd))
        return false;
    for (size_t i = 0; i < box->sentry.count; i++)
        if (!is_in_place(box, &box->sentry.posts[i]))
            return false;
    return true;
}

void begin_sentry(struct sandbox *box)
{
    if (!box->sentry.count)
        return;
    box->sentry.mounts.fd = must(open_at(box->host_proc, "self/mounts", O_RDONLY), STEP_HOST_PROC);
    for (size_t i = 0; i < box->sentry.count; i++)
        must_at(is_in_place(box, &box->sentry.posts[i]) ? 0 : -ENOENT, STEP_COVER, box->sentry.posts[i].index);
}

void watch_sentry(struct watches *watches, struct sentry *sentry)
{
    watch(watches, &sentry->renames, POLLIN);
    watch(watches, &sentry->mounts, 0); /* a change of the namespace's mounts shows as an error, once */
}

void heed_sentry(struct sandbox *box)
{
    struct sentry *sentry = &box->sentry;
    if (!sentry->renames.ready && !sentry->mounts.ready)
        return;
    if (covers_are_in_place(box) || box->ended)
        return;
    if (box->main->state == JOB_WAITING)
        box->ended = true;
    else
        kill_job(box, box->main, LIMIT_REPLACED_PATH);
}
