#include "rootfs/scratch.h"

#include "rootfs/overlays.h"
#include "rootfs/way.h"
#include "rootfs/yard.h"

enum {
    LARGEST_COPY = 16 << 20,
    ROOM_OF_ENTRY = 4096,
    DEEPEST_COPY = 32
};

/* Returns what is left of the room once a folder's content is in it, and less than 0 if that cannot be copied. */
static int64_t room_after(int parent, const char *folder, int64_t room, int depth)
{
    struct listing listing = { .fd = open_at(parent, folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW) };
    if (listing.fd < 0 || depth == DEEPEST_COPY)
        room = -1;
    for (const char *name; room >= 0 && (name = next_name(&listing));) {
        struct statx status;
        if (status_at(listing.fd, name, AT_SYMLINK_NOFOLLOW, &status) < 0)
            room = -1;
        else if (is_type(&status, S_IFDIR))
            room = room_after(listing.fd, name, room - ROOM_OF_ENTRY, depth + 1);
        else if (is_type(&status, S_IFLNK) || sys(faccessat2, listing.fd, name, R_OK, AT_EACCESS) == 0)
            room -= ROOM_OF_ENTRY + status.size;
        else
            room = -1;
    }
    release(&listing.fd);
    return room;
}

static int copy_file(int from, int to, const char *name, const struct statx *status)
{
    int file = open_at(from, name, O_RDONLY | O_NOFOLLOW);
    int copy = file < 0 ? file : sys(openat, to, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, status->mode & 0777);
    long count = copy < 0 ? copy : 1;
    while (count > 0)
        count = sys(sendfile, copy, file, NULL, LARGEST_COPY);
    release(&file);
    release(&copy);
    return count;
}

static int copy_content(int from_parent, int to_parent, const char *folder)
{
    struct listing listing = { .fd = open_at(from_parent, folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW) };
    int from = listing.fd, to = open_at(to_parent, folder, O_PATH), error = MIN(MIN(from, to), 0);
    for (const char *name; !error && (name = next_name(&listing));) {
        struct statx status;
        if ((error = status_at(from, name, AT_SYMLINK_NOFOLLOW, &status)))
            break;
        if (is_type(&status, S_IFDIR)) {
            error = sys(mkdirat, to, name, status.mode & 01777);
            error = error ? error : copy_content(from, to, name);
        } else {
            error = is_type(&status, S_IFLNK) ? copy_link(from, to, name) : copy_file(from, to, name, &status);
        }
        error = error ? error : give_time(to, name, &status);
    }
    release(&from);
    release(&to);
    return error ? error : listing.end;
}

/*
 * Before Linux 6.6 a tmpfs has no user attributes, without which an overlay cannot remove or replace a lower folder. So
 * a source is copied there, unless it is large or a hidden path needs a mount point in a lower layer.
 */
static bool wants_copy(const struct builder *builder, int source)
{
    int yard = open_at(builder->yard, ".", O_RDONLY | O_DIRECTORY);
    bool lacks_attributes = sys(fgetxattr, yard, "user.overlay.opaque", NULL, 0) == -EOPNOTSUPP;
    release(&yard);
    struct mount cover;
    struct list rest = builder->rest;
    return lacks_attributes && !take_cover(&rest, &cover) && room_after(source, ".", LARGEST_COPY, 0) >= 0;
}

void add_scratch(struct builder *builder, const struct mount *mount, int *source)
{
    struct statx status;
    must_mount(builder, status_at(*source, "", 0, &status));
    int tmpfs = must_mount(builder, create_tmpfs(&builder->tree, "0700", mount->size, false));
    if (wants_copy(builder, *source)) {
        must_mount(builder, copy_content(*source, tmpfs, "."));
        must_mount(builder, sys(fchmodat, tmpfs, ".", status.mode & 01777));
        mount_at(builder, tmpfs, mount->target, true);
        must_open_up(builder, tmpfs, FOR_OWN_FOLDER);
    } else {
        struct phrase layer = phrase("scratch", builder->index, "");
        must_mount(builder, park(builder->yard, tmpfs, layer.text));
        must_mount(builder, sys(mkdirat, tmpfs, "upper", status.mode & 01777));
        must_mount(builder, sys(mkdirat, tmpfs, "work", 0700));
        add_overlay_in_memory(builder, mount, *source, layer.text);
    }
    release(source);
}
