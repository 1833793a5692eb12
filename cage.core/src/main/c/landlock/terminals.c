#include "landlock/terminals.h"

enum {
    MOST_TERMINALS = 256 /* of the few thousand that a host has */
};

static bool has_name(const struct row *terminal)
{
    struct statx status;
    return status_at(terminal->handle, "", 0, &status) == 0 && status.links > 0;
}

/* Once its master is closed a terminal has no name, but it keeps its number while its other end is open. So it counts
   until that number is given out again. */
static void forget_reused_terminals(struct table *terminals)
{
    for (size_t i = terminals->count; i-- > 0;) {
        struct row *terminal = &terminals->rows[i];
        struct statx status;
        if (!has_name(terminal) && status_at(AT_FDCWD, phrase("/dev/pts/", terminal->key, "").text, 0, &status) == 0) {
            release(&terminal->handle);
            remove_row(terminals, terminal);
        }
    }
}

int adopt_terminal(struct supervisor *supervisor, int master)
{
    struct table *terminals = &supervisor->terminals;
    forget_reused_terminals(terminals);
    uint32_t number = 0;
    int inside = terminals->count < MOST_TERMINALS ? sys(ioctl, master, TIOCGPTN, &number) : -ENOSPC;
    if (inside < 0 || (inside = open_at(AT_FDCWD, phrase("/dev/pts/", number, "").text, O_PATH)) < 0)
        return inside;
    row_of(terminals, number)->handle = inside;
    return 0;
}

int create_terminal(struct supervisor *supervisor, int flags)
{
    int master = open_at(AT_FDCWD, "/dev/ptmx", flags);
    int error = master < 0 ? master : adopt_terminal(supervisor, master);
    if (error)
        release(&master);
    return error ? error : master;
}

int find_terminal(const struct supervisor *supervisor, const char *path)
{
    const char *name = after_prefix(path, "/dev/pts/");
    const struct row *terminal = name ? find_row(&supervisor->terminals, parse_number(name)) : NULL;
    return terminal && equal(name, phrase("", terminal->key, "").text) && has_name(terminal) ? terminal->handle
                                                                                             : -ENOENT;
}
