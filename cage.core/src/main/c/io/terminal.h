/* A command's own terminal, and the caller's terminal behind it. */
#pragma once

#include "sys/files.h"

struct terminal {
    int master;  /* -1 if the command has no terminal */
    int callers; /* -1 if none of the inherited streams is one */
    bool raw;
    struct termios saved;
    uint64_t next_eof, eof_pause; /* once the input has ended: when to look next, and the last pause */
};

#define NO_TERMINAL ((struct terminal){ .master = -1, .callers = -1, .next_eof = NEVER })

bool is_controlling_terminal(int fd, const struct statx *status);

/* Returns the command's end of a new pty, or -errno. */
int open_terminal(struct terminal *terminal);

/* Follows the caller's terminal. If that is the input, its keys are passed on untouched, and it gets the pty's output
 * as is. */
void adopt_callers_terminal(struct terminal *terminal, int fd, bool is_input);

/* Zero takes the size from the caller's terminal. */
void resize_terminal(const struct terminal *terminal, uint32_t columns, uint32_t rows);

/* To be called once the input has ended, and again at next_eof. */
void type_end_of_input(struct terminal *terminal);

/* Restores the caller's terminal. */
void close_terminal(struct terminal *terminal);
