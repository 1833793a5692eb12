#include "meter/scratch.h"

/* The device is a major and a minor number, of 12 and 20 bits. The inodes of a tmpfs are counted up from 1. */
static uint64_t key_of(const struct statx *file)
{
    return file->inode ^ file->device << 52 ^ file->device >> 32 << 32;
}

void open_scratch(struct scratch *scratch, int input)
{
    struct statx file = { 0 };
    status_at(input, "", 0, &file);
    *scratch = (struct scratch){ .pass = 1, .input = key_of(&file) };
    scratch->input_bytes = file.links == 0 ? file.blocks * BLOCK : 0;
}

/* The mode of a descriptor's link tells how it was opened. */
static bool is_open_for_writing(int folder, const char *name)
{
    struct statx link;
    return status_at(folder, name, AT_SYMLINK_NOFOLLOW, &link) == 0 && link.mode >> 6 & W_OK;
}

static bool is_in_memory(int folder, const char *name)
{
    struct statfs filesystem;
    int handle = open_at(folder, name, O_PATH);
    bool found = sys(fstatfs, handle, &filesystem) == 0 && filesystem.type == TMPFS_MAGIC;
    release(&handle);
    return found;
}

void note_scratch_file(struct scratch *scratch, int folder, const char *name, const struct statx *file)
{
    uint64_t key = key_of(file), size = file->blocks * BLOCK;
    if (!is_type(file, S_IFREG) || key == scratch->input || (file->links > 0 && !is_open_for_writing(folder, name)))
        return;
    struct row *row = row_of(&scratch->files, key);
    if (row->mark == scratch->pass)
        return;
    if (row->handle < 0)
        *row = (struct row){ key, size, is_in_memory(folder, name), 0 };
    row->value = file->links > 0 ? MIN(row->value, size) : 0;
    row->mark = scratch->pass;
    scratch->bytes += row->handle ? size - row->value : 0;
}

uint64_t settle_scratch(struct scratch *scratch)
{
    uint64_t bytes = scratch->bytes;
    keep_marked(&scratch->files, scratch->pass++);
    scratch->bytes = 0;
    return bytes;
}
