#include "plan.h"

static void take_version(struct reader *reader, uint32_t version)
{
    bool known = take32(reader) == PROTOCOL_MAGIC && take32(reader) == version;
    reader->bad |= !known;
}

static uint32_t take_at_most(struct reader *reader, uint32_t most)
{
    uint32_t number = take32(reader);
    reader->bad |= number > most;
    return number;
}

/* Times stay below this, so that adding one to the clock cannot overflow. */
static uint64_t take_time(struct reader *reader)
{
    uint64_t nanos = take64(reader);
    return MIN(nanos, 1ull << 62);
}

static struct bytes take_filter(struct reader *reader)
{
    struct bytes filter = take_bytes(reader);
    reader->bad |= filter.size % 8 != 0 || filter.size / 8 > 4096;
    return filter;
}

struct mount take_mount(struct reader *reader)
{
    struct mount mount;
    mount.kind = take_at_most(reader, MOUNT_PINNED);
    mount.flags = take_at_most(reader, 2 * ENTRY_NO_LINKS - 1);
    struct bytes source = take_bytes(reader);
    mount.source = source.data;
    mount.source_size = source.size;
    reader->bad |= mount.kind != MOUNT_FILE && strlen(source.data) != source.size;
    mount.target = take_text(reader);
    mount.size = take64(reader);
    bool is_root = (mount.kind == MOUNT_BIND || mount.kind == MOUNT_OVERLAY) && !mount.target[0];
    reader->bad |= !is_root && mount.target[0] != '/';
    return mount;
}

static void check_text(struct reader *reader)
{
    take_text(reader);
}

static void check_port(struct reader *reader)
{
    take_at_most(reader, 65535);
}

static void check_resource_limit(struct reader *reader)
{
    take32(reader);
    take64(reader);
}

static void check_mount(struct reader *reader)
{
    take_mount(reader);
}

static struct list take_list(struct reader *reader, uint32_t most, void (*check_item)(struct reader *))
{
    struct list list;
    list.count = take_count(reader, most);
    list.items = *reader;
    for (uint32_t i = 0; i < list.count; i++)
        check_item(reader);
    return list;
}

bool decode_plan(struct reader frame, struct plan *plan)
{
    struct reader *in = &frame;
    take_version(in, PLAN_VERSION);
    plan->flags = take_at_most(in, 2 * PLAN_FAKE_ROOT - 1);
    plan->uid = take32(in);
    plan->gid = take32(in);
    plan->uid_map = take_text(in);
    plan->gid_map = take_text(in);
    plan->bind_uid_map = take_text(in);
    plan->bind_gid_map = take_text(in);
    plan->hostname = take_text(in);
    plan->directory = take_text(in);
    plan->environment = take_list(in, UINT32_MAX, check_text);
    plan->filter_with_scopes = take_filter(in);
    plan->filter_without_scopes = take_filter(in);
    plan->extra_filter = take_filter(in);
    plan->traced_filter = take_filter(in);
    plan->observed_calls = take_bytes(in);
    plan->supervised_calls = take_bytes(in);
    plan->connect_ports = take_list(in, 65536, check_port);
    plan->bind_ports = take_list(in, 65536, check_port);
    plan->name_server = take32(in);
    plan->range_mask = take32(in);
    plan->limits.timeout = take_time(in);
    plan->limits.grace = take_time(in);
    plan->limits.cpu_time = take_time(in);
    plan->limits.memory = take64(in);
    plan->limits.processes = take64(in);
    plan->limits.output = take64(in);
    plan->limits.layer_size = take64(in);
    plan->limits.default_processes = take64(in);
    plan->resource_limits = take_list(in, MOST_RESOURCE_LIMITS, check_resource_limit);
    plan->cpus = take_bytes(in);
    plan->cgroup_parent = take_text(in);
    plan->cgroup_name = take_text(in);
    plan->layer_folder = take_text(in);
    plan->private_folder = take_text(in);
    plan->history_folder = take_text(in);
    plan->mounts = take_list(in, MOST_MOUNTS, check_mount);
    return read_whole(in) && plan->cpus.size <= LARGEST_CPU_MASK;
}

bool decode_command(struct reader frame, struct command *command)
{
    struct reader *in = &frame;
    *command = (struct command){ 0 };
    take_version(in, MESSAGE_VERSION);
    command->flags = take_at_most(in, 2 * COMMAND_LIMITED - 1);
    for (int i = 0; i < 3; i++)
        command->streams[i] = take_at_most(in, i == 0 ? STREAM_BYTES : i == 1 ? STREAM_CAPTURED : STREAM_JOINED);
    command->capture_limit = take32(in);
    command->columns = take_at_most(in, 65535);
    command->rows = take_at_most(in, 65535);
    command->timeout = take_time(in);
    command->name_address = take_text(in);
    command->info_address = take_text(in);
    command->description = take_bytes(in);
    command->directory = take_text(in);
    command->arguments = take_list(in, UINT32_MAX, check_text);
    command->environment = take_list(in, UINT32_MAX, check_text);
    if (command->flags & COMMAND_LIMITED) {
        command->cpu_time = take_time(in);
        command->memory = take64(in);
        command->output = take64(in);
        command->filter = take_filter(in);
        command->traced_filter = take_filter(in);
    }
    return read_whole(in) && command->description.size <= LONGEST_DESCRIPTION;
}
