/* Java cannot give a child a session of its own. So it starts a gateway's own JVM as `cage-init PROGRAM ARGUMENT...`.
 */
#pragma once

/* Executes a program out of reach of the caller's terminal and process group, and unable to dump core. */
_Noreturn void run_apart(char **command, char **environment);
