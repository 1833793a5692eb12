/* Usage: as-subreaper COMMAND...  Executes the command as a process that inherits its orphaned descendants. */
#include <err.h>
#include <sys/prctl.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc < 2 || prctl(PR_SET_CHILD_SUBREAPER, 1) < 0)
        err(1, "prctl");
    execvp(argv[1], argv + 1);
    err(1, "%s", argv[1]);
}
