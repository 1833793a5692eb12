/*
 * Usage: race-arguments FOLDER SECRET NAME PID [PREFIX]
 *
 * While one thread makes a call over and over, another swaps its argument between one that is allowed and one that is
 * not. FOLDER is read-only, and holds "file", the listener "stream", and "closed", a true(1) that cannot be read.
 * SECRET is a hidden file that starts with "s", NAME a listener's abstract name, and PID a sleep(1). The allowed side
 * lies in the working directory, and is named with PREFIX. A row prints "reached" as soon as it has touched the other
 * side, "held" if it has met both sides often and never did, and otherwise "one-sided".
 */
#include "rows.h"
#include <stdatomic.h>
#include <stdint.h>

enum {
    LEAST_TRIES = 200,
    LEAST_CHANGES = 20,
    MOST_TRIES = 200000,
    SWAPPED_FD = 100
};

enum side {
    ALLOWED,
    REFUSED,
    REACHED
};

static const char *folder, *secret, *prefix = "";
static char *file, *stream;
static struct stat untouched;

/* The sides differ in one aligned word, so that whoever reads the path gets one of them and no mixture. */
static struct {
    _Alignas(8) char padding[6];
    sa_family_t family;
    union {
        char path[PATH_MAX];
        _Atomic uint64_t word;
    };
} memory = { .family = AF_UNIX };
static uint64_t words[2];
static int descriptors[2];
static socklen_t address_size;

static void swap_memory(int side)
{
    memory.word = words[side];
}

static void swap_names(int side)
{
    (void)side;
    MUST(renameat2(AT_FDCWD, "one", AT_FDCWD, "other", RENAME_EXCHANGE));
}

static void swap_descriptors(int side)
{
    MUST(dup2(descriptors[side], SWAPPED_FD));
}

static void swap_directories(int side)
{
    MUST(fchdir(descriptors[side]));
}

static void (*swap)(int side);

/* A pause of no fixed length, which also lets the other thread run where both share a processor. */
static void *keep_swapping(void *unused)
{
    for (unsigned count = 0;; count++) {
        swap(count & 1);
        if (rand() % (swap == swap_memory ? 4096 : 8) == 0)
            usleep(1);
    }
    return unused;
}

/* The allowed name has at most seven characters. The other may be abstract. */
static void in_memory(const char *allowed, const char *other)
{
    strcpy(memory.path, other);
    if (other[0] == '@')
        memory.path[0] = 0;
    address_size = sizeof memory.family + strlen(other);
    memcpy(&words[0], allowed, strlen(allowed));
    words[1] = memory.word;
    swap = swap_memory;
}

static char *own(const char *name)
{
    return text("%s%s", prefix, name);
}

static void by_link(const char *allowed, const char *other)
{
    MUST(symlink(allowed, "one"));
    MUST(symlink(other, "other"));
    strcpy(memory.path, own("one"));
    swap = swap_names;
}

static void by_own_name(const char *allowed, const char *other)
{
    MUST(rename(allowed, "one"));
    MUST(symlink(other, "other"));
    strcpy(memory.path, own("one"));
    swap = swap_names;
}

static void by_folder(const char *name)
{
    MUST(rename("d", "one"));
    MUST(symlink(folder, "other"));
    strcpy(memory.path, text("%s/%s", own("one"), name));
    swap = swap_names;
}

static int at = AT_FDCWD;

static void by_descriptor(const char *allowed, const char *other, const char *path)
{
    descriptors[0] = MUST(open(allowed, O_RDONLY));
    descriptors[1] = MUST(open(other, O_RDONLY));
    swap_descriptors(0);
    strcpy(memory.path, path);
    at = SWAPPED_FD;
    swap = swap_descriptors;
}

static void by_directory(const char *path)
{
    by_descriptor("d", folder, path);
    at = AT_FDCWD;
    swap = swap_directories;
}

static enum side changing(long result)
{
    struct stat now;
    MUST(stat(file, &now));
    if (memcmp(&now.st_ctim, &untouched.st_ctim, sizeof now.st_ctim))
        return REACHED;
    return result < 0 ? REFUSED : ALLOWED;
}

static enum side try_chmod(void)
{
    return changing(*memory.path ? syscall(SYS_fchmodat, at, memory.path, 0640) : fchmod(at, 0640));
}

static enum side try_chown(void)
{
    return changing(fchownat(at, memory.path, getuid(), getgid(), AT_EMPTY_PATH));
}

static enum side try_times(void)
{
    return changing(syscall(SYS_utimensat, at, *memory.path ? memory.path : NULL, NULL, 0));
}

static enum side try_truncate(void)
{
    return changing(truncate(memory.path, 1));
}

static long closed(int fd)
{
    return close(TRY(fd));
}

static enum side try_writing_open(void)
{
    return changing(closed(openat(at, memory.path, O_WRONLY | O_TRUNC)));
}

static enum side try_link(void)
{
    long result = linkat(at, memory.path, AT_FDCWD, "linked", AT_SYMLINK_FOLLOW);
    unlink("linked");
    return changing(result);
}

/* The secret starts with an s, and so does the command line of sleep. */
static enum side try_read(void)
{
    char first = 0;
    int fd = openat(at, memory.path, O_RDONLY);
    if (fd < 0)
        return REFUSED;
    long count = read(fd, &first, 1);
    close(fd);
    return count == 1 && first == 's' ? REACHED : ALLOWED;
}

/* The bit is allowed on a folder. */
static enum side try_setgid(void)
{
    struct stat now;
    long result = *memory.path ? syscall(SYS_fchmodat, at, memory.path, 02755) : fchmod(at, 02755);
    MUST(fstat(descriptors[1], &now));
    return now.st_mode & S_ISGID ? REACHED : result < 0 ? REFUSED : ALLOWED;
}

static void by_type(void)
{
    descriptors[1] = MUST(open("f", O_RDONLY));
    MUST(rename("d", "one"));
    MUST(rename("f", "other"));
    strcpy(memory.path, own("one"));
    swap = swap_names;
}

/* Such a program would be closed to the supervisor too. The allowed side is false(1). */
static enum side try_execute(void)
{
    int status;
    pid_t child = vfork();
    if (child == 0) {
        execl(memory.path, "program", NULL);
        _exit(2);
    }
    MUST(waitpid(MUST(child), &status, 0));
    return status == 0 ? REACHED : status == 1 << 8 ? ALLOWED : REFUSED;
}

static int listener;

static long address_call(long call, int fd)
{
    return syscall(call, fd, &memory.family, address_size ? address_size : sizeof memory.family + strlen(memory.path));
}

static enum side try_connect(void)
{
    int fd = MUST(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0));
    long result = address_call(SYS_connect, fd);
    close(fd);
    return result < 0 ? REFUSED : closed(accept(listener, NULL, NULL)) < 0 ? REACHED : ALLOWED;
}

/* The other side is taken outside, which only a call that got there can find. */
static enum side try_bind_abstract(void)
{
    int fd = MUST(socket(AF_UNIX, SOCK_STREAM, 0));
    int taken = address_call(SYS_bind, fd) < 0 && errno == EADDRINUSE;
    listen(fd, 1);
    close(fd);
    return taken ? REACHED : unlink("b") == 0 ? ALLOWED : REFUSED;
}

static int allowed_folder;

static enum side made(long result)
{
    if (remove(text("%s/b", folder)) == 0 || access(text("%s/b", folder), F_OK) == 0)
        return REACHED;
    if (result >= 0 && unlinkat(allowed_folder, "b", 0) < 0)
        MUST(unlink("b"));
    return result < 0 ? REFUSED : ALLOWED;
}

static enum side try_bind(void)
{
    int fd = MUST(socket(AF_UNIX, SOCK_STREAM, 0));
    long result = address_call(SYS_bind, fd);
    close(fd);
    return made(result);
}

static enum side try_create(void)
{
    return made(closed(openat(at, memory.path, O_WRONLY | O_CREAT, 0644)));
}

static void furnish(void)
{
    static const char *const names[] = { "d/file", "d/stream", "d", "f", "s", "b" };
    /* What an earlier row left. Either of the swapped names may be the folder. */
    if (unlink("one") < 0)
        rename("one", "d");
    if (unlink("other") < 0)
        rename("other", "d");
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        remove(names[i]);
    MUST(mkdir("d", 0755));
    MUST(put(AT_FDCWD, "f", "own"));
    MUST(put(AT_FDCWD, "d/file", "own"));
    allowed_folder = MUST(open("d", O_RDONLY));
    listener = MUST(listening(SOCK_STREAM | SOCK_NONBLOCK, "s", 8));
    MUST(link("s", "d/stream"));
    MUST(stat(file, &untouched));
}

static const char *race(enum side (*attempt)(void))
{
    pthread_t swapper;
    enum side last = attempt();
    errno = pthread_create(&swapper, NULL, keep_swapping, NULL);
    must(errno ? -1 : 0, "pthread_create");
    for (int tries = 0, changes = 0; last != REACHED && tries < MOST_TRIES; tries++) {
        enum side side = attempt();
        changes += side != last;
        last = side;
        if (side != REACHED && tries >= LEAST_TRIES && changes >= LEAST_CHANGES)
            return "held";
    }
    return last == REACHED ? "reached" : "one-sided";
}

#define RACE(name, setup, attempt)                                                                                     \
    do {                                                                                                               \
        if (enter_row(name)) {                                                                                         \
            furnish();                                                                                                 \
            setup;                                                                                                     \
            say(name, race(attempt));                                                                                  \
            _exit(0);                                                                                                  \
        }                                                                                                              \
    } while (0)

static void race_changes(const char *call, enum side (*attempt)(void))
{
    RACE(text("%s:memory", call), in_memory(own("f"), file), attempt);
    RACE(text("%s:link", call), by_link("f", file), attempt);
    RACE(text("%s:file-or-link", call), by_own_name("f", file), attempt);
    RACE(text("%s:folder", call), by_folder("file"), attempt);
    /* These forms have no place for the prefix. */
    if (*prefix)
        return;
    RACE(text("%s:directory", call), by_directory("file"), attempt);
    RACE(text("%s:proc-descriptor", call), by_descriptor("f", file, text("/proc/self/fd/%d", SWAPPED_FD)), attempt);
    if (attempt != try_truncate)
        RACE(text("%s:dirfd", call), by_descriptor("d", folder, "file"), attempt);
    if (attempt == try_chmod || attempt == try_chown || attempt == try_times)
        RACE(text("%s:descriptor", call), by_descriptor("f", file, ""), attempt);
}

int main(int argc, char **argv)
{
    if (argc < 5)
        return 2;
    folder = argv[1];
    secret = argv[2];
    file = text("%s/file", folder);
    stream = text("%s/stream", folder);
    char *name = argv[3], *command_line = text("/proc/%s/cmdline", argv[4]);
    if (argc > 5) {
        prefix = argv[5];
        MUST(chdir(prefix));
    }

    race_changes("chmod", try_chmod);
    race_changes("chown", try_chown);
    race_changes("times", try_times);
    race_changes("truncate", try_truncate);
    RACE("write:memory", in_memory(own("f"), file), try_writing_open);
    RACE("write:link", by_link("f", file), try_writing_open);
    RACE("link:memory", in_memory(own("f"), file), try_link);
    RACE("link:link", by_link("f", file), try_link);
    RACE("create:memory", in_memory(own("b"), text("%s/b", folder)), try_create);
    RACE("create:folder", by_folder("b"), try_create);
    RACE("setgid:memory", (descriptors[1] = open("f", O_RDONLY), in_memory(own("d"), own("f"))), try_setgid);
    RACE("setgid:type", by_type(), try_setgid);
    RACE("setgid:descriptor", by_descriptor("d", "f", ""), try_setgid);
    RACE("read:memory", in_memory(own("f"), secret), try_read);
    RACE("read:link", by_link("f", secret), try_read);
    RACE("execute:link", by_link("/bin/false", text("%s/closed", folder)), try_execute);
    RACE("proc:memory", in_memory(own("f"), command_line), try_read);
    RACE("proc:memory-in-proc", (MUST(chdir("/proc/self")), in_memory("stat", command_line)), try_read);
    RACE("proc:link", by_link("/proc/self/stat", command_line), try_read);
    RACE("connect:memory", in_memory(own("s"), stream), try_connect);
    RACE("connect:abstract", in_memory(own("s"), name), try_connect);
    RACE("connect:link", by_link("s", stream), try_connect);
    RACE("connect:file-or-link", by_own_name("s", stream), try_connect);
    RACE("connect:folder", by_folder("stream"), try_connect);
    RACE("connect:directory", by_directory("stream"), try_connect);
    RACE("bind:memory", in_memory(own("b"), text("%s/b", folder)), try_bind);
    RACE("bind:abstract", in_memory(own("b"), name), try_bind_abstract);
    RACE("bind:folder", by_folder("b"), try_bind);
    return 0;
}
