#include "isolation.h"

static const struct isolation WITH_PID_NAMESPACE = {
    .clone_flags = CLONE_NEWUSER | CLONE_NEWPID,
    .own_pids = true,
    .holds_all = true,
    .init_is_handle = true,
    .init_in_domain = true,
    .has_door = true,
};

static const struct isolation WITH_HOSTS_PIDS = {
    .clone_flags = CLONE_NEWUSER,
    .marked_by_user_namespace = true,
};

static const struct isolation WITH_LANDLOCK = {
    .holds_all = true,
    .init_is_handle = true,
    .supervised = true,
    .has_door = true,
};

const struct isolation *choose_isolation(const struct plan *plan)
{
    if (plan->flags & PLAN_LANDLOCK)
        return &WITH_LANDLOCK;
    return plan->flags & PLAN_PID_NAMESPACE ? &WITH_PID_NAMESPACE : &WITH_HOSTS_PIDS;
}
