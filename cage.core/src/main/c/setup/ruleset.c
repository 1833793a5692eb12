#include "setup/ruleset.h"

enum {
    LANDLOCK_RULE_PATH_BENEATH = 1
};

struct __attribute__((packed)) landlock_path {
    uint64_t access;
    int32_t fd;
};

static bool command_may_mount(const struct plan *plan)
{
    struct reader mounts = plan->mounts.items;
    for (uint32_t i = 0; i < plan->mounts.count; i++)
        if (take_mount(&mounts).flags & ENTRY_MOUNTABLE)
            return true;
    return false;
}

/* Any rule for files forbids all mounts, and in the first ABI all renames from one folder to another. */
static uint64_t file_rights(const struct plan *plan, long abi)
{
    if (abi < ABI_WITH_RENAMES || command_may_mount(plan))
        return 0;
    return LANDLOCK_WRITE_FILE | LANDLOCK_REFER | (abi >= ABI_WITH_SOCKETS ? LANDLOCK_RESOLVE_UNIX : 0);
}

struct file_rules begin_ruleset(struct sandbox *box)
{
    long abi = sys(landlock_create_ruleset, NULL, 0, LANDLOCK_GET_VERSION);
    struct landlock_ruleset handled = { .files = file_rights(&box->plan, abi) };
    if (handled.files & LANDLOCK_RESOLVE_UNIX)
        box->features |= FEATURE_SOCKET_RULES;
    handled.network |= planned(box, PLAN_LIMIT_CONNECT) ? LANDLOCK_CONNECT_TCP : 0;
    handled.network |= planned(box, PLAN_LIMIT_BIND) ? LANDLOCK_BIND_TCP : 0;
    if (handled.network && abi < ABI_WITH_PORTS)
        must(-EOPNOTSUPP, STEP_LANDLOCK);
    if (abi >= ABI_WITH_SCOPES) {
        handled.scopes = LANDLOCK_SCOPE_SIGNALS | LANDLOCK_SCOPE_ABSTRACT_SOCKETS;
        box->features |= FEATURE_SCOPES;
    }
    bool needed = handled.files || handled.network || handled.scopes;
    box->ruleset = needed ? must(sys(landlock_create_ruleset, &handled, sizeof handled), STEP_LANDLOCK) : -1;
    /* The init enters the domain too, and writes its record there. No mount shows that folder to a command. */
    if (handled.files && box->record.folder >= 0)
        add_file_rule(box->ruleset, box->record.folder, LANDLOCK_WRITE_FILE);
    return (struct file_rules){ box->ruleset, handled.files };
}

int add_file_rule(int ruleset, int place, uint64_t access)
{
    return sys(landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, (&(struct landlock_path){ access, place }));
}

int open_up(const struct file_rules *rules, int place, enum opening opening)
{
    if (!rules->handled)
        return 0;
    uint64_t access = LANDLOCK_WRITE_FILE | (opening == FOR_HOSTS_FILE ? 0 : LANDLOCK_REFER) |
                      (opening == FOR_OWN_FOLDER ? 0 : LANDLOCK_RESOLVE_UNIX);
    return add_file_rule(rules->ruleset, place, access & rules->handled);
}

static void allow_ports(int ruleset, struct list ports, uint64_t access)
{
    for (uint32_t i = 0; i < ports.count; i++) {
        struct landlock_port rule = { access, take32(&ports.items) };
        must(sys(landlock_add_rule, ruleset, LANDLOCK_RULE_NET_PORT, &rule), STEP_LANDLOCK);
    }
}

int create_ruleset(struct sandbox *box)
{
    allow_ports(box->ruleset, box->plan.connect_ports, LANDLOCK_CONNECT_TCP);
    allow_ports(box->ruleset, box->plan.bind_ports, LANDLOCK_BIND_TCP);
    return box->ruleset;
}

int enforce_ruleset(int ruleset)
{
    return ruleset < 0 ? 0 : sys(landlock_restrict_self, ruleset);
}
