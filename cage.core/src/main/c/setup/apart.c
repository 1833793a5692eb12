#include "setup/apart.h"

#include "sys/runtime.h"

enum {
    RLIMIT_CORE = 4,
    CANNOT_EXECUTE = 126
};

_Noreturn void run_apart(char **command, char **environment)
{
    const uint64_t none[2] = { 0 };
    default_all_signals();
    if (sys(setsid, 0) >= 0 && sys(prlimit64, 0, RLIMIT_CORE, none, NULL) == 0 &&
        sys(rt_sigprocmask, SIG_SETMASK, none, NULL, sizeof none[0]) == 0)
        sys(execve, command[0], command, environment);
    exit_now(CANNOT_EXECUTE);
}
