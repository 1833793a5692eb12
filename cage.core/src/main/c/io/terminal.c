#include "io/terminal.h"

/* The flags of termios(3) that raw mode clears: IGNBRK BRKINT PARMRK ISTRIP INLCR IGNCR ICRNL IXON; OPOST; and ISIG
   ICANON ECHO ECHONL IEXTEN. */
enum {
    COOKED_INPUT = 02753,
    COOKED_OUTPUT = 1,
    COOKED_LOCAL = 0100113
};

#define LONGEST_EOF_PAUSE (200 * MILLISECOND)

bool is_controlling_terminal(int fd, const struct statx *status)
{
    /* A pty's master answers for its slave, whoever that is the terminal of. */
    int session;
    return is_type(status, S_IFCHR) && !is_pty_master(status) && sys(ioctl, fd, TIOCGSID, &session) == 0;
}

int open_terminal(struct terminal *terminal)
{
    int locked = 0;
    int master = open_at(AT_FDCWD, "/dev/ptmx", O_RDWR | O_NONBLOCK);
    int error = master < 0 ? master : sys(ioctl, master, TIOCSPTLCK, &locked);
    terminal->master = MAX(master, -1);
    terminal->next_eof = 0;
    return error ? error : sys(ioctl, master, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC);
}

void adopt_callers_terminal(struct terminal *terminal, int fd, bool is_input)
{
    if (terminal->callers >= 0 || sys(ioctl, fd, TCGETS, &terminal->saved) < 0)
        return;
    terminal->callers = sys(fcntl, fd, F_DUPFD_CLOEXEC, 0);
    if (!is_input)
        return;
    sys(ioctl, terminal->master, TCSETS, &terminal->saved); /* the same keys erase and interrupt inside */
    struct termios raw = terminal->saved;
    raw.input &= ~COOKED_INPUT;
    raw.output &= ~COOKED_OUTPUT;
    raw.local &= ~COOKED_LOCAL;
    raw.keys[VMIN] = 1;
    raw.keys[VTIME] = 0;
    terminal->raw = sys(ioctl, terminal->callers, TCSETS, &raw) == 0;
}

void resize_terminal(const struct terminal *terminal, uint32_t columns, uint32_t rows)
{
    struct winsize size = { .rows = rows, .columns = columns };
    if (columns == 0)
        sys(ioctl, terminal->callers, TIOCGWINSZ, &size);
    if (size.columns == 0)
        size = (struct winsize){ .rows = 24, .columns = 80 };
    sys(ioctl, terminal->master, TIOCSWINSZ, &size);
}

/* A terminal has no lasting end of input, only a key that ends one read. The key is used up by an unfinished line, and
   is lost when a line editor changes the mode. So it is typed again whenever nothing is left to read. */
void type_end_of_input(struct terminal *terminal)
{
    if (terminal->next_eof == NEVER || now() < terminal->next_eof)
        return;
    terminal->eof_pause = MIN(2 * terminal->eof_pause + MILLISECOND, LONGEST_EOF_PAUSE);
    terminal->next_eof = now() + terminal->eof_pause;

    struct pollfd inside = { sys(ioctl, terminal->master, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC), POLLIN, 0 };
    struct termios modes;
    if (sys(ppoll, &inside, 1, &(struct timespec){ 0 }, NULL, 0) == 0 &&
        sys(ioctl, terminal->master, TCGETS, &modes) == 0)
        sys(write, terminal->master, &modes.keys[VEOF], 1); /* if it fails, there is a next time */
    release(&inside.fd);
}

void close_terminal(struct terminal *terminal)
{
    terminal->next_eof = NEVER;
    if (terminal->raw)
        sys(ioctl, terminal->callers, TCSETS, &terminal->saved); /* fails only if it has hung up */
    terminal->raw = false;
    release(&terminal->callers);
    release(&terminal->master);
}
