#include "observe/observer.h"

#include "observe/trail.h"
#include "setup/affinity.h"
#include "supervise/job.h"
#include "supervise/members.h"
#include "supervise/program.h"
#include "sys/peek.h"

enum {
    REPORTS_ROOM = 1 << 20,
    LARGEST_REPORT = 2 * PATH_MAX + 256,
    LONGEST_QUERY = 272, /* a header and a name */
    NAME_SERVER_PORT = 53
};

struct operand_value {
    uint32_t size;
    struct trail trail; /* also holds the bytes of an address or a query */
};

static struct writer *begin_report(struct sandbox *box, enum observed tag)
{
    struct writer *out = &box->main->channel.outgoing;
    begin_frame(out, FRAME_OBSERVED);
    put32(out, tag);
    return out;
}

/* The channel keeps the room that it had for everything else. */
static bool has_room(struct sandbox *box)
{
    struct observer *observer = &box->meter.tracer.observer;
    struct channel *channel = &box->main->channel;
    if (channel->outgoing.size > REPORTS_ROOM / 2)
        flush_channel(channel);
    if (channel->outgoing.size < REPORTS_ROOM - 2 * LARGEST_REPORT)
        return true;
    if (!observer->lost)
        end_frame(begin_report(box, OBSERVED_LOSS));
    observer->lost = true;
    return false;
}

void begin_observing(struct sandbox *box)
{
    struct writer *out = &box->main->channel.outgoing;
    char *larger = allocate(out->room + REPORTS_ROOM);
    if (!larger)
        return;
    memcpy(larger, out->data, out->size);
    deallocate(out->data, out->room);
    out->data = larger;
    out->room += REPORTS_ROOM;
    box->meter.tracer.observer.active = true;
    end_frame(begin_report(box, OBSERVED_START));
}

static void locate(const struct sandbox *box, int thread, int descriptor, struct trail *trail)
{
    int member = open_member(box, process_of(&box->meter.tracer, thread));
    struct phrase link = phrase("fd/", (uint32_t)descriptor, "");
    long length = sys(readlinkat, member, descriptor == AT_FDCWD ? "cwd" : link.text, trail->path, PATH_MAX - 1);
    trail->path[MAX(length, 0)] = 0;
    release(&member);
}

static void resolve(const struct sandbox *box, int thread, int folder, const char *name, bool keeps_link,
                    struct operand_value *value)
{
    value->trail.path[0] = 0;
    if (name[0] != '/')
        locate(box, thread, folder, &value->trail);
    follow_trail(box, &value->trail, name, keeps_link);
    value->size = strlen(value->trail.path);
}

static void read_path(const struct sandbox *box, int thread, int folder, uint64_t address, bool keeps_link,
                      struct operand_value *value)
{
    char name[PATH_MAX];
    size_t size = peek(thread, address, name, sizeof name, true);
    if (size > 0 && !name[size - 1])
        resolve(box, thread, folder, name, keeps_link, value);
}

/* An address in the file system is reported as a path. Any other starts with its family, which is never a slash. */
static void read_address(const struct sandbox *box, struct row *thread, int socket, const uint64_t *argument,
                         struct operand_value *value)
{
    union {
        struct sockaddr_un local;
        uint8_t bytes[sizeof(struct sockaddr_un) + 1];
    } address = { .bytes = { 0 } };
    size_t size = peek(thread->key, argument[0], &address, MIN((uint32_t)argument[1], sizeof address.local), false);
    if (address.local.family == AF_UNIX && address.local.path[0]) {
        resolve(box, thread->key, AT_FDCWD, address.local.path, false, value);
    } else if (address.local.family == AF_UNIX || address.local.family == AF_INET || address.local.family == AF_INET6) {
        memcpy(value->trail.path, &address, size);
        value->size = size;
        if (address.local.family != AF_UNIX && (address.bytes[2] << 8 | address.bytes[3]) == NAME_SERVER_PORT)
            thread->handle = socket;
    }
}

static void read_query(struct row *thread, int kind, const uint64_t *argument, struct operand_value *value)
{
    struct iovec bytes = { (void *)argument[0], argument[1] };
    struct msghdr message = { 0 };
    if (kind == OPERAND_MESSAGE) {
        peek(thread->key, argument[0], &message, sizeof message, false);
        if (peek(thread->key, (uint64_t)message.parts, &bytes, sizeof bytes, false) < sizeof bytes)
            return;
    }
    value->size = peek(thread->key, (uint64_t)bytes.base, value->trail.path, MIN(bytes.length, LONGEST_QUERY), false);
    thread->handle = -1;
}

/* Returns whether the operand is a reason to report a call that is not wanted otherwise. */
static bool read_operand(const struct sandbox *box, struct row *thread, uint8_t operand, bool wanted,
                         struct operand_value *value)
{
    const uint64_t *arguments = ((const struct call_info *)thread->value)->arguments;
    int index = operand & OPERAND_INDEX, kind = operand & OPERAND_KIND;
    value->size = value->trail.found = 0;
    if (index > 4)
        return false;
    if (kind == OPERAND_ADDRESS) {
        read_address(box, thread, arguments[0], &arguments[index], value);
        return value->size > 0;
    }
    if ((kind == OPERAND_QUERY || kind == OPERAND_MESSAGE) && thread->handle >= 0 &&
        thread->handle == (int)arguments[0]) {
        read_query(thread, kind, &arguments[index], value);
        return value->size > 0;
    }
    if (wanted && kind == OPERAND_DESCRIPTOR)
        resolve(box, thread->key, arguments[index], "", false, value);
    if (wanted && (kind == OPERAND_PATH || (kind == OPERAND_PATH_AT && index > 0)))
        read_path(box, thread->key, kind == OPERAND_PATH ? AT_FDCWD : (int)arguments[index - 1], arguments[index],
                  operand & OPERAND_KEEPS_LINK, value);
    return false;
}

/* The kernel says ENOENT of a program that is there, if its interpreter or its loader is not. Landlock says
   EACCES. */
static void blame_missing_part(const struct sandbox *box, int thread, struct operand_value *program)
{
    char name[256];
    struct operand_value part = *program;
    for (int depth = 0; depth < DEEPEST_INTERPRETER; depth++) {
        int file = open_trail(box, &part.trail);
        enum step step = read_needed_part(file, name, sizeof name);
        release(&file);
        if (step == STEP_EXEC)
            return;
        resolve(box, thread, AT_FDCWD, name, false, &part);
        if (part.trail.found < part.size) {
            *program = part;
            return;
        }
    }
}

static bool makes_path(const uint8_t operands[2], const struct call_info *call)
{
    size_t index = MIN(operands[1] & OPERAND_INDEX, 5);
    if ((operands[1] & OPERAND_KIND) == OPERAND_OPEN_FLAGS)
        return call->arguments[index] & O_CREAT;
    return (operands[0] | operands[1]) & OPERAND_MADE;
}

static void report_call(struct sandbox *box, struct row *thread, int64_t result)
{
    const struct call_info *call = (const struct call_info *)thread->value;
    const uint8_t *table = (const uint8_t *)box->plan.observed_calls.data;
    uint64_t number = call->number_or_result, first = OBSERVED_ERRORS / 8;
    if (box->plan.observed_calls.size < first || number >= (box->plan.observed_calls.size - first) / 2)
        return;
    uint32_t error = result < 0 && result > -OBSERVED_ERRORS ? -result : 0;
    const uint8_t *operands = &table[first + 2 * number];
    bool wanted = table[error / 8] >> error % 8 & 1 || (result >= 0 && makes_path(operands, call));
    /* Of all other calls, this error is frequent and never the sandbox's doing. */
    wanted |= error == EINVAL && number == SYS_sched_setaffinity && is_pinned(&box->plan);
    struct operand_value values[2];
    for (size_t i = 0; i < COUNT(values); i++)
        wanted |= read_operand(box, thread, operands[i], wanted, &values[i]);
    if (!wanted || !has_room(box))
        return;
    if ((error == ENOENT || (error == EACCES && planned(box, PLAN_LANDLOCK))) &&
        (number == SYS_execve || number == SYS_execveat))
        blame_missing_part(box, thread->key, &values[0]);

    struct writer *out = begin_report(box, OBSERVED_CALL);
    put32(out, number);
    put32(out, error);
    for (size_t i = 0; i < COUNT(call->arguments); i++)
        put64(out, call->arguments[i]);
    for (size_t i = 0; i < COUNT(values); i++) {
        put32(out, values[i].trail.found);
        put_bytes(out, values[i].trail.path, values[i].size);
    }
    end_frame(out);
}

void observe_call(struct sandbox *box, int thread, const struct call_info *call)
{
    struct row *row = row_of(&box->meter.tracer.observer.threads, thread);
    if (call->kind == CALL_ENTRY) {
        /* The way out shows only the result. */
        if (!row->value)
            row->value = (uint64_t)allocate(sizeof *call);
        if (row->value)
            *(struct call_info *)row->value = *call;
    } else if (row->value) {
        report_call(box, row, call->number_or_result);
    }
}

void forget_thread(struct sandbox *box, int thread, int status)
{
    struct table *threads = &box->meter.tracer.observer.threads;
    struct row *row = find_row(threads, thread);
    if (!row)
        return;
    deallocate((void *)row->value, sizeof(struct call_info));
    remove_row(threads, row);
    int signal = status & 0x7f;
    if (signal && signal != SIGKILL && has_room(box)) {
        struct writer *out = begin_report(box, OBSERVED_DEATH);
        put32(out, signal);
        end_frame(out);
    }
}
