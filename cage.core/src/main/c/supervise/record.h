/*
 * What a sandbox tells of itself to those who are not its caller: a FRAME_ORIGIN, and then a FRAME_FATE. Waiters get
 * the two on a socket (waiters.h). A sandbox that its caller lets go also writes them to a file with its name, in the
 * user's history folder, which cage.core.history.impl reads and keeps small.
 *
 * A killed init can write nothing. So the file is begun when the caller lets go, and is locked until it is complete:
 * one with neither a lock nor a fate is that of a killed sandbox. A fate is added before the name is free, and another
 * once the output has been delivered, which can still change the outcome. The last one counts.
 *
 * Nothing here can fail a launch. Without a folder, or room in it, there is no record.
 */
#pragma once

#include "sys/wire.h"

struct sandbox;

struct record {
    int folder, file;
    bool wanted;
    uint64_t started; /* on the wall clock */
};

enum {
    FATE_ROOM = 128
};

/* In the stage, while the host's tree is in sight. Like all of the init's descriptors, no command can reach this one.
 */
void open_history(struct sandbox *box);

/* For an init that has just taken its name and acts as the caller. The name's last record is no longer the latest. */
void supersede_record(const struct sandbox *box);

/* Begins the record, as soon as the main command has started. Does nothing once the caller was sent the outcome. */
void keep_record(struct sandbox *box);

/* With `is_final`, this also closes the record. */
void record_fate(struct sandbox *box, bool is_final);

/* The caller deallocates its room. Without memory, its data is NULL. */
struct writer compose_origin(const struct sandbox *box);
void put_fate(struct writer *out, const struct sandbox *box);
