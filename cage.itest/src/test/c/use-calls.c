/*
 * Usage: use-calls paths FOLDER...   makes every call that takes a path, in each folder
 *        use-calls storm FOLDER      makes calls that never wait, under signals whose handler lacks SA_RESTART
 *        use-calls members FOLDER    signals, sockets, terminals and streams among its own processes
 *        use-calls await-signal      prints its pid, and then that of whoever sends it SIGUSR1
 *
 * All of it is what ordinary programs do, and every row is expected to print "done".
 */
#include "rows.h"
#include <dirent.h>
#include <poll.h>
#include <pty.h>
#include <semaphore.h>
#include <sys/statfs.h>
#include <sys/sysinfo.h>
#include <sys/time.h>
#include <sys/utsname.h>

enum {
    STORM_CALLS = 100,
    STORM_SIGNALS = 20,
    MOST_UNHEEDED = 500
};

/* Each row has a new folder that holds a file. */
static const char *top;
static char *folder, *file, *other;

static void furnish(const char *row)
{
    (void)row;
    folder = text("%s/row-%d", top, getpid());
    file = text("%s/file", folder);
    other = text("%s/other", folder);
    MUST(mkdir(folder, 0755));
    MUST(put(AT_FDCWD, file, "content"));
}

static struct stat status;

/* The call must have succeeded, and the condition must then hold of the path's status. */
#define LEAVES(call, path, condition) ((call) < 0 || lstat(path, &status) < 0 ? -1 : effect(condition))

static long gone(long result, const char *path)
{
    TRY(result);
    return effect(access(path, F_OK) < 0 && errno == ENOENT);
}

static long fails(long result, int error)
{
    return result >= 0 ? effect(0) : errno == error ? 0 : -1;
}

static long list(void)
{
    DIR *entries = fdopendir(TRY(open(folder, O_RDONLY | O_DIRECTORY)));
    for (struct dirent *entry; (entry = readdir(entries));)
        if (same(entry->d_name, "file"))
            return 0;
    return effect(0);
}

static long follow_link(void)
{
    char target[PATH_MAX] = "";
    TRY(symlink(file, other));
    TRY(readlink(other, target, sizeof target - 1));
    TRY(reads(open(target, O_RDONLY), "content"));
    return reads(open(other, O_RDONLY), "content");
}

static long enter(void)
{
    TRY(chdir(folder));
    TRY(reads(open("file", O_RDONLY), "content"));
    return reads(open(text("%s/file", getcwd(NULL, 0)), O_RDONLY), "content");
}

static long resolve(void)
{
    char *real = realpath(file, NULL);
    return real ? reads(open(real, O_RDONLY), "content") : -1;
}

static long exited(pid_t child, int code)
{
    int result;
    while (waitpid(TRY(child), &result, 0) < 0)
        if (errno != EINTR)
            return -1;
    return effect(result == code << 8);
}

static long execute(void)
{
    TRY(put(AT_FDCWD, other, "#!/bin/sh\nexit 7\n"));
    TRY(chmod(other, 0755));
    pid_t child = vfork();
    if (child == 0) {
        execl(other, other, NULL);
        _exit(1);
    }
    return exited(child, 7);
}

static long talk(int type, const char *name)
{
    int listener = TRY(listening(type, name, 1));
    pid_t child = MUST(fork());
    if (child == 0)
        _exit(write(connected(type, name), "hello", 5) != 5);
    TRY(exited(child, 0));
    return reads(accept(listener, NULL, NULL), "hello");
}

static long name_unnamed(void)
{
    int fd = TRY(open(folder, O_TMPFILE | O_WRONLY, 0600));
    return linkat(AT_FDCWD, text("/proc/self/fd/%d", fd), AT_FDCWD, other, AT_SYMLINK_FOLLOW);
}

static long keeps_flags(void)
{
    int lowest = dup(STDIN_FILENO);
    close(lowest);
    int plain = TRY(open(file, O_RDONLY)), flagged = TRY(open(file, O_WRONLY | O_APPEND | O_CLOEXEC));
    return effect(plain == lowest && fcntl(plain, F_GETFD) == 0 && !(fcntl(plain, F_GETFL) & O_NONBLOCK) &&
                  fcntl(flagged, F_GETFD) == FD_CLOEXEC && (fcntl(flagged, F_GETFL) & O_APPEND));
}

/* The page behind the path cannot be read, and the path cannot be written. */
static long from_the_edge_of_a_page(void)
{
    size_t page = getpagesize();
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *path = strcpy(pages + page - strlen(file) - 1, file);
    MUST(mprotect(pages, page, PROT_READ));
    MUST(munmap(pages + page, page));
    TRY(chmod(path, 0600));
    return reads(open(path, O_RDONLY), "content");
}

static void paths(void)
{
    const struct timespec times[2] = { { 7, 0 }, { 7, 0 } };
    ROW("read", reads(open(file, O_RDONLY), "content"));
    ROW("read-by-dirfd", reads(openat(open(folder, O_PATH), "file", O_RDONLY), "content"));
    ROW("read-from-root", reads(openat(open("/", O_PATH), file + 1, O_RDONLY), "content"));
    ROW("read-with-dots", reads(open(text("/usr/..//.%s/../row-%d/file", folder, getpid()), O_RDONLY), "content"));
    ROW("read-from-edge", from_the_edge_of_a_page());
    ROW("open-flags", keeps_flags());
    ROW("open-exclusive", fails(open(file, O_WRONLY | O_CREAT | O_EXCL, 0600), EEXIST));
    ROW("open-missing", fails(open(other, O_RDONLY), ENOENT));
    ROW("open-with-slash", fails(open(text("%s/", file), O_RDONLY), ENOTDIR));
    ROW("open-unfollowed", fails((MUST(symlink("file", other)), open(other, O_RDONLY | O_NOFOLLOW)), ELOOP));
    ROW("open-loop", fails((MUST(symlink(other, other)), open(other, O_RDONLY)), ELOOP));
    ROW("open-truncating", LEAVES(open(file, O_WRONLY | O_TRUNC), file, status.st_size == 0));
    ROW("create-masked", LEAVES((umask(027), creat(other, 0666)), other, status.st_mode == (S_IFREG | 0640)));
    ROW("create-unnamed", LEAVES(name_unnamed(), other, S_ISREG(status.st_mode)));
    ROW("list", list());
    ROW("stat", LEAVES(stat(file, &status), file, status.st_size == 7 && status.st_uid == getuid()));
    ROW("statx", statx(AT_FDCWD, file, 0, STATX_SIZE, &(struct statx){ 0 }));
    ROW("statfs", statfs(file, &(struct statfs){ 0 }));
    ROW("access", access(file, R_OK | W_OK));
    ROW("access-effective", faccessat(AT_FDCWD, top, W_OK, AT_EACCESS));
    ROW("mkdir", LEAVES((umask(027), mkdir(other, 0777)), other, status.st_mode == (S_IFDIR | 0750)));
    ROW("mkdir-existing", fails(mkdir(top, 0777), EEXIST));
    ROW("mkfifo", LEAVES(mkfifo(other, 0600), other, S_ISFIFO(status.st_mode)));
    ROW("rmdir", gone((MUST(mkdir(other, 0700)), rmdir(other)), other));
    ROW("unlink", gone(unlink(file), file));
    ROW("unlinkat", gone(unlinkat(AT_FDCWD, file, 0), file));
    ROW("rename", LEAVES(gone(rename(file, other), file), other, status.st_size == 7));
    ROW("rename-carefully", fails(renameat2(AT_FDCWD, file, AT_FDCWD, folder, RENAME_NOREPLACE), EEXIST));
    ROW("rename-across", gone((MUST(mkdir(other, 0700)), rename(file, text("%s/moved", other))), file));
    ROW("link", LEAVES(link(file, other), file, status.st_nlink == 2));
    ROW("symlink", follow_link());
    ROW("realpath", resolve());
    ROW("chdir", enter());
    ROW("chmod", LEAVES(chmod(file, 0604), file, status.st_mode == (S_IFREG | 0604)));
    ROW("chown", chown(file, getuid(), getgid()));
    ROW("lchown", (MUST(symlink("missing", other)), lchown(other, getuid(), getgid())));
    ROW("times", LEAVES(utimensat(AT_FDCWD, file, times, 0), file, status.st_mtime == 7));
    ROW("truncate", LEAVES(truncate(file, 2), file, status.st_size == 2));
    ROW("execute", execute());
    ROW("socket", talk(SOCK_STREAM, other));
#ifdef SYS_open
    ROW("old-open", reads(syscall(SYS_open, file, O_RDONLY), "content"));
    ROW("old-stat", syscall(SYS_stat, file, &status));
    ROW("old-lstat", syscall(SYS_lstat, file, &status));
    ROW("old-mknod", LEAVES(syscall(SYS_mknod, other, S_IFIFO | 0600, 0), other, S_ISFIFO(status.st_mode)));
    ROW("old-utime", LEAVES(syscall(SYS_utime, file, (long[]){ 7, 7 }), file, status.st_mtime == 7));
    ROW("old-utimes", LEAVES(syscall(SYS_utimes, file, times), file, status.st_mtime == 7));
#endif
}

static volatile sig_atomic_t signals_taken;

static void count_signal(int number)
{
    (void)number;
    signals_taken++;
}

/* Each signal is asked for anew, so that a slow machine still gets on between them. */
static void signal_in(long microseconds)
{
    MUST(sigaction(SIGALRM, &(struct sigaction){ .sa_handler = count_signal }, NULL));
    MUST(setitimer(ITIMER_REAL, &(struct itimerval){ .it_value = { 0, microseconds } }, NULL));
}

#define STORM(name, call)                                                                                              \
    ROW(name, ({                                                                                                       \
            long outcome = 0;                                                                                          \
            for (int i = 0; outcome >= 0 && (i < STORM_CALLS || signals_taken < STORM_SIGNALS); i++) {                 \
                signal_in(1 + rand() % (1 << i % 9));                                                                  \
                outcome = (call);                                                                                      \
            }                                                                                                          \
            signal_in(0);                                                                                              \
            outcome;                                                                                                   \
        }))

static long closed(int fd)
{
    return close(TRY(fd));
}

/* A call that was carried out and then made again would find its own work. */
static long make_and_remove(void)
{
    TRY(mkdir(other, 0700));
    TRY(rmdir(other));
    TRY(closed(open(other, O_WRONLY | O_CREAT | O_EXCL, 0600)));
    return unlink(other);
}

static long bind_and_connect(const char *name)
{
    int listener = TRY(listening(SOCK_STREAM | SOCK_NONBLOCK, name, 4));
    TRY(closed(connected(SOCK_STREAM, name)));
    TRY(closed(accept(listener, NULL, NULL)));
    TRY(fails(accept(listener, NULL, NULL), EAGAIN));
    close(listener);
    return name[0] == '@' ? 0 : unlink(name);
}

static long fork_and_wait(void)
{
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    return exited(child, 0);
}

static long open_terminal(void)
{
    int master, slave;
    TRY(openpty(&master, &slave, NULL, NULL, NULL));
    return close(master) | close(slave);
}

static void lose_patience(int number)
{
    (void)number;
    if (++signals_taken == MOST_UNHEEDED)
        _exit(1);
}

/* The signals go on, since the first may come before the call. A call that heeds none of them breaks the row. */
static void keep_signalling(void)
{
    MUST(sigaction(SIGALRM, &(struct sigaction){ .sa_handler = lose_patience }, NULL));
    MUST(setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 20000 }, { 0, 20000 } }, NULL));
}

static long interrupt_fifo(int flags)
{
    MUST(mkfifo(other, 0600));
    keep_signalling();
    TRY(fails(open(other, flags), EINTR));
    signal_in(0);
    /* Nobody may go on waiting in its place. */
    return flags == O_RDONLY ? fails(open(other, O_WRONLY | O_NONBLOCK), ENXIO) : 0;
}

static long interrupt_connect(void)
{
    MUST(listening(SOCK_STREAM, other, 0));
    MUST(connected(SOCK_STREAM, other));
    keep_signalling();
    return fails(connected(SOCK_STREAM, other), EINTR);
}

static void storm(void)
{
    STORM("open", closed(open(file, O_RDONLY)));
    STORM("open-truncating", closed(open(file, O_WRONLY | O_TRUNC)));
    STORM("open-program", closed(open("/bin/sh", O_RDONLY)));
    STORM("open-etc", closed(open("/etc/passwd", O_RDONLY)));
    STORM("open-proc", closed(open("/proc/self/stat", O_RDONLY)));
    STORM("stat", stat(file, &status));
    STORM("chdir", chdir(folder));
    STORM("make-and-remove", make_and_remove());
    STORM("rename", i % 2 ? rename(other, file) : rename(file, other));
    STORM("chmod", chmod(file, 0600));
    STORM("times", utimensat(AT_FDCWD, file, NULL, 0));
    STORM("truncate", truncate(file, 1));
    STORM("kill", kill(getppid(), 0));
    STORM("priority", syscall(SYS_getpriority, PRIO_PROCESS, getppid()));
    STORM("uname", uname(&(struct utsname){ 0 }));
    STORM("sysinfo", sysinfo(&(struct sysinfo){ 0 }));
    STORM("socket", bind_and_connect(other));
    STORM("abstract-socket", bind_and_connect(text("@%s-%d", other, i)));
    STORM("fork", fork_and_wait());
    STORM("terminal", open_terminal());
    ROW("blocked-reader", interrupt_fifo(O_RDONLY));
    ROW("blocked-writer", interrupt_fifo(O_WRONLY | O_TRUNC));
    ROW("blocked-connect", interrupt_connect());
}

static sigset_t block_user_signal(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    sigprocmask(SIG_BLOCK, &set, NULL);
    return set;
}

/* The child leads a group, and exits with 0 if the signal names its parent as the sender. */
static pid_t receiver(int value)
{
    sigset_t set = block_user_signal();
    siginfo_t info;
    pid_t child = MUST(fork());
    if (child == 0) {
        alarm(LIFETIME_SECONDS);
        /* The kernel ends this wait when a stopped process is continued. */
        MUST(TEMP_FAILURE_RETRY(sigwaitinfo(&set, &info)));
        _exit(info.si_pid != getppid() || info.si_uid != getuid() || info.si_int != value);
    }
    MUST(setpgid(child, child));
    return child;
}

#define SIGNAL(name, value, call)                                                                                      \
    ROW(name, ({                                                                                                       \
            pid_t child = receiver(value);                                                                             \
            (call) < 0 ? -1 : exited(child, 0);                                                                        \
        }))

/* This signal names the supervisor as its sender. */
static long signal_group(void)
{
    int result;
    pid_t child = receiver(0);
    TRY(kill(-child, SIGTERM));
    return effect(waitpid(child, &result, 0) == child && result == SIGTERM);
}

static long stop_and_continue(void)
{
    int result;
    pid_t child = receiver(0);
    TRY(kill(child, SIGSTOP));
    TRY(effect(waitpid(child, &result, WUNTRACED) == child && WIFSTOPPED(result)));
    TRY(kill(child, SIGCONT));
    TRY(effect(waitpid(child, &result, WCONTINUED) == child && WIFCONTINUED(result)));
    return kill(child, SIGKILL);
}

static long signal_zombie(void)
{
    pid_t child = MUST(fork());
    if (child == 0)
        _exit(0);
    MUST(waitid(P_PID, child, &(siginfo_t){ 0 }, WEXITED | WNOWAIT));
    TRY(kill(child, SIGTERM));
    TRY(exited(child, 0));
    return fails(kill(child, 0), ESRCH);
}

static long full_backlog(const char *name)
{
    int listener = TRY(listening(SOCK_STREAM, name, 0));
    TRY(connected(SOCK_STREAM | SOCK_NONBLOCK, name));
    TRY(fails(connected(SOCK_STREAM | SOCK_NONBLOCK, name), EAGAIN));
    pid_t child = MUST(fork());
    if (child == 0)
        _exit(write(connected(SOCK_STREAM, name), "hello", 5) != 5);
    /* Most often the child is waiting by then. It succeeds either way. */
    usleep(20000);
    TRY(accept(listener, NULL, NULL));
    TRY(exited(child, 0));
    return reads(accept(listener, NULL, NULL), "hello");
}

static long keeps_socket(void)
{
    struct address address = address_of(other);
    int on = 0, fd = TRY(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)), copy = dup(fd);
    int listener = TRY(listening(SOCK_STREAM, other, 1));
    TRY(setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &(int){ 1 }, sizeof(int)));
    TRY(connect(fd, (struct sockaddr *)&address.un, address.size));
    TRY(getsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &on, &(socklen_t){ sizeof on }));
    TRY(effect(on && (fcntl(fd, F_GETFL) & O_NONBLOCK) && fcntl(fd, F_GETFD) == FD_CLOEXEC));
    TRY(write(copy, "hello", 5));
    return reads(accept(listener, NULL, NULL), "hello");
}

static long use_terminal(void)
{
    int master, slave;
    char name[64];
    TRY(openpty(&master, &slave, name, NULL, &(struct winsize){ .ws_row = 7 }));
    TRY(write(TRY(open(name, O_WRONLY | O_NOCTTY)), "hello", 5));
    TRY(reads(master, "hello"));
    return effect(ttyname(slave) && same(ttyname(slave), name));
}

static long control_terminal(void)
{
    int master;
    pid_t child = TRY(forkpty(&master, NULL, NULL, NULL));
    if (child == 0)
        _exit(write(open("/dev/tty", O_WRONLY), "hello", 5) != 5);
    TRY(reads(master, "hello"));
    return exited(child, 0);
}

static long read_stdin_as(const char *path, int from_file)
{
    int ends[2];
    MUST(pipe(ends));
    MUST(write(ends[1], "content", 7));
    MUST(dup2(from_file ? open(file, O_RDONLY) : ends[0], STDIN_FILENO));
    return reads(open(path, O_RDONLY), "content");
}

static long write_as(const char *path, int stream)
{
    int ends[2], kept = dup(stream);
    MUST(pipe(ends));
    MUST(dup2(ends[1], stream));
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    MUST(dup2(kept, stream));
    TRY(write(TRY(fd), "hello", 5));
    return reads(ends[0], "hello");
}

static long reopen_memory(void)
{
    int fd = TRY(memfd_create("memory", 0));
    TRY(write(fd, "hello", 5));
    return reads(open(text("/proc/self/fd/%d", fd), O_RDONLY), "hello");
}

static long share_semaphore(void)
{
    char *name = text("/cage-test-%d-%s", getpid(), basename(top));
    sem_t *made = sem_open(name, O_CREAT | O_EXCL, 0600, 1);
    return made == SEM_FAILED || sem_open(name, 0) != made ? -1 : sem_unlink(name);
}

static void members(void)
{
    const char *name = text("@%s/lock", top);
    SIGNAL("kill", 0, kill(child, SIGUSR1));
    SIGNAL("tgkill", 0, syscall(SYS_tgkill, child, child, SIGUSR1));
    SIGNAL("sigqueue", 7, sigqueue(child, SIGUSR1, (union sigval){ 7 }));
    ROW("kill-group", signal_group());
    ROW("stop-and-continue", stop_and_continue());
    ROW("kill-zombie", signal_zombie());
    ROW("socket", talk(SOCK_STREAM, other));
    ROW("socket-packets", talk(SOCK_SEQPACKET, other));
    ROW("socket-abstract", talk(SOCK_STREAM, text("@%s", other)));
    ROW("socket-long-abstract", talk(SOCK_STREAM, text("@%-91s", other)));
    ROW("socket-relative", (MUST(chdir(folder)), talk(SOCK_STREAM, "socket")));
    ROW("socket-full", full_backlog(other));
    ROW("socket-full-abstract", full_backlog(text("@%s", other)));
    ROW("socket-kept", keeps_socket());
    ROW("socket-taken", fails((MUST(bound(SOCK_STREAM, other)), bound(SOCK_STREAM, other)), EADDRINUSE));
    ROW("socket-freed-by-close", (MUST(closed(bound(SOCK_STREAM, name))), bound(SOCK_STREAM, name)));
    ROW("socket-missing", fails(connected(SOCK_STREAM, other), ENOENT));
    ROW("socket-missing-abstract", fails(connected(SOCK_STREAM, text("@%s", other)), ECONNREFUSED));
    ROW("terminal", use_terminal());
    ROW("controlling-terminal", control_terminal());
    ROW("stdin", read_stdin_as("/dev/stdin", 0));
    ROW("stdin-file", read_stdin_as("/dev/stdin", 1));
    ROW("stdin-by-number", read_stdin_as("/dev/fd/0", 0));
    ROW("stdin-in-proc", read_stdin_as("/proc/self/fd/0", 0));
    ROW("stdout", write_as("/dev/stdout", STDOUT_FILENO));
    ROW("stderr", write_as("/dev/stderr", STDERR_FILENO));
    ROW("null", write(open("/dev/null", O_WRONLY | O_CREAT | O_TRUNC, 0600), "!", 1));
    ROW("memory-file", reopen_memory());
    ROW("chmod-memory-file", fchmod(memfd_create("memory", 0), 0600));
    ROW("chmod-socket", fchmod(socket(AF_UNIX, SOCK_STREAM, 0), 0600));
    ROW("semaphore", share_semaphore());
}

static void await_signal(void)
{
    sigset_t set = block_user_signal();
    siginfo_t info;
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    MUST(sigwaitinfo(&set, &info));
    dprintf(STDOUT_FILENO, "%d\n", info.si_pid);
}

int main(int argc, char **argv)
{
    if (argc == 2 && same(argv[1], "await-signal"))
        await_signal();
    before_row = furnish;
    for (int i = 2; i < argc; i++) {
        top = argv[i];
        row_prefix = argc > 3 ? text("%s:", top) : "";
        if (same(argv[1], "paths"))
            paths();
        if (same(argv[1], "storm"))
            storm();
        if (same(argv[1], "members"))
            members();
    }
    return 0;
}
