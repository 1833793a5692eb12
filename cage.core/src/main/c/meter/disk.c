#include "meter/disk.h"

#include "supervise/members.h"

enum {
    SMALLEST_FILE = 4096,
    DEEPEST_FOLDER = 2048,
    STEPS_PER_LOOK = 16, /* at the clock */
    OWNER_LISTS = 0500
};

struct level {
    struct listing listing;
    int closed; /* a handle of the folder, if it is to get this mode back */
    uint32_t mode;
};

static int change_mode(int handle, uint32_t mode)
{
    return sys(fchmodat, AT_FDCWD, phrase("/proc/self/fd/", handle, "").text, mode);
}

/* An init without capabilities is the folder's owner. It makes the command's chmod calls too, so none comes between. */
static void open_up(struct level *level, int parent, const char *name)
{
    struct statx status = { 0 };
    level->closed = open_at(parent, name, O_PATH | O_DIRECTORY | O_NOFOLLOW);
    if (status_at(level->closed, "", 0, &status) < 0 || change_mode(level->closed, status.mode | OWNER_LISTS) < 0)
        release(&level->closed);
    level->mode = status.mode;
}

/* Returns false for one that cannot be measured. */
static bool enter_folder(struct survey *survey, int parent, const char *name)
{
    if (!survey->levels || survey->depth == DEEPEST_FOLDER)
        return false;
    struct level *level = &survey->levels[survey->depth++];
    level->closed = -1;
    if (sys(faccessat2, parent, name, R_OK | X_OK, AT_EACCESS | AT_SYMLINK_NOFOLLOW) == -EACCES)
        open_up(level, parent, name);
    if (level->closed >= 0) {
        parent = level->closed;
        name = ".";
    }
    /* The command would see its folder's time change. Only an owner may prevent that. */
    level->listing = (struct listing){ .fd = open_at(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_NOATIME) };
    if (level->listing.fd == -EPERM)
        level->listing.fd = open_at(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    return level->listing.fd != -EMFILE;
}

static void leave_folder(struct survey *survey)
{
    struct level *level = &survey->levels[--survey->depth];
    if (level->closed >= 0)
        change_mode(level->closed, level->mode);
    release(&level->closed);
    release(&level->listing.fd);
}

static bool count_next_entry(struct survey *survey)
{
    struct listing *listing = &survey->levels[survey->depth - 1].listing;
    const char *name = next_name(listing);
    struct statx file;
    if (!name)
        leave_folder(survey);
    if (!name || status_at(listing->fd, name, AT_SYMLINK_NOFOLLOW, &file) < 0)
        return true;
    bool is_folder = is_type(&file, S_IFDIR);
    survey->bytes += MAX(file.blocks * BLOCK / (is_folder ? 1 : MAX(file.links, 1)), SMALLEST_FILE);
    return !is_folder || enter_folder(survey, listing->fd, name);
}

/* A workspace's records and checkpoints lie beside the layers, and are not the command's. */
static bool enter_next_layer(const struct sandbox *box, struct survey *survey)
{
    survey->layers_left--;
    if (box->isolation->supervised)
        return enter_folder(survey, box->layers, box->plan.private_folder);
    struct mount mount = take_mount(&survey->mounts);
    return mount.kind != MOUNT_OVERLAY || enter_folder(survey, box->layers, phrase("", mount.size, "").text);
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
        if (mount.kind == MOUNT_OVERLAY && status_at(AT_FDCWD, target_of(&mount), 0, &top) == 0 &&
            top.mount == file->mount)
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

void begin_survey(const struct sandbox *box, struct survey *survey)
{
    /* In this order, a file that loses its name meanwhile does not count twice. */
    *survey = (struct survey){ .bytes = box->ended ? 0 : bytes_without_a_name(box),
                               .levels = allocate(DEEPEST_FOLDER * sizeof(struct level)),
                               .mounts = box->plan.mounts.items,
                               .layers_left = box->isolation->supervised ? 1 : box->plan.mounts.count };
}

bool continue_survey(const struct sandbox *box, struct survey *survey, uint64_t until)
{
    uint64_t most = box->plan.limits.layer_size;
    for (int steps = 1; survey->bytes <= most && (survey->depth > 0 || survey->layers_left > 0); steps++) {
        if (steps % STEPS_PER_LOOK == 0 && now() >= until)
            return false;
        if (!(survey->depth > 0 ? count_next_entry(survey) : enter_next_layer(box, survey)))
            survey->bytes = most + 1;
    }
    while (survey->depth > 0)
        leave_folder(survey);
    deallocate(survey->levels, DEEPEST_FOLDER * sizeof(struct level));
    survey->levels = NULL;
    return true;
}

uint64_t bytes_in_layers(const struct sandbox *box)
{
    if (box->layers < 0)
        return 0;
    struct survey survey;
    begin_survey(box, &survey);
    continue_survey(box, &survey, NEVER);
    return survey.bytes;
}
