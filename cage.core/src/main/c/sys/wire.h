/* Reads and writes the fields of protocol.h. */
#pragma once

#include "sys/protocol.h"
#include "sys/runtime.h"

/* Points into a frame. A NUL follows the bytes. */
struct bytes {
    const char *data;
    uint32_t size;
};

/* A field that is short or malformed reads as empty and sets `bad`, so a decoder checks once, at its end. */
struct reader {
    const char *at, *end;
    bool bad;
};

uint32_t take32(struct reader *reader);
uint64_t take64(struct reader *reader);
struct bytes take_bytes(struct reader *reader);
const char *take_text(struct reader *reader); /* bytes with no NUL among them */
uint32_t take_count(struct reader *reader, uint32_t most);

static inline bool read_whole(const struct reader *reader)
{
    return !reader->bad && reader->at == reader->end;
}

/* The owner makes the room for what it writes; running out is a bug, and traps. */
struct writer {
    char *data;
    uint32_t size, room, frame;
};

void begin_frame(struct writer *writer, uint32_t type);
void put32(struct writer *writer, uint32_t number);
void put64(struct writer *writer, uint64_t number);
void put_bytes(struct writer *writer, const void *bytes, uint32_t size);
void end_frame(struct writer *writer);

enum {
    FAILURE_ROOM = 64
}; /* for a failure with no strings */
void put_failure(struct writer *writer, enum step step, long error, uint32_t index, const char *path,
                 const char *cause);

/* Reports a failure on a channel that has nothing else waiting. */
void send_failure(int channel, enum step step, long error, uint32_t index);
