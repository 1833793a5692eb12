#include "setup/confine.h"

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

static int make_effective(uint64_t wanted)
{
    struct capability_header header = { CAPABILITY_VERSION, 0 };
    struct capability_data sets[2] = { 0 };
    int error = sys(capget, &header, sets);
    for (size_t i = 0; i < COUNT(sets); i++)
        sets[i].effective = sets[i].permitted & wanted >> 32 * i;
    return error ? error : sys(capset, &header, sets);
}

int use_capabilities(bool use)
{
    return make_effective(use ? ~0ull : 0);
}

int use_only_capability(int capability)
{
    return make_effective(1ull << capability);
}

int load_filter(struct bytes filter, int flags)
{
    /* Before Linux 5.16, a filter without this flag also turned on a mitigation that slows every program. */
    struct sock_fprog program = { filter.size / 8, filter.data };
    return sys(seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW | flags, &program);
}
