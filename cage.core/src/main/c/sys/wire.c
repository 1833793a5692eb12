#include "sys/wire.h"

static const char *take(struct reader *reader, size_t size)
{
    reader->bad |= size > (size_t)(reader->end - reader->at);
    if (reader->bad)
        return NULL;
    reader->at += size;
    return reader->at - size;
}

uint32_t take32(struct reader *reader)
{
    uint32_t number = 0;
    const char *field = take(reader, sizeof number);
    if (field)
        __builtin_memcpy(&number, field, sizeof number);
    return number;
}

uint64_t take64(struct reader *reader)
{
    uint64_t low = take32(reader);
    return low | (uint64_t)take32(reader) << 32;
}

struct bytes take_bytes(struct reader *reader)
{
    uint32_t size = take32(reader);
    const char *data = take(reader, (size_t)size + 1);
    reader->bad |= data && data[size] != 0;
    return reader->bad ? (struct bytes){ "", 0 } : (struct bytes){ data, size };
}

const char *take_text(struct reader *reader)
{
    struct bytes bytes = take_bytes(reader);
    reader->bad |= strlen(bytes.data) != bytes.size;
    return bytes.data;
}

uint32_t take_count(struct reader *reader, uint32_t most)
{
    uint32_t count = take32(reader);
    reader->bad |= count > most || count > (size_t)(reader->end - reader->at);
    return reader->bad ? 0 : count;
}

static void put(struct writer *writer, const void *bytes, uint32_t size)
{
    if (size > writer->room - writer->size)
        __builtin_trap();
    memcpy(writer->data + writer->size, bytes, size);
    writer->size += size;
}

void put32(struct writer *writer, uint32_t number)
{
    put(writer, &number, sizeof number);
}

void put64(struct writer *writer, uint64_t number)
{
    put(writer, &number, sizeof number);
}

void put_bytes(struct writer *writer, const void *bytes, uint32_t size)
{
    put32(writer, size);
    put(writer, bytes, size);
    put(writer, "", 1);
}

void begin_frame(struct writer *writer, uint32_t type)
{
    writer->frame = writer->size;
    put32(writer, type);
    put32(writer, 0);
}

void end_frame(struct writer *writer)
{
    uint32_t length = writer->size - writer->frame - FRAME_HEADER;
    memcpy(writer->data + writer->frame + sizeof(uint32_t), &length, sizeof length);
}

void put_failure(struct writer *writer, enum step step, long error, uint32_t index, const char *path, const char *cause)
{
    begin_frame(writer, FRAME_FAILED);
    put32(writer, step);
    put32(writer, -error);
    put32(writer, index);
    put_bytes(writer, path, strlen(path));
    put_bytes(writer, cause, strlen(cause));
    end_frame(writer);
}

void send_failure(int channel, enum step step, long error, uint32_t index)
{
    char room[FAILURE_ROOM];
    struct writer writer = { .data = room, .room = sizeof room };
    put_failure(&writer, step, error, index, "", "");
    sys(sendto, channel, room, writer.size, MSG_NOSIGNAL | MSG_DONTWAIT); /* fails only if nobody listens */
}
