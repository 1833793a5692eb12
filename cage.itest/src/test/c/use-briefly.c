/* Usage: use-briefly WAY AMOUNT. Passes a limit too briefly, or by too little, for a sample to see it. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static char *take(long mib)
{
    char *pages = mmap(NULL, mib << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (pages == MAP_FAILED)
        exit(2);
    return pages;
}

/* Asks for transparent huge pages, each of which costs a single fault. */
static int take_huge_pages(long mib)
{
    prctl(PR_SET_THP_DISABLE, 0, 0, 0, 0);
    char *pages = aligned_alloc(2 << 20, mib << 20);
    madvise(pages, mib << 20, MADV_HUGEPAGE);
    for (long at = 0; at < mib << 20; at += 4096)
        ((volatile char *)pages)[at] = 1;
    return munmap(pages, mib << 20);
}

static int spin(long millis)
{
    while (clock() < millis * (CLOCKS_PER_SEC / 1000))
        continue;
    return 0;
}

/* The init sets a folder's setgid bit for the command, and this path costs it many times what it costs here. */
static int keep_the_init_busy(long millis)
{
    char target[4096] = "";
    for (int i = 0; i < 800; i++)
        strcat(target, "d/../");
    if (chdir("/tmp") < 0 || mkdir("d", 0755) < 0 || symlink(strcat(target, "."), "l") < 0)
        return 2;
    const char *path = "l/l/l/l/l/l/l/l/l/l/l/l/l/l/l/l/l/l/l/l/l/l/l/l/l/l/l/l/l/l/d";
    /* A supervisor follows only so many names. */
    while (chmod(path, 02755) < 0 && path[1])
        path += 2;
    while (clock() < millis * (CLOCKS_PER_SEC / 1000))
        if (chmod(path, 02755) < 0)
            return 2;
    return 0;
}

/* The kernel discards the account of a child whose parent ignores SIGCHLD. */
static int spin_in_children(long millis, int ending)
{
    signal(SIGCHLD, SIG_IGN);
    for (long used = 0; used < millis; used += 5) {
        if (fork() == 0)
            _exit(spin(5) + raise(ending));
        wait(NULL);
    }
    return 0;
}

/* Two processes have half each, for as long as it takes the second to end. */
static int take_together(long mib)
{
    int go[2];
    if (pipe(go) < 0)
        return 2;
    char byte;
    if (fork() == 0)
        _exit(read(go[0], &byte, 1) != 1 || !take(mib / 2));
    take(mib / 2);
    return write(go[1], "", 1) != 1 || wait(NULL) < 0;
}

/* Reads a mapped file, which the kernel could drop at any time. Then it executes a script, if there is one. */
static int map_file(const char *path, const char *then)
{
    int fd = open(path, O_RDONLY);
    off_t size = lseek(fd, 0, SEEK_END);
    char *pages = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, fd, 0);
    if (pages != MAP_FAILED && then)
        return execl("/bin/sh", "sh", "-c", then, NULL);
    return pages == MAP_FAILED || munmap(pages, size) < 0;
}

int main(int count, char **words)
{
    const char *way = count == 3 ? words[1] : "";
    long amount = count == 3 ? atol(words[2]) : 0;
    if (!strcmp(way, "spike"))
        return !take(amount);
    if (!strcmp(way, "freed"))
        return munmap(take(amount), amount << 20);
    if (!strcmp(way, "huge"))
        return take_huge_pages(amount);
    if (!strcmp(way, "together"))
        return take_together(amount);
    if (!strcmp(way, "file"))
        return map_file(words[2], getenv("THEN"));
    if (!strcmp(way, "spin"))
        return spin(amount);
    if (!strcmp(way, "through-the-init"))
        return keep_the_init_busy(amount);
    if (!strcmp(way, "unwaited"))
        return spin_in_children(amount, 0);
    return !strcmp(way, "unwaited-killed") ? spin_in_children(amount, SIGKILL) : 2;
}
