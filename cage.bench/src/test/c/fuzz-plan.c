/* Decodes the input as a plan and as a command, and reads what was accepted again as the init does, without checks. */
#include "plan.h"

static void use_text(const char *text)
{
    volatile size_t length = strlen(text);
    (void)length;
}

static void use_bytes(struct bytes bytes)
{
    REQUIRE(bytes.data[bytes.size] == 0);
}

static void use_texts(struct list list)
{
    while (list.count--)
        use_text(take_text(&list.items));
    REQUIRE(!list.items.bad);
}

static void use_ports(struct list list)
{
    while (list.count--)
        REQUIRE(take32(&list.items) <= 65535);
    REQUIRE(!list.items.bad);
}

static void use_filter(struct bytes filter)
{
    use_bytes(filter);
    REQUIRE(filter.size % 8 == 0 && filter.size / 8 <= UINT16_MAX);
}

/* The script looks for these two in the coverage, to know that the fuzzer got past the checks. */
static void use_plan(struct plan *plan)
{
    const char *texts[] = { plan->uid_map,       plan->gid_map,     plan->bind_uid_map,
                            plan->bind_gid_map,  plan->hostname,    plan->directory,
                            plan->cgroup_parent, plan->cgroup_name, plan->layer_folder };
    for (size_t i = 0; i < COUNT(texts); i++)
        use_text(texts[i]);
    use_texts(plan->environment);
    use_filter(plan->filter_with_scopes);
    use_filter(plan->filter_without_scopes);
    use_filter(plan->extra_filter);
    use_filter(plan->traced_filter);
    use_ports(plan->connect_ports);
    use_ports(plan->bind_ports);
    REQUIRE(MAX(plan->limits.timeout, MAX(plan->limits.grace, plan->limits.cpu_time)) <= 1ull << 62);
    REQUIRE(plan->resource_limits.count <= MOST_RESOURCE_LIMITS && plan->mounts.count <= MOST_MOUNTS);
    while (plan->mounts.count--) {
        struct mount mount = take_mount(&plan->mounts.items);
        use_text(mount.source);
        use_text(mount.target);
        REQUIRE(mount.target[0] == '/' || (mount.kind == MOUNT_BIND && !mount.target[0]));
    }
    REQUIRE(!plan->mounts.items.bad);
}

static void use_command(const struct command *command)
{
    use_text(command->name_address);
    use_text(command->info_address);
    use_text(command->directory);
    use_bytes(command->description);
    use_texts(command->arguments);
    use_texts(command->environment);
    REQUIRE(command->streams[0] <= STREAM_BYTES && command->streams[1] != STREAM_JOINED);
}

int LLVMFuzzerTestOneInput(const char *input, size_t size)
{
    struct reader frame = { input, input + size, false };
    struct plan plan;
    struct command command;
    if (decode_plan(frame, &plan))
        use_plan(&plan);
    if (decode_command(frame, &command))
        use_command(&command);
    return 0;
}
