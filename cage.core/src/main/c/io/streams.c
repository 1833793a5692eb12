#include "io/streams.h"

#include "io/keeper.h"

enum {
    ROOM_FOR_THE_REST = 256 << 10
};

/* What connect_streams() was called with. */
struct wiring {
    struct streams *streams;
    const struct sandbox *box;
    const struct command *command;
    struct channel *channel;
    enum company company;
};

void init_streams(struct streams *streams, const int given[GIVEN_COUNT])
{
    *streams = (struct streams){ .input = -1, .feed = NO_FEED, .bookmark = NO_BOOKMARK, .terminal = NO_TERMINAL };
    memcpy(streams->given, given, sizeof streams->given);
    for (int i = 0; i < 3; i++) {
        streams->for_command[i] = -1;
        streams->relays[i] = NO_RELAY;
    }
}

int append_input(struct streams *streams, const char *bytes, size_t size)
{
    int *input = &streams->input;
    if (*input < 0)
        *input = sys(memfd_create, "stdin", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    return *input < 0 ? *input : write_all(*input, bytes, size);
}

static int take(int *fd)
{
    int taken = *fd;
    *fd = -1;
    return taken;
}

/* For pipes and terminals that cage made: a root caller's command could not reopen them otherwise. */
static int give_to_command(const struct sandbox *box, int fd)
{
    return planned(box, PLAN_ROOT_CALLER) ? sys(fchown, fd, box->plan.uid, box->plan.gid) : 0;
}

/* Makes given[i] what the command asked for, and describes it. */
static int prepare_given(const struct wiring *wiring, int i, struct statx *status)
{
    int *fd = &wiring->streams->given[i];
    uint32_t kind = wiring->command->streams[i];
    if (kind == STREAM_CAPTURED || kind == STREAM_JOINED)
        return 0;
    int error = kind == STREAM_BYTES ? append_input(wiring->streams, "", 0) : 0;
    if (kind == STREAM_NULL || kind == STREAM_BYTES) {
        release(fd); /* a pipe that was made before the command was known */
        *fd = kind == STREAM_BYTES ? take(&wiring->streams->input)
                                   : open_at(AT_FDCWD, "/dev/null", i == 0 ? O_RDONLY : O_WRONLY);
        error = MIN(*fd, error);
    }
    if (error || (error = status_at(*fd, "", 0, status)))
        return error;
    if (kind == STREAM_BYTES)
        return seal_input(wiring->box->host_proc, fd);
    /* The backend could not open it, and only a FIFO gets better with time. */
    if ((kind == STREAM_FILE || kind == STREAM_EMPTIED_FILE) && !is_type(status, S_IFIFO) &&
        sys(fcntl, *fd, F_GETFL) & O_PATH)
        return -ENXIO;
    /* Only now, with the name won: a launch that lost it must not empty the winner's log. */
    if (kind == STREAM_EMPTIED_FILE && is_type(status, S_IFREG))
        return sys(ftruncate, *fd, 0);
    return is_type(status, S_IFDIR) ? -EISDIR : 0;
}

/* Relays between given[i], or the capture, and a descriptor of the init's own. */
static int start_relay(const struct wiring *wiring, int i, int inner)
{
    struct streams *streams = wiring->streams;
    struct relay *relay = &streams->relays[i];
    uint32_t kind = wiring->command->streams[i];
    int proc = wiring->box->host_proc;
    struct port outer = { .endpoint = NO_ENDPOINT };
    if (kind == STREAM_CAPTURED) {
        relay->capture = wiring->channel;
        uint32_t limit = wiring->command->capture_limit;
        relay->capture_left = (int32_t)limit == CAPTURE_ALL ? UINT64_MAX : limit;
        relay->stream = i;
    } else {
        outer = shared_port(proc, take(&streams->given[i]), i == 0 ? O_RDONLY : O_WRONLY);
    }
    if (i > 0 && streams->output_allowance)
        relay->allowance = &streams->output_allowance;
    streams->may_linger[i] = kind == STREAM_PIPE;
    return i == 0 ? open_relay(relay, proc, outer, private_port(inner))
                  : open_relay(relay, proc, private_port(inner), outer);
}

static int relay_through_pipe(const struct wiring *wiring, int i)
{
    int ends[2];
    int error = sys(pipe2, ends, O_CLOEXEC);
    if (error)
        return error;
    wiring->streams->for_command[i] = ends[i > 0];
    int *given = &wiring->streams->given[i];
    bool shared_input = i == 0 && wiring->command->streams[0] == STREAM_INHERITED && can_lend(*given);
    error = shared_input ? open_feed(&wiring->streams->feed, wiring->box->host_proc, take(given), ends[1])
                         : start_relay(wiring, i, ends[i == 0]);
    return error ? error : give_to_command(wiring->box, ends[i > 0]);
}

static bool command_could_reopen(const struct sandbox *box, const struct statx *status, int i)
{
    int permissions = status->uid == box->plan.uid ? status->mode >> 6 : status->mode;
    return permissions & (i == 0 ? R_OK : W_OK);
}

/* Its owner could change the mode of a device or a named FIFO, and that would outlast the sandbox. */
static bool prepare_to_share(const struct sandbox *box, int fd, const struct statx *status, int i)
{
    if (is_type(status, S_IFCHR))
        return status->uid != box->plan.uid && command_could_reopen(box, status, i);
    struct statfs filesystem;
    if (sys(fstatfs, fd, &filesystem) < 0 || filesystem.type != PIPEFS_MAGIC)
        return false;
    /* A relay would not share a stdin with other readers. A pipe has no name, so its mode lets in only its holders. */
    return command_could_reopen(box, status, i) || (i == 0 && sys(fchmod, fd, status->mode | R_OK) == 0);
}

/* Returns a descriptor that the command can be trusted with and can reopen as /dev/stdout, or -1. */
static int direct_descriptor(const struct wiring *wiring, int i, const struct statx *status)
{
    int *fd = &wiring->streams->given[i];
    uint32_t kind = wiring->command->streams[i];
    if (kind == STREAM_CAPTURED || (i > 0 && wiring->streams->output_allowance))
        return -1;
    if (kind == STREAM_NULL || kind == STREAM_BYTES)
        return take(fd);
    if (wiring->company == AMONG_OTHERS && (i > 0 || kind == STREAM_PIPE) && !is_type(status, S_IFCHR))
        return -1;
    if (kind == STREAM_PIPE)
        return give_to_command(wiring->box, *fd) == 0 ? take(fd) : -1;

    /* /dev/tty is the same terminal under a name that anyone may open, and whose mode the command cannot change. */
    if (wiring->company == MAY_SHARE_TERMINAL && is_controlling_terminal(*fd, status)) {
        int terminal = open_at(AT_FDCWD, "/dev/tty", O_RDWR);
        wiring->streams->has_callers_terminal |= terminal >= 0;
        if (terminal >= 0)
            return terminal;
    }
    return prepare_to_share(wiring->box, *fd, status, i) ? take(fd) : -1;
}

/* Two relays to one place would reorder what the command wrote. */
static bool joins_stdout(const struct wiring *wiring, const struct statx status[3])
{
    return wiring->command->streams[2] == STREAM_JOINED ||
           (relay_is_open(&wiring->streams->relays[1]) && status[1].mask && status[2].mask &&
            status[1].device == status[2].device && status[1].inode == status[2].inode);
}

static int take_stand_in(const struct wiring *wiring, const struct statx *status)
{
    int *given = wiring->streams->given;
    if (wiring->box->isolation->supervised)
        return stand_in_for_guarded_file(wiring->box->host_proc, given[0],
                                         command_could_reopen(wiring->box, status, 0));
    return given[GIVEN_STAND_IN] >= 0 ? take(&given[GIVEN_STAND_IN])
                                      : stand_in_for_small_file(wiring->box->host_proc, given[0]);
}

static int connect_stream(const struct wiring *wiring, int i, const struct statx status[3])
{
    int *end = &wiring->streams->for_command[i];
    if (i == 0 && wiring->command->streams[0] != STREAM_BYTES && is_type(&status[0], S_IFREG) &&
        (*end = take_stand_in(wiring, &status[0])) >= 0)
        return open_bookmark(&wiring->streams->bookmark, take(&wiring->streams->given[0]), *end);
    if (i == 2 && joins_stdout(wiring, status)) {
        *end = sys(fcntl, wiring->streams->for_command[1], F_DUPFD_CLOEXEC, 0);
        return MIN(*end, 0);
    }
    *end = direct_descriptor(wiring, i, &status[i]);
    return *end >= 0 ? 0 : relay_through_pipe(wiring, i);
}

static int connect_terminal(const struct wiring *wiring)
{
    struct streams *streams = wiring->streams;
    int inside = streams->for_command[0] = open_terminal(&streams->terminal);
    int error = inside < 0 ? inside : give_to_command(wiring->box, inside);
    for (int i = 0; i < 3 && !error; i++)
        if (wiring->command->streams[i] == STREAM_INHERITED)
            adopt_callers_terminal(&streams->terminal, streams->given[i], i == 0);
    resize_terminal(&streams->terminal, wiring->command->columns, wiring->command->rows);
    for (int i = 0; i < 2 && !error; i++) {
        int copy = streams->for_command[i + 1] = sys(fcntl, inside, F_DUPFD_CLOEXEC, 0);
        int master = copy < 0 ? copy : sys(fcntl, streams->terminal.master, F_DUPFD_CLOEXEC, 0);
        error = master < 0 ? master : start_relay(wiring, i, master);
    }
    return error;
}

int connect_streams(struct streams *streams, const struct sandbox *box, const struct command *command,
                    struct channel *channel, enum company company, uint32_t *failed)
{
    const struct wiring wiring = { streams, box, command, channel, company };
    streams->output_allowance = tighter(box->plan.limits.output, command->output);
    struct statx status[3] = { 0 };
    int error = 0;
    for (int i = 0; i < 3 && !error; i++)
        error = prepare_given(&wiring, *failed = i, &status[i]);
    if (!error && command->flags & COMMAND_TERMINAL) {
        *failed = 3;
        error = connect_terminal(&wiring);
    } else {
        for (int i = 0; i < 3 && !error; i++)
            error = connect_stream(&wiring, *failed = i, status);
    }
    return error;
}

void release_commands_ends(struct streams *streams)
{
    release(&streams->input);
    release(&streams->given[GIVEN_STAND_IN]);
    if (!streams->has_callers_terminal)
        dismiss_keeper(&streams->given[GIVEN_KEEPER], false);
    for (int i = 0; i < 3; i++) {
        release(&streams->given[i]);
        release(&streams->for_command[i]);
    }
}

void watch_streams(struct watches *watches, struct streams *streams)
{
    for (int i = 0; i < 3; i++)
        watch_relay(watches, &streams->relays[i]);
    watch_feed(watches, &streams->feed);
    if (!relay_is_open(&streams->relays[0]))
        watch_clock(watches, streams->terminal.next_eof);
}

bool pump_streams(struct streams *streams)
{
    for (int i = 0; i < 3; i++)
        pump_relay(&streams->relays[i]);
    pump_feed(&streams->feed);
    if (!relay_is_open(&streams->relays[0]))
        type_end_of_input(&streams->terminal);
    return streams->relays[1].overflowed || streams->relays[2].overflowed;
}

void drain_streams(struct streams *streams)
{
    close_relay(&streams->relays[0]);
    close_feed(&streams->feed);
    streams->terminal.next_eof = NEVER;
    for (int i = 1; i < 3; i++) {
        begin_draining(&streams->relays[i]);
        /* If the pipe can grow, the init need not stay until the caller reads. */
        if (streams->may_linger[i] && !is_drained(&streams->relays[i]) &&
            sys(fcntl, streams->relays[i].to.endpoint.fd, F_SETPIPE_SZ, ROOM_FOR_THE_REST) > 0)
            streams->relays[i].full = false;
    }
}

bool streams_allow_outcome(const struct streams *streams)
{
    for (int i = 1; i < 3; i++) {
        const struct relay *relay = &streams->relays[i];
        if (!is_drained(relay) && !(streams->may_linger[i] && relay->full))
            return false;
    }
    return true;
}

bool streams_are_drained(const struct streams *streams)
{
    return is_drained(&streams->relays[1]) && is_drained(&streams->relays[2]);
}

bool streams_only_capture(const struct streams *streams)
{
    return streams->relays[1].to.endpoint.fd < 0 && streams->relays[2].to.endpoint.fd < 0;
}

bool streams_are_closed(const struct streams *streams)
{
    return !relay_is_open(&streams->relays[1]) && !relay_is_open(&streams->relays[2]);
}

void end_output(struct streams *streams)
{
    streams->relays[1].last = streams->relays[2].last = true;
}

void return_streams(struct streams *streams)
{
    streams->relays[1].capture_left = streams->relays[2].capture_left = 0;
    close_bookmark(&streams->bookmark);
    close_terminal(&streams->terminal);
    dismiss_keeper(&streams->given[GIVEN_KEEPER], true);
}

void close_streams(struct streams *streams)
{
    release_commands_ends(streams);
    for (int i = 0; i < 3; i++)
        close_relay(&streams->relays[i]);
    close_feed(&streams->feed);
    return_streams(streams);
}
