#include "supervise/record.h"

#include "landlock/ids.h"
#include "supervise/job.h"

enum {
    ORIGIN_ROOM = 128, /* besides the description */
    BOOT_ID_SIZE = 36,
    OTHERS_RIGHTS = 066
};

void open_history(struct sandbox *box)
{
    int folder = open_at(AT_FDCWD, box->plan.history_folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    /* Java has checked the path, but a cleaner may have freed it for a stranger since. */
    struct statx status, own;
    if (folder < 0 || status_at(folder, "", 0, &status) < 0 || status_at(box->host_proc, "self/", 0, &own) < 0 ||
        status.uid != own.uid || status.mode & OTHERS_RIGHTS)
        release(&folder);
    box->record = (struct record){ .folder = folder < 0 ? -1 : folder, .file = -1 };
}

static const char *name_of(const struct sandbox *box)
{
    const char *address = box->main->command.name_address;
    return address + parent_length(address, strlen(address)) + 1;
}

/* No sandbox's name has a tilde, and the longest fits. */
static struct phrase superseded_name(const struct sandbox *box)
{
    return phrase(joined(name_of(box), "~").text, clock_nanos(CLOCK_REALTIME), "");
}

void supersede_record(const struct sandbox *box)
{
    int folder = box->record.folder;
    struct statx status;
    /* Most names have no record, and a rename would wait for the folder's lock to find that out. */
    if (folder >= 0 && status_at(folder, name_of(box), AT_SYMLINK_NOFOLLOW, &status) == 0)
        sys(renameat, folder, name_of(box), folder, superseded_name(box).text);
}

struct writer compose_origin(const struct sandbox *box)
{
    struct bytes description = box->main->command.description;
    uint32_t room = description.size + ORIGIN_ROOM;
    struct writer out = { .data = allocate(room), .room = room };
    if (!out.data)
        return out;
    char boot[BOOT_ID_SIZE + 1];
    read_text(box->host_proc, "sys/kernel/random/boot_id", boot, sizeof boot);
    begin_frame(&out, FRAME_ORIGIN);
    put32(&out, PROTOCOL_MAGIC);
    put32(&out, RECORD_VERSION);
    put32(&out, box->features);
    put64(&out, box->record.started);
    put_bytes(&out, boot, strlen(boot));
    put_bytes(&out, description.data, description.size);
    end_frame(&out);
    return out;
}

void put_fate(struct writer *out, const struct sandbox *box)
{
    begin_frame(out, FRAME_FATE);
    put64(out, clock_nanos(CLOCK_REALTIME) - (now() - box->main->ended));
    put_outcome(out, box->main);
    end_frame(out);
}

static int create_private_file(int folder, const char *name)
{
    return sys(openat, folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

static int create_record(const struct sandbox *box)
{
    int folder = box->record.folder;
    /* While the name is this sandbox's so is that file, which a caller begins if the init is too slow to answer. */
    if (!box->ended)
        sys(unlinkat, folder, name_of(box), 0);
    int file = create_private_file(folder, name_of(box));
    return file == -EEXIST ? create_private_file(folder, superseded_name(box).text) : file;
}

/* A record that lacks a part would read as that of a killed sandbox, so a failure empties it. */
static void append(struct record *record, const struct writer *part)
{
    if (!part->data || write_all(record->file, part->data, part->size) < 0) {
        sys(ftruncate, record->file, 0);
        release(&record->file);
    }
}

void keep_record(struct sandbox *box)
{
    struct record *record = &box->record;
    enum job_state state = box->main->state;
    record->wanted = true;
    if (record->folder < 0 || (state != JOB_RUNNING && state != JOB_DRAINING))
        return;
    act_as_caller(box);
    record->file = create_record(box);
    act_as_command(box);
    release(&record->folder);
    struct flock whole = { .type = F_WRLCK };
    if (record->file < 0 || sys(fcntl, record->file, F_OFD_SETLK, &whole) < 0) {
        release(&record->file);
        return;
    }
    sys(flock, record->file, LOCK_SH | LOCK_NB); /* the kind of lock that keeps systemd-tmpfiles away */
    struct writer origin = compose_origin(box);
    append(record, &origin);
    deallocate(origin.data, origin.room);
    if (box->ended)
        record_fate(box, false);
}

void record_fate(struct sandbox *box, bool is_final)
{
    if (box->record.file < 0)
        return;
    char room[FATE_ROOM];
    struct writer fate = { .data = room, .room = sizeof room };
    put_fate(&fate, box);
    append(&box->record, &fate);
    if (is_final)
        release(&box->record.file);
}
