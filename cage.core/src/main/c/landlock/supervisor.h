/*
 * Isolation without namespaces. The command has the host's pids, paths and network, and its caller's uid, so three
 * things stand in for them:
 *
 *   Landlock      decides which files it reads and writes, whatever happens elsewhere                       (view.c)
 *   its filter    denies what nothing can confine, and hands the init the calls that need a decision       (calls.c)
 *   the init      traces every process, so that none outlives it, and stays outside the Landlock domain, so that none
 *                 can trace or read it. Its parent clears up after it.                                    (warden.c)
 *
 * Another thread can change a call's memory, its descriptors and the files on its path at any moment. So the init lets
 * a call go on in the kernel only if that is safe whatever it read:
 *
 *   paths.c      opens and other calls with paths, which Landlock guards. The init only shows them the default root.
 *   census.c     forks, which it counts
 *
 * It makes the rest itself, on its own copy of the arguments and on an object that it holds:
 *
 *   opening.c    files of /proc and of the prepared tree, and terminals (terminals.c)
 *   metadata.c   modes, owners, times and sizes
 *   sockets.c    bind and connect, and for a filtered network tcp.c
 *   neighbours.c calls that name another process
 */
#pragma once

#include "io/watch.h"
#include "sys/table.h"

struct sandbox;
struct site;

enum {
    WINDOWS = 16,
    WARDENS_DEATH = SIGCONT /* which also wakes an init that was stopped */
};

/* A descriptor of a thread's memory. */
struct window {
    int thread, memory;
};

struct supervisor {
    int warden;
    uint32_t callers_gid;
    int callers_session, callers_group;

    struct site *sites;
    size_t site_count;
    uint64_t file_rights; /* those that the ruleset handles */

    struct endpoint *listeners; /* one for each command's filter */
    size_t listener_count, turn;

    struct window windows[WINDOWS];
    struct table detours; /* by thread; the value is a struct detour */
    struct table sockets; /* by inode, a copy of each that is neither connected nor listening; a TCP one's value is its
                             far end */
    int meeting_point;    /* a TCP listener, or 0 */
    struct table addressed; /* by thread, the inode of the socket that its last call has bound or connected */
    struct table terminals; /* by number, a path descriptor of each that the sandbox has made */

    struct table threads, zombies;
    struct table forking;   /* by thread, the flags of its clone */
    struct table borrowers; /* by pid, the process whose memory it shares */
    size_t zombies_kept;    /* after the last pruning */
    bool killing;
};

/* In the stage's child. `gate` is as for run_init. */
_Noreturn void run_warden(struct sandbox *box, int gate);

/* For that signal. If the warden has been killed, the init does its work and exits. */
void heed_warden(struct sandbox *box);

void make_room_for_listeners(struct supervisor *supervisor);
void add_listener(struct supervisor *supervisor, int listener);
bool has_room_for_listener(const struct supervisor *supervisor);
void watch_listeners(struct watches *watches, struct supervisor *supervisor);

/* What the init does between these two counts as the sandbox's CPU time. */
uint64_t begin_charging(const struct sandbox *box);
void end_charging(struct sandbox *box, uint64_t before);

/* For a thread that the filter has stopped. */
void serve_stop(struct sandbox *box, int thread, const struct call_info *info);

/* Answers one of the calls that the last wait found, so that the loop sees to the limits between any two. */
void serve_listeners(struct sandbox *box);
