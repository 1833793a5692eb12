#include "meter/cgroup.h"

#include "sandbox.h"

enum {
    CGROUP2_MAGIC = 0x63677270,
    MEMORY_CONTROLLER = 0,
    PIDS_CONTROLLER = 1,
    REMOVAL_TRIES = 1000
};

/* An init holds a lock on its cgroup, so one that can be locked was left by an init that was killed. */
static void remove_leftovers(int parent)
{
    struct listing listing = { .fd = parent };
    for (const char *name; (name = next_name(&listing));) {
        int child = after_prefix(name, "cage-sandbox-") ? open_at(parent, name, O_RDONLY | O_DIRECTORY) : -1;
        if (child >= 0 && sys(flock, child, LOCK_EX | LOCK_NB) == 0)
            sys(unlinkat, parent, name, AT_REMOVEDIR); /* refused while it has processes */
        release(&child);
    }
}

static void set_limit(const struct cgroup *cgroup, int controller, const char *file, uint64_t value)
{
    struct phrase number = phrase("", value, "");
    if (write_text(cgroup->folder, file, number.text) == 0)
        return;
    const char *enable = controller == MEMORY_CONTROLLER ? "+memory" : "+pids";
    must_at(write_text(cgroup->parent, "cgroup.subtree_control", enable), STEP_CGROUP_LIMIT, controller);
    must_at(write_text(cgroup->folder, file, number.text), STEP_CGROUP_LIMIT, controller);
}

void create_cgroup(struct cgroup *cgroup, const struct plan *plan)
{
    *cgroup = (struct cgroup){ -1, -1, -1, plan->cgroup_name };
    if (!plan->cgroup_parent[0])
        return;
    struct statfs filesystem;
    cgroup->parent = must(open_at(AT_FDCWD, plan->cgroup_parent, O_RDONLY | O_DIRECTORY), STEP_CGROUP);
    must(sys(fstatfs, cgroup->parent, &filesystem), STEP_CGROUP);
    must(filesystem.type == CGROUP2_MAGIC ? 0 : -EINVAL, STEP_CGROUP);

    /* The parent's lock keeps other launches from taking the new child for a leftover before it is locked. */
    must(sys(flock, cgroup->parent, LOCK_EX), STEP_CGROUP);
    remove_leftovers(cgroup->parent);
    must(sys(mkdirat, cgroup->parent, cgroup->name, 0755), STEP_CGROUP);
    cgroup->folder = must(open_at(cgroup->parent, cgroup->name, O_RDONLY | O_DIRECTORY), STEP_CGROUP);
    must(sys(flock, cgroup->folder, LOCK_EX), STEP_CGROUP);
    must(sys(flock, cgroup->parent, LOCK_UN), STEP_CGROUP);

    if (plan->limits.memory) {
        set_limit(cgroup, MEMORY_CONTROLLER, "memory.max", plan->limits.memory);
        set_limit(cgroup, MEMORY_CONTROLLER, "memory.oom.group", 1);
        int error = write_text(cgroup->folder, "memory.swap.max", "0");
        must_at(error == -ENOENT ? 0 : error, STEP_CGROUP_LIMIT, MEMORY_CONTROLLER); /* a kernel without swap */
    }
    if (plan->limits.processes)
        set_limit(cgroup, PIDS_CONTROLLER, "pids.max", plan->limits.processes);
    /* The kernel judges a move by who opened this file, and in which cgroup namespace. */
    cgroup->procs = must(open_at(cgroup->folder, "cgroup.procs", O_WRONLY), STEP_CGROUP);
}

int join_cgroup(const struct cgroup *cgroup)
{
    return has_cgroup(cgroup) ? write_all(cgroup->procs, "0", 1) : 0;
}

uint64_t read_cgroup(const struct cgroup *cgroup, const char *file, const char *key)
{
    char text[512];
    read_text(cgroup->folder, file, text, sizeof text);
    return keyed_number(text, key);
}

void remove_cgroup(struct cgroup *cgroup)
{
    if (!has_cgroup(cgroup))
        return;
    /* Only a sandbox without a PID namespace still has processes here. If this fails, a later launch tries again. */
    for (int i = 0; i < REMOVAL_TRIES && sys(unlinkat, cgroup->parent, cgroup->name, AT_REMOVEDIR) == -EBUSY; i++) {
        write_text(cgroup->folder, "cgroup.kill", "1");
        pause_for(MILLISECOND);
    }
    release(&cgroup->procs);
    release(&cgroup->folder);
    release(&cgroup->parent);
}
