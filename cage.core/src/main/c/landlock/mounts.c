#include "landlock/mounts.h"

#include "landlock/view.h"

/* Ends the word at its blank, and moves on to the next. */
static const char *take_word(char **text)
{
    char *word = *text, *end = word;
    while (*end && *end != ' ')
        end++;
    *text = end + (*end != 0);
    *end = 0;
    return word;
}

static int write_line(int file, const char *const *words)
{
    int error = 0;
    for (; *words && !error; words++)
        if (!(error = write_all(file, *words, strlen(*words))))
            error = write_all(file, words[1] ? " " : "\n", 1);
    return error;
}

/* A line is "ID PARENT DEVICE ROOT POINT FLAGS [TAG...] - TYPE SOURCE OPTIONS". */
static int list_mount(const struct sandbox *box, int file, bool as_mountinfo, char *line)
{
    const char *id = take_word(&line), *parent = take_word(&line), *device = take_word(&line);
    take_word(&line);
    const char *point = take_word(&line), *flags = take_word(&line);
    while (*line && !equal(take_word(&line), "-"))
        continue;
    const char *type = take_word(&line);
    struct location location = locate_path(box, equal(point, "/") ? "" : point, NULL);
    if (!type[0] || location.standing == HIDDEN || (location.redirected && !equal(point, location.site->mount.target)))
        return 0;
    return as_mountinfo ? write_line(file, (const char *[]){ id, parent, device, "/", point, flags, "-", type, type,
                                                             "rw", NULL })
                        : write_line(file, (const char *[]){ type, point, type, flags, "0", "0", NULL });
}

int list_mounts(const struct sandbox *box, int file, bool as_mountinfo)
{
    struct lines table = { .fd = open_at(box->host_proc, "self/mountinfo", O_RDONLY) };
    int error = MIN(table.fd, 0);
    while (!error && next_line(&table))
        error = list_mount(box, file, as_mountinfo, table.line);
    release(&table.fd);
    return error;
}

/* The table writes a blank as an escape, and a long line is cut. */
static bool may_lie_beneath(const char *point, const char *folder)
{
    while (*folder && *point == *folder)
        point++, folder++;
    return !*point || *point == '\\' || (!*folder && *point == '/');
}

bool has_mounts_beneath(const struct sandbox *box, const char *folder)
{
    struct lines table = { .fd = open_at(box->host_proc, "self/mounts", O_RDONLY) };
    bool found = table.fd < 0;
    for (const char *line; !found && (line = next_line(&table));)
        found = may_lie_beneath(after_word(line), folder);
    release(&table.fd);
    return found;
}
