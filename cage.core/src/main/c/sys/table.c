#include "sys/table.h"

enum {
    FIRST_ROOM = 128
};

static size_t place_of(const struct table *table, uint64_t key)
{
    size_t low = 0, high = table->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (table->rows[middle].key < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct row *find_row(const struct table *table, uint64_t key)
{
    size_t place = place_of(table, key);
    return place < table->count && table->rows[place].key == key ? &table->rows[place] : NULL;
}

static void grow(struct table *table)
{
    size_t room = MAX(2 * table->room, FIRST_ROOM);
    struct row *rows = allocate(room * sizeof *rows);
    if (!rows)
        exit_now(1);
    memcpy(rows, table->rows, table->count * sizeof *rows);
    deallocate(table->rows, table->room * sizeof *rows);
    table->rows = rows;
    table->room = room;
}

struct row *row_of(struct table *table, uint64_t key)
{
    struct row *found = find_row(table, key);
    if (found)
        return found;
    if (table->count == table->room)
        grow(table);
    size_t place = table->count++;
    for (; place > 0 && table->rows[place - 1].key > key; place--)
        table->rows[place] = table->rows[place - 1];
    table->rows[place] = (struct row){ .key = key, .handle = -1 };
    return &table->rows[place];
}

void remove_row(struct table *table, struct row *row)
{
    for (table->count--; row < table->rows + table->count; row++)
        row[0] = row[1];
}

void keep_marked(struct table *table, uint32_t mark)
{
    size_t kept = 0;
    for (size_t i = 0; i < table->count; i++)
        if (table->rows[i].mark == mark)
            table->rows[kept++] = table->rows[i];
    table->count = kept;
}
