/* The one step that cannot go through JNR: no Java may run between the clone and the exec. */
#include "sys/spawn.h"

int cage_spawn(int program, const int fds[STAGE_FDS], int adopt, int *pidfd)
{
    return spawn_stage(program, fds, adopt, pidfd);
}
