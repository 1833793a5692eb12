/* A growing table of rows, sorted by key. All zeroes is an empty one. Adding or removing a row moves the others. */
#pragma once

#include "sys/runtime.h"

struct row {
    uint64_t key, value;
    int handle; /* a descriptor or a timer; -1 in a new row */
    uint32_t mark;
};

struct table {
    struct row *rows;
    size_t count, room;
};

/* Returns NULL if there is none. */
struct row *find_row(const struct table *table, uint64_t key);

/* Returns the row, which is added if there is none. Without memory the init exits, since it could not keep its limits.
 */
struct row *row_of(struct table *table, uint64_t key);

void remove_row(struct table *table, struct row *row);

/* Removes the rows with any other mark. */
void keep_marked(struct table *table, uint32_t mark);

static inline void free_table(struct table *table)
{
    deallocate(table->rows, table->room * sizeof *table->rows);
    *table = (struct table){ 0 };
}

/* Does nothing if there is no such row. */
static inline void remove_key(struct table *table, uint64_t key)
{
    struct row *row = find_row(table, key);
    if (row)
        remove_row(table, row);
}
