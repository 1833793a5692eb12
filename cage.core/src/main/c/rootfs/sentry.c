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

bool covers_are_in_place(const struct sandbox *box)
{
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
    char events[4096];
    sys(read, sentry->renames.fd, events, sizeof events);
    if (box->ended || covers_are_in_place(box))
        return;
    if (box->main->state == JOB_WAITING)
        box->ended = true;
    else
        kill_job(box, box->main, LIMIT_REPLACED_PATH);
}
