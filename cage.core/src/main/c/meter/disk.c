#include "meter/disk.h"

#include "supervise/members.h"

enum {
    SMALLEST_FILE = 4096,
    DEEPEST_FOLDER = 2048,
    OWNER_LISTS = 0500
};

static uint64_t disk_usage(int parent, const char *folder, int depth, uint64_t most);

/* An init without capabilities is the folder's owner. It makes the command's chmod calls too, so none comes between. */
static uint64_t usage_of_closed_folder(int parent, const char *name, int depth, uint64_t most)
{
    struct statx status;
    int folder = open_at(parent, name, O_PATH | O_DIRECTORY | O_NOFOLLOW);
    struct phrase path = phrase("/proc/self/fd/", folder, "");
    uint64_t bytes = 0;
    if (status_at(folder, "", 0, &status) == 0 && sys(fchmodat, AT_FDCWD, path.text, status.mode | OWNER_LISTS) == 0) {
        bytes = disk_usage(folder, ".", depth + 1, most);
        sys(fchmodat, AT_FDCWD, path.text, status.mode);
    }
    release(&folder);
    return bytes;
}

static uint64_t disk_usage(int parent, const char *folder, int depth, uint64_t most)
{
    if (depth <= DEEPEST_FOLDER &&
        sys(faccessat2, parent, folder, R_OK | X_OK, AT_EACCESS | AT_SYMLINK_NOFOLLOW) == -EACCES)
        return usage_of_closed_folder(parent, folder, depth, most);
    /* The command would see its folder's time change. Only an owner may prevent that. */
    struct listing listing = { .fd = open_at(parent, folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_NOATIME) };
    if (listing.fd == -EPERM)
        listing.fd = open_at(parent, folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    uint64_t bytes = depth > DEEPEST_FOLDER || listing.fd == -EMFILE ? most + 1 : 0;
    for (const char *name; bytes <= most && (name = next_name(&listing));) {
        struct statx file;
        if (status_at(listing.fd, name, AT_SYMLINK_NOFOLLOW, &file) < 0)
            continue;
        bool is_folder = is_type(&file, S_IFDIR);
        bytes += MAX(file.blocks * BLOCK / (is_folder ? 1 : MAX(file.links, 1)), SMALLEST_FILE);
        if (is_folder && bytes <= most)
            bytes += disk_usage(listing.fd, name, depth + 1, most - bytes);
    }
    release(&listing.fd);
    return bytes;
}

static bool is_in_private_folder(const struct sandbox *box, int folder, const char *link)
{
    char path[PATH_MAX];
    long length = read_link(folder, link, path, sizeof path);
    return length == -ENAMETOOLONG || after_prefix(path, box->plan.private_folder);
}

static bool is_in_a_layer(const struct sandbox *box, const struct statx *file)
{
    struct reader mounts = box->plan.mounts.items;
    for (uint32_t i = 0; i < box->plan.mounts.count; i++) {
        struct mount mount = take_mount(&mounts);
        struct statx top;
        if (mount.kind == MOUNT_OVERLAY && status_at(AT_FDCWD, mount.target, 0, &top) == 0 && top.mount == file->mount)
            return true;
    }
    return false;
}

/* Nothing tells the size of a file that is only mapped, so its extent counts. A line of maps is as hoard.c says. */
static uint64_t bytes_only_mapped(const struct sandbox *box, int process, struct table *counted)
{
    static const char gone[] = " (deleted)";
    char size[32];
    uint64_t bytes = 0;
    int thread = open_live_thread(process, "statm", "", size, sizeof size);
    struct lines maps = { .fd = open_at(thread, "maps", O_RDONLY) };
    for (const char *line; (line = next_line(&maps));) {
        size_t length = strlen(line);
        bool deleted = length == sizeof maps.line - 1 || equal(line + length - MIN(length, strlen(gone)), gone);
        uint64_t start = take_hex(&line), end = take_hex(&line);
        line = after_word(line);
        uint64_t extent = take_hex(&line) + end - start;
        const char *inode = after_word(line);
        if (!deleted || !after_prefix(after_word(inode), box->plan.private_folder))
            continue;
        struct row *file = row_of(counted, parse_number(inode));
        bytes += MAX(extent, file->value) - file->value;
        file->value = MAX(extent, file->value);
    }
    release(&maps.fd);
    release(&thread);
    return bytes;
}

/* A file that has lost its last name keeps its blocks while it is open. */
static uint64_t bytes_without_a_name(const struct sandbox *box)
{
    static struct table counted;
    uint64_t bytes = counted.count = 0;
    struct members members;
    for (open_members(&members, box); next_member(&members);) {
        char size[32];
        int thread = open_live_thread(members.folder, "statm", "", size, sizeof size);
        struct listing fds = { .fd = open_at(thread, "fd", O_RDONLY | O_DIRECTORY) };
        for (const char *name; (name = next_name(&fds));) {
            struct statx file;
            if (status_at(fds.fd, name, 0, &file) == 0 && file.links == 0 &&
                (file.blocks > 0 || box->isolation->supervised) && !find_row(&counted, file.inode) &&
                (box->isolation->supervised ? is_in_private_folder(box, fds.fd, name) : is_in_a_layer(box, &file))) {
                row_of(&counted, file.inode)->value = UINT64_MAX; /* no mapping adds to it */
                bytes += file.blocks * BLOCK;
            }
        }
        release(&fds.fd);
        release(&thread);
    }
    if (!box->isolation->supervised)
        return bytes;
    for (open_members(&members, box); next_member(&members);)
        bytes += bytes_only_mapped(box, members.folder, &counted);
    return bytes;
}

uint64_t bytes_in_layers(const struct sandbox *box)
{
    if (box->layers < 0)
        return 0;
    /* In this order, a file that loses its name meanwhile does not count twice. */
    uint64_t nameless = box->ended ? 0 : bytes_without_a_name(box);
    uint64_t most = box->plan.limits.layer_size;
    /* The command can close a private folder, even to ".". */
    if (box->isolation->supervised)
        return nameless + disk_usage(box->layers, box->plan.private_folder, 0, most);
    /* A workspace's records and checkpoints lie beside the layers, and are not the command's. */
    uint64_t bytes = 0;
    struct reader mounts = box->plan.mounts.items;
    for (uint32_t i = 0; i < box->plan.mounts.count && bytes <= most; i++) {
        struct mount mount = take_mount(&mounts);
        if (mount.kind == MOUNT_OVERLAY)
            bytes += disk_usage(box->layers, phrase("", mount.size, "").text, 1, most - bytes);
    }
    return nameless + bytes;
}
