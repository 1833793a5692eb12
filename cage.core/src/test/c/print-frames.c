/* Reads frames from stdin with the init's own decoder, and prints each field on a line. Bytes are printed in hex. */
#include "plan.h"

/* The C library's headers would clash with sys.h. */
int printf(const char *format, ...);

#define NUMBER(field) print_number(#field, field)
#define TEXT(field) print_bytes(#field, (struct bytes){ field, strlen(field) })
#define BYTES(field) print_bytes(#field, field)

static void print_number(const char *name, uint64_t number)
{
    printf("%s=%lu\n", name, number);
}

static void print_bytes(const char *name, struct bytes bytes)
{
    printf("%s=", name);
    for (uint32_t i = 0; i < bytes.size; i++)
        printf("%02hhx", bytes.data[i]);
    printf("\n");
}

static void print_texts(const char *name, struct list list)
{
    while (list.count--)
        print_bytes(name, take_bytes(&list.items));
}

static void print_plan(struct plan plan)
{
    NUMBER(plan.flags), NUMBER(plan.uid), NUMBER(plan.gid);
    TEXT(plan.uid_map), TEXT(plan.gid_map), TEXT(plan.bind_uid_map), TEXT(plan.bind_gid_map);
    TEXT(plan.hostname), TEXT(plan.directory), TEXT(plan.cgroup_parent), TEXT(plan.cgroup_name);
    TEXT(plan.layer_folder), TEXT(plan.private_folder), BYTES(plan.supervised_calls);
    BYTES(plan.filter_with_scopes), BYTES(plan.filter_without_scopes), BYTES(plan.extra_filter);
    BYTES(plan.traced_filter), BYTES(plan.cpus);
    NUMBER(plan.limits.timeout), NUMBER(plan.limits.grace), NUMBER(plan.limits.cpu_time), NUMBER(plan.limits.memory);
    NUMBER(plan.limits.processes), NUMBER(plan.limits.output), NUMBER(plan.limits.layer_size);
    NUMBER(plan.limits.default_processes);
    print_texts("plan.environment", plan.environment);
    while (plan.connect_ports.count--)
        print_number("connect", take32(&plan.connect_ports.items));
    while (plan.bind_ports.count--)
        print_number("bind", take32(&plan.bind_ports.items));
    while (plan.resource_limits.count--) {
        printf("resource %u", take32(&plan.resource_limits.items));
        print_number("", take64(&plan.resource_limits.items));
    }
    while (plan.mounts.count--) {
        struct mount mount = take_mount(&plan.mounts.items);
        NUMBER(mount.kind), NUMBER(mount.flags),
            print_bytes("mount.source", (struct bytes){ mount.source, mount.source_size });
        TEXT(mount.target), NUMBER(mount.size);
    }
}

static void print_command(struct command command)
{
    NUMBER(command.flags), NUMBER(command.streams[0]), NUMBER(command.streams[1]), NUMBER(command.streams[2]);
    NUMBER(command.capture_limit), NUMBER(command.columns), NUMBER(command.rows), NUMBER(command.timeout);
    TEXT(command.name_address), TEXT(command.info_address), BYTES(command.description), TEXT(command.directory);
    print_texts("command.arguments", command.arguments);
    print_texts("command.environment", command.environment);
    if (command.flags & COMMAND_LIMITED) {
        NUMBER(command.cpu_time), NUMBER(command.memory), NUMBER(command.output);
        BYTES(command.filter), BYTES(command.traced_filter);
    }
}

static bool read_all(void *to, size_t size)
{
    long count = 1;
    for (size_t done = 0; done < size && count > 0; done += count)
        count = sys(read, 0, (char *)to + done, size - done);
    return count > 0;
}

int main(int count, char **arguments)
{
    (void)count;
    (void)arguments;
    static char body[LARGEST_FRAME];
    for (uint32_t header[2]; read_all(header, FRAME_HEADER);) {
        if (header[1] > sizeof body || !read_all(body, header[1]))
            return 1;
        struct reader frame = { body, body + header[1], false };
        struct plan plan;
        struct command command;
        if (header[0] == FRAME_INPUT)
            print_bytes("input", (struct bytes){ body, header[1] });
        else if (header[0] == FRAME_PLAN && decode_plan(frame, &plan))
            print_plan(plan);
        else if (header[0] == FRAME_COMMAND && decode_command(frame, &command))
            print_command(command);
        else
            return 1;
    }
    return 0;
}
