#include "setup/idmap.h"

int map_ids(int proc, int child, const char *uid_map, const char *gid_map, bool privileged)
{
    int folder = open_at(proc, phrase("", child, "").text, O_PATH | O_DIRECTORY);
    int error = MIN(folder, 0);
    /* Without privilege in the parent namespace, gid_map is refused until setgroups is denied. */
    if (!error && !privileged)
        error = write_text(folder, "setgroups", "deny");
    if (!error)
        error = write_text(folder, "uid_map", uid_map);
    if (!error)
        error = write_text(folder, "gid_map", gid_map);
    release(&folder);
    return error;
}

static void exit_at_once(void *unused)
{
    (void)unused;
    exit_now(0);
}

int create_mapping(int proc, const char *uid_map, const char *gid_map)
{
    /* A zombie keeps its credentials, and with them its namespace, until it is collected. */
    _Alignas(16) char stack[512];
    long flags = CLONE_VM | CLONE_VFORK | CLONE_FILES | CLONE_NEWUSER;
    int child = clone_running(flags, stack + sizeof stack, NULL, exit_at_once, NULL);
    if (child < 0)
        return child;
    int result = map_ids(proc, child, uid_map, gid_map, true);
    if (result == 0)
        result = open_at(proc, phrase("", child, "/ns/user").text, O_RDONLY);
    sys(wait4, child, NULL, WALL, NULL);
    return result;
}
