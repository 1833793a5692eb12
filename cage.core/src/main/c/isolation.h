/*
 * What follows for the init from the way its sandbox is isolated. The stage chooses one of these from the plan. The
 * other parts ask for the consequence that concerns them, and never which way it is.
 */
#pragma once

#include "plan.h"

struct isolation {
    /* The namespaces that the init is born in. */
    long clone_flags;
    /* Pids here are not the host's, and a process outside has none. */
    bool own_pids;
    /* Only their user namespace tells the sandbox's processes from others in the host's /proc. */
    bool marked_by_user_namespace;
    /* Every process descends from the init, it can kill them all, and none outlives it. Otherwise the init
       answers for the command alone. */
    bool holds_all;
    /* The caller's handle and the name lead to the init, so a sandbox needs no command. Otherwise they lead to the
       command. */
    bool init_is_handle;
    /* The init enters the Landlock domain, and commands inherit it. Where a command could name the init, the command
       alone enters it. */
    bool init_in_domain;
    /* There are no namespaces. The init traces every process, answers calls, and has a warden: see supervisor.h. */
    bool supervised;
    /* Further commands can come in. */
    bool has_door;
};

const struct isolation *choose_isolation(const struct plan *plan);
