/* Walks the sandbox's processes in /proc, without the init. */
#pragma once

#include "sandbox.h"

enum {
    STAT_SIZE = 512,
    STATUS_SIZE = 4096 + 65536 * 6 /* in /proc/PID/status the caller's groups come early, each as "65534 " */
};

struct members {
    struct listing listing;
    const struct table *traced; /* in place of the listing, where that would show the whole host */
    size_t next;
    uint64_t own_pid;
    bool mixed;              /* the listing is of the host's /proc */
    char user_namespace[32]; /* what marks a member there, if there is no PID namespace */
    int levels;              /* of PID namespaces, from that of /proc to the init's; 0 until it is needed */
    uint64_t mark;           /* if not 0, only the processes that carry it are walked */
    uint64_t pid;
    int folder; /* the current process's */
};

void open_members(struct members *members, const struct sandbox *box);

/* Walks the processes of one budget, or for the mark 0 all. */
void open_marked(struct members *members, const struct sandbox *box, uint64_t mark);

/* Returns what budget.h takes for a mark, or 0. */
uint64_t mark_of(int thread);

/* Releases everything when it returns false, so walk to the end. */
bool next_member(struct members *members);

/* Before Linux 6.9 a pidfd can only be of a process's first thread. */
int open_pidfd(int pid, int thread);

/* Returns the folder in /proc of a process that the init knows by its pid, or -errno. */
int open_member(const struct sandbox *box, int pid);

/* The thread's folder in the host's /proc, or before Linux 6.9 that of its process. */
int open_member_on_host(const struct sandbox *box, int pid, int thread);

/* Once a process's first thread has exited, only its other threads show its memory and its descriptors. Reads `file` in
   the folder of a thread for which it has a number after `key`, and returns that folder. */
int open_live_thread(int process, const char *file, const char *key, char *text, size_t size);

/* Returns how many threads the sandbox has, with those that are not yet collected. */
uint64_t count_threads(const struct sandbox *box);

/* Reads the current process's `stat`, and returns whether any of its threads is alive. */
bool read_live_stat(const struct members *members, char stat[STAT_SIZE]);

/* Returns the pid by which the init knows the current process. */
int member_pid(struct members *members);

void signal_member(const struct members *members, int number);

/* Whether the current process runs in its parent's address space, as a child of vfork does until its exec. */
bool borrows_parents_memory(struct members *members);
