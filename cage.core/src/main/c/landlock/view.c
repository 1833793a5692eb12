#include "landlock/view.h"

#include "landlock/mounts.h"
#include "rootfs/passages.h"
#include "setup/ruleset.h"

enum {
    FILE_READING = LANDLOCK_EXECUTE | LANDLOCK_READ_FILE,
    FILE_WRITING = LANDLOCK_WRITE_FILE | LANDLOCK_TRUNCATE,
    RIGHTS_WITH_RENAMES = 2 * LANDLOCK_REFER - 1
};

void begin_view(struct sandbox *box)
{
    long abi = sys(landlock_create_ruleset, NULL, 0, LANDLOCK_GET_VERSION);
    must_at(abi < 0 ? abi : abi < ABI_WITH_RENAMES ? -EOPNOTSUPP : 0, STEP_LANDLOCK_ABI, MAX(abi, 0));
    /* The filter and the init guard truncation on every kernel. Landlock's right is a second line. */
    struct landlock_ruleset handled = { .files = RIGHTS_WITH_RENAMES |
                                                 (abi >= ABI_WITH_TRUNCATION ? LANDLOCK_TRUNCATE : 0) };
    box->supervisor.file_rights = handled.files;
    box->ruleset = must(sys(landlock_create_ruleset, &handled, sizeof handled), STEP_LANDLOCK);
    box->features |= FEATURE_SUPERVISED;
}

static int allow(const struct sandbox *box, int file, uint64_t rights)
{
    return add_file_rule(box->ruleset, file, rights & box->supervisor.file_rights);
}

void allow_stream(const struct sandbox *box, int stream)
{
    long access = sys(fcntl, stream, F_GETFL) & O_ACCMODE;
    allow(box, stream, (access == O_WRONLY ? 0 : LANDLOCK_READ_FILE) | (access == O_RDONLY ? 0 : LANDLOCK_WRITE_FILE));
}

bool is_writable_site(const struct site *site)
{
    return site->mount.kind == MOUNT_BIND && !(site->mount.flags & ENTRY_READ_ONLY);
}

static uint64_t rights_in(const struct site *site, const struct statx *status)
{
    if (is_type(status, S_IFDIR))
        return is_writable_site(site) ? ~(uint64_t)(LANDLOCK_MAKE_CHAR | LANDLOCK_MAKE_BLOCK)
                                      : FILE_READING | LANDLOCK_READ_DIR;
    bool writable = is_writable_site(site) || site->mount.flags & ENTRY_DEVICE || is_passage(status);
    return FILE_READING | (writable ? FILE_WRITING : 0);
}

static long read_location(const struct sandbox *box, int file, char path[PATH_MAX])
{
    return read_link(box->host_proc, phrase("self/fd/", file, "").text, path, PATH_MAX);
}

/* Returns false for one that the host lacks. `paths` has room for another. */
static bool add_bound_site(struct sandbox *box, struct site *site, uint32_t index, char **paths)
{
    const struct mount *mount = &site->mount;
    /* Java has followed the links of what a policy names, and judged where they led. */
    bool is_named = mount->flags & ENTRY_CALLERS;
    int source = is_named ? open_without_links(mount->source, O_PATH) : open_at(AT_FDCWD, mount->source, O_PATH);
    if (is_named && source == -ELOOP)
        source = -ENOENT;
    bool missing = source == -ENOENT || source == -ENOTDIR || source == -EACCES;
    if (missing && mount->flags & ENTRY_OPTIONAL && !(mount->flags & ENTRY_CACHED))
        return false;
    struct statx status;
    must_at(source < 0 ? source : status_at(source, "", 0, &status), STEP_MOUNT_SOURCE, index);
    must_at(is_device(&status) && !(mount->flags & ENTRY_DEVICE) ? -EPERM : 0, STEP_MOUNT_PASSAGE, index);
    if (is_writable_site(site) && planned(box, PLAN_ROOT_CALLER))
        must_at(sys(faccessat2, source, "", W_OK, AT_EMPTY_PATH | AT_EACCESS), STEP_MOUNT_UNWRITABLE, index);
    must_at(allow(box, source, rights_in(site, &status)), STEP_LANDLOCK, index);

    site->real = *paths;
    site->mount_id = status.mount;
    *paths += must_at(read_location(box, source, *paths), STEP_MOUNT_SOURCE, index) + 1;
    site->redirected = !is_named && !equal(mount->source, mount->target);
    if (!is_writable_site(site) && is_named && is_type(&status, S_IFDIR)) {
        int error = find_passages(source, has_mounts_beneath(box, site->real));
        must_at(error, error == -EEXIST ? STEP_MOUNT_PASSAGE : STEP_MOUNT_SEARCH, index);
    }
    release(&source);
    return true;
}

void build_view(struct sandbox *box)
{
    struct supervisor *supervisor = &box->supervisor;
    uint32_t count = box->plan.mounts.count;
    supervisor->sites = must_allocate(count * (sizeof(struct site) + PATH_MAX));
    char *paths = (char *)(supervisor->sites + count);
    struct reader mounts = box->plan.mounts.items;
    for (uint32_t i = 0; i < count; i++) {
        struct site *site = &supervisor->sites[supervisor->site_count];
        *site = (struct site){ .mount = take_mount(&mounts) };
        uint32_t kind = site->mount.kind;
        must_at(kind == MOUNT_OVERLAY || !site->mount.target[0] ? -EPROTO : 0, STEP_PROTOCOL, i);
        if (kind == MOUNT_FILE && !(site->mount.flags & ENTRY_COVER)) {
            /* It lies in the private folder, which is the site. */
            must_at(create_file(AT_FDCWD, site->mount.target, site->mount.source, site->mount.source_size), STEP_MOUNT,
                    i);
            continue;
        }
        if (kind == MOUNT_TMPFS) {
            site->real = site->mount.source;
            site->redirected = site->unmade = true;
        } else if (kind == MOUNT_PROC || kind == MOUNT_DEVPTS) {
            site->real = site->mount.target;
        }
        supervisor->site_count += kind != MOUNT_BIND || add_bound_site(box, site, i, &paths);
    }
}

/* Returns how long the shorter is, if that is a folder on the other's way or both are equal. Otherwise returns -1. */
static long shared_length(const char *a, const char *b)
{
    long length = 0;
    while (a[length] && a[length] == b[length])
        length++;
    char next = a[length] | b[length];
    return (!a[length] || !b[length]) && (!next || next == '/') ? length : -1;
}

static bool is_at_or_beneath(const char *path, const char *folder)
{
    long length = shared_length(path, folder);
    return length >= 0 && !folder[length];
}

struct search_state {
    struct site *site;
    long length;
    bool redirected, above, above_hosts_path;
};

static void consider(struct search_state *state, const char *path, struct site *site, const char *name, bool redirected)
{
    long length = shared_length(path, name);
    if (length >= 0 && name[length]) {
        state->above = true;
        state->above_hosts_path |= !redirected;
    } else if (length > state->length) {
        state->site = site;
        state->length = length;
        state->redirected = redirected;
    }
}

/* The command may have been here first, by a call that the init misread, so no link is followed. */
static void make_way(char path[PATH_MAX], size_t from, const char *bind)
{
    for (size_t end = from + 1, length = strlen(path); end <= length; end++) {
        char next = path[end];
        if (next && next != '/')
            continue;
        size_t parent = parent_length(path, end);
        path[parent] = path[end] = 0;
        int folder = open_without_links(path, O_PATH | O_DIRECTORY);
        if (next)
            sys(mkdirat, folder, path + parent + 1, 0755);
        else
            sys(symlinkat, bind, folder, path + parent + 1);
        release(&folder);
        path[parent] = '/';
        path[end] = next;
    }
}

/* It gets the folders on the way to each bind that lies in it, and a link to the bind. */
static void make_part(const struct supervisor *supervisor, struct site *part)
{
    sys(mkdirat, AT_FDCWD, part->real, 0700);
    part->unmade = false;
    for (const struct site *site = supervisor->sites; site < supervisor->sites + supervisor->site_count; site++) {
        char path[PATH_MAX];
        if (site->mount.flags & ENTRY_CALLERS && is_at_or_beneath(site->mount.target, part->mount.target) &&
            join_texts(path, part->real, site->mount.target + strlen(part->mount.target)))
            make_way(path, strlen(part->real), site->real);
    }
}

static bool exists_in(const struct site *site, const char *rest)
{
    char path[PATH_MAX];
    struct statx status;
    return join_texts(path, site->real, rest) && status_at(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, &status) == 0;
}

struct location locate_path(const struct sandbox *box, const char *path, char real[PATH_MAX])
{
    struct search_state best = { 0 };
    const struct supervisor *supervisor = &box->supervisor;
    for (struct site *site = supervisor->sites; site < supervisor->sites + supervisor->site_count; site++) {
        if (site->mount.kind != MOUNT_FILE)
            consider(&best, path, site, site->mount.target, site->redirected);
        if (site->real)
            consider(&best, path, site, site->real, false);
    }
    if (best.site && best.site->unmade)
        make_part(supervisor, best.site);
    /* The way to a site is the host's wherever the view has none, as that through /var/tmp to the private folder. */
    if (best.redirected && best.above_hosts_path && !exists_in(best.site, path + best.length))
        best = (struct search_state){ .above = true };
    if (real && !(best.redirected ? join_texts(real, best.site->real, path + best.length)
                                  : join_texts(real, path[0] ? path : "/", "")))
        return (struct location){ .standing = HIDDEN };
    return (struct location){ .standing = best.site    ? INSIDE
                                          : best.above ? ABOVE
                                                       : HIDDEN,
                              .site = best.site,
                              .redirected = best.redirected,
                              .at_top = best.site && !path[best.length] };
}

struct site *find_cover(const struct sandbox *box, const char *path)
{
    const struct supervisor *supervisor = &box->supervisor;
    for (struct site *site = supervisor->sites; site < supervisor->sites + supervisor->site_count; site++)
        if (site->mount.kind == MOUNT_FILE && is_at_or_beneath(path, site->mount.target))
            return site;
    return NULL;
}

void name_path(const struct sandbox *box, char path[PATH_MAX])
{
    const struct site *site = locate_path(box, path, NULL).site;
    /* The name is the shorter, so the copy moves forwards. */
    if (site && site->mount.flags & ENTRY_CACHED && is_at_or_beneath(path, site->real))
        join_texts(path, site->mount.target, path + strlen(site->real));
}

/* A file of another mount namespace, or of a detached mount, has a path too. */
static bool is_really_at(int file, const char *path, const struct site *site)
{
    struct statx status, found;
    if (status_at(file, "", 0, &status) < 0)
        return false;
    if (status.mount == site->mount_id)
        return true;
    int named = open_without_links(path, O_PATH | O_NOFOLLOW);
    bool same = status_at(named, "", 0, &found) == 0 && found.mount == status.mount && found.inode == status.inode;
    release(&named);
    return same;
}

static bool lies_in_site(const struct sandbox *box, int file, bool or_is_named)
{
    char path[PATH_MAX];
    if (read_location(box, file, path) < 0)
        return false;
    const struct supervisor *supervisor = &box->supervisor;
    for (const struct site *site = supervisor->sites; site < supervisor->sites + supervisor->site_count; site++) {
        bool is_named = or_is_named && site->mount.flags & ENTRY_CALLERS && equal(path, site->real);
        if ((is_named || (is_writable_site(site) && is_at_or_beneath(path, site->real))) &&
            is_really_at(file, path, site))
            return true;
    }
    return false;
}

bool is_writable(const struct sandbox *box, int file)
{
    return lies_in_site(box, file, false);
}

bool is_reachable_socket(const struct sandbox *box, int file)
{
    return lies_in_site(box, file, true);
}
