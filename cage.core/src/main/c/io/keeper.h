/*
 * A command that has the caller's terminal can take its foreground, as an interactive shell does. It cannot give it
 * back, and nor can the init: the caller's process group has no number in their PID namespace. So the stage of such a
 * launch stays as the terminal's keeper. It holds the channel too, so that the caller hears of a kill only after it.
 */
#pragma once

#include "sandbox.h"

struct keeper {
    int socket; /* to the init; -1 if the stage need not stay */
    int terminal, init;
    bool had_foreground;
    struct termios modes;
};

/* In the stage, before the init exists. The init's end of the socket becomes one of the sandbox's given descriptors. */
struct keeper appoint_keeper(struct sandbox *box);

/* Closes what is the stage's, in the init. */
void forget_keeper(struct keeper *keeper);

/* In the stage: closes all descriptors but 0 and those that a keeper needs. Returns 0 or -errno. */
int close_all_but_keepers(struct keeper *keeper, int init_pidfd);

/* Returns once the sandbox has no more use for the terminal, and the caller has it back. */
void keep_terminal(const struct keeper *keeper);

/* In the init. Lets the keeper do its work and exit, and can wait for that. Closes the socket. */
void dismiss_keeper(int *socket, bool wait);
