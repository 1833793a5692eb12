/* Decides for each of a command's streams whether it gets the caller's descriptor or a relay, and runs the relays. */
#pragma once

#include "io/feed.h"
#include "io/relay.h"
#include "io/standin.h"
#include "io/terminal.h"
#include "sandbox.h"

/* What a command is given after its three streams. Each is -1 if there is none. */
enum {
    GIVEN_STAND_IN = 3, /* for a large file on stdin */
    GIVEN_KEEPER,       /* a socket to the keeper of the caller's terminal */
    GIVEN_COUNT
};

struct streams {
    int given[GIVEN_COUNT]; /* from the caller, until they are used */
    int input;              /* a memfd with the bytes for stdin, until it is used */
    int for_command[3];     /* until it has been forked */
    struct relay relays[3];
    struct feed feed; /* in place of the first relay */
    struct bookmark bookmark;
    bool may_linger[3]; /* the caller reads this pipe when it likes, even after the outcome */
    struct terminal terminal;
    bool has_callers_terminal;
    uint64_t output_allowance;
};

enum company {
    ON_ITS_OWN,
    MAY_SHARE_TERMINAL, /* with the caller, whose process group it then joins */
    AMONG_OTHERS,       /* a further command, whose processes may outlive it and its caller's interest */
};

void init_streams(struct streams *streams, const int given[GIVEN_COUNT]);

/* Adds to the bytes for stdin. Returns 0 or -errno. */
int append_input(struct streams *streams, const char *bytes, size_t size);

/* Returns 0, or -errno with the number of the stream in *failed. */
int connect_streams(struct streams *streams, const struct sandbox *box, const struct command *command,
                    struct channel *channel, enum company company, uint32_t *failed);

void release_commands_ends(struct streams *streams);
void watch_streams(struct watches *watches, struct streams *streams);

/* Returns whether the output has passed its limit. */
bool pump_streams(struct streams *streams);

/* After the command's end. The outcome waits until its output is delivered, unless the caller reads that at will. */
void drain_streams(struct streams *streams);
bool streams_allow_outcome(const struct streams *streams);
bool streams_are_drained(const struct streams *streams);
bool streams_only_capture(const struct streams *streams);
bool streams_are_closed(const struct streams *streams);

/* Closes the outputs once they are drained, whoever still holds their other ends. */
void end_output(struct streams *streams);

/* With the outcome, the caller gets back its terminal and the input that was not read. Nothing more is captured, but a
   process in the background may still write. */
void return_streams(struct streams *streams);
void close_streams(struct streams *streams);
