#include "supervise/program.h"

enum {
    ELF_CLASS_32 = 1,
    PT_INTERP = 3
};

struct elf_header {
    char magic[4];
    uint8_t class, identity[11];
    uint16_t type, machine;
    uint32_t version;
    uint64_t entry, segments, sections;
    uint32_t flags;
    uint16_t size, segment_size, segment_count;
};

struct elf_segment {
    uint32_t type, flags;
    uint64_t offset, rest[5];
};

/* As much as the kernel looks at. */
union file_start {
    char text[256];
    struct elf_header elf;
};

static bool join(char path[PATH_MAX], const char *folder, size_t folder_length, const char *name)
{
    size_t name_size = strlen(name) + 1;
    if (folder_length + 1 + name_size > PATH_MAX)
        return false;
    memcpy(path, folder, folder_length);
    if (folder_length > 0)
        path[folder_length++] = '/';
    memcpy(path + folder_length, name, name_size);
    return true;
}

/* Returns 0 for a program, -EACCES for a file that cannot be executed, and -ENOENT for anything else. */
static int judge(const char *path)
{
    struct statx status;
    if (status_at(AT_FDCWD, path, 0, &status) < 0 || !is_type(&status, S_IFREG))
        return -ENOENT;
    return sys(faccessat2, AT_FDCWD, path, X_OK, AT_EACCESS) == 0 ? 0 : -EACCES;
}

static bool search(const char *folders, const char *name, char path[PATH_MAX], int verdict)
{
    for (const char *start = folders, *end = folders;; start = ++end) {
        while (*end && *end != ':')
            end++;
        if (join(path, start, end - start, name) && judge(path) == verdict)
            return true;
        if (!*end)
            return false;
    }
}

int find_program(const char *name, const char *const *environment, char path[PATH_MAX])
{
    for (const char *c = name; *c; c++) {
        struct statx status;
        if (*c == '/')
            return join(path, "", 0, name) ? status_at(AT_FDCWD, path, 0, &status) : -ENAMETOOLONG;
    }
    const char *folders = NULL;
    while (!folders && *environment)
        folders = after_prefix(*environment++, "PATH=");
    if (folders && (search(folders, name, path, 0) || search(folders, name, path, -EACCES)))
        return 0;
    /* The report shows where it looked. */
    if (!folders || !join(path, "", 0, folders))
        path[0] = 0;
    return -ENOENT;
}

/* Leaves zeros for anything but a regular file. */
static void read_start(int file, union file_start *start)
{
    *start = (union file_start){ 0 };
    sys(pread64, file, start, sizeof *start - 1, 0);
}

bool is_foreign_program(const char *path)
{
    union file_start start;
    int file = open_at(AT_FDCWD, path, O_RDONLY | O_NONBLOCK);
    read_start(file, &start);
    release(&file);
    return after_prefix(start.text, "\177ELF") && start.elf.class == ELF_CLASS_32;
}

static bool read_interpreter(const char *line, char *name, size_t size)
{
    while (*line == ' ' || *line == '\t')
        line++;
    size_t length = 0;
    for (; length < size - 1 && line[length] && line[length] != ' ' && line[length] != '\t' && line[length] != '\n';
         length++)
        name[length] = line[length];
    name[length] = 0;
    return length > 0;
}

static bool read_loader(int file, const struct elf_header *elf, char *name, size_t size)
{
    for (uint64_t i = 0; i < elf->segment_count; i++) {
        struct elf_segment segment = { 0 };
        sys(pread64, file, &segment, sizeof segment, elf->segments + i * elf->segment_size);
        if (segment.type == PT_INTERP) {
            name[size - 1] = 0;
            return sys(pread64, file, name, size - 1, segment.offset) > 0;
        }
    }
    return false;
}

enum step read_needed_part(int file, char *name, size_t size)
{
    union file_start start;
    read_start(file, &start);
    const char *line = after_prefix(start.text, "#!");
    if (line)
        return read_interpreter(line, name, size) ? STEP_INTERPRETER : STEP_EXEC;
    return after_prefix(start.text, "\177ELF") && read_loader(file, &start.elf, name, size) ? STEP_LOADER : STEP_EXEC;
}

enum step find_missing_part(const char *path, char *missing, size_t size)
{
    for (int depth = 0; depth < DEEPEST_INTERPRETER; depth++, path = missing) {
        int file = open_at(AT_FDCWD, path, O_RDONLY | O_NONBLOCK);
        enum step step = read_needed_part(file, missing, size);
        release(&file);
        if (step == STEP_EXEC || judge(missing) == -ENOENT)
            return step;
    }
    return STEP_EXEC;
}
