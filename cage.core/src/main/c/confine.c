#include "confine.h"

enum {
    ABI_WITH_PORTS = 4,
    ABI_WITH_SCOPES = 6
};

void lock_privileges(const struct sandbox *box)
{
    long bits = SECBIT_NOROOT | SECBIT_NO_SETUID_FIXUP | SECBIT_NO_CAP_AMBIENT_RAISE;
    must(sys(prctl, PR_SET_SECUREBITS, bits | bits << 1), STEP_PRIVILEGES);
    must(sys(prctl, PR_SET_NO_NEW_PRIVS, 1), STEP_PRIVILEGES);
    long result = 0;
    for (int capability = 0; result == 0; capability++)
        result = sys(prctl, PR_CAPBSET_DROP, capability);
    must(result == -EINVAL ? 0 : result, STEP_PRIVILEGES); /* EINVAL follows the last capability */
    if (planned(box, PLAN_ROOT_CALLER))
        must(sys(setgroups, 0, NULL), STEP_PRIVILEGES);
}

int use_capabilities(bool use)
{
    struct capability_header header = { CAPABILITY_VERSION, 0 };
    struct capability_data sets[2] = { 0 };
    int error = sys(capget, &header, sets);
    for (size_t i = 0; i < COUNT(sets); i++)
        sets[i].effective = use ? sets[i].permitted : 0;
    return error ? error : sys(capset, &header, sets);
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
    long abi = sys(landlock_create_ruleset, NULL, 0, LANDLOCK_GET_VERSION);
    struct landlock_ruleset handled = { 0 };
    handled.network |= planned(box, PLAN_LIMIT_CONNECT) ? LANDLOCK_CONNECT_TCP : 0;
    handled.network |= planned(box, PLAN_LIMIT_BIND) ? LANDLOCK_BIND_TCP : 0;
    if (handled.network && abi < ABI_WITH_PORTS)
        must(-EOPNOTSUPP, STEP_LANDLOCK);
    if (abi >= ABI_WITH_SCOPES) {
        handled.scopes = LANDLOCK_SCOPE_SIGNALS | LANDLOCK_SCOPE_ABSTRACT_SOCKETS;
        box->features |= FEATURE_SCOPES;
    }
    if (!handled.network && !handled.scopes)
        return -1;
    int ruleset = must(sys(landlock_create_ruleset, &handled, sizeof handled), STEP_LANDLOCK);
    allow_ports(ruleset, box->plan.connect_ports, LANDLOCK_CONNECT_TCP);
    allow_ports(ruleset, box->plan.bind_ports, LANDLOCK_BIND_TCP);
    return ruleset;
}

int enforce_ruleset(int ruleset)
{
    return ruleset < 0 ? 0 : sys(landlock_restrict_self, ruleset);
}

int load_filter(struct bytes filter)
{
    /* Before Linux 5.16, a filter without this flag also turned on a mitigation that slows every program. */
    struct sock_fprog program = { filter.size / 8, filter.data };
    return sys(seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, &program);
}
