/*
 * The filter must keep the setuid and setgid bits off files, and cannot tell a file from a folder. But in a setgid
 * folder, such as a team's or a Kubernetes volume, chmod, cp and tar pass that bit for every folder below. So the
 * filter hands these calls to the init, which makes them itself, with the command's rights, if they are for a folder.
 */
#pragma once

#include "sandbox.h"

enum {
    SETUID_OR_SETGID = 06000
};

struct file_ids {
    uint32_t uid, gid;
};

/* Between these two, the init has the command's rights to files. */
struct file_ids take_commands_ids(const struct sandbox *box);
void take_own_ids(struct file_ids own);

/* Returns an O_PATH descriptor, for the path "" one of the start, or -errno. */
int find_file(const struct sandbox *box, int start, const char *path, int flags);

/* Sets any bits, past the filter. Returns 0 or -errno. */
int set_mode(const struct sandbox *box, int file, uint32_t mode);

/* Takes a thread's folder in /proc. Returns an O_PATH descriptor of where the thread's path starts, or -errno. */
int open_start_of(int thread, int folder, const char *path);

/* Runs with the command's rights. Returns 0 or -errno. */
typedef int mode_changer(struct sandbox *box, int file, uint32_t mode);
mode_changer change_folder;

/* Takes the calling thread's folder in /proc, and any of the chmod calls. Returns 0 or -errno. */
int change_mode_for(struct sandbox *box, int thread, const struct seccomp_data *call, mode_changer *change);
