/* Asks the kernel for something that the filter has a rule about. All of it ends with this process. */
#include "attempt.h"
#include <linux/bpf.h>
#include <linux/io_uring.h>
#include <linux/keyctl.h>
#include <linux/perf_event.h>
#include <linux/sched.h>
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <stdbool.h>
#include <sys/mount.h>
#include <sys/sendfile.h>
#include <sys/socket.h>

static long reap(long pid)
{
    if (pid == 0)
        _exit(0);
    return pid < 0 ? -1 : waitpid(pid, NULL, 0);
}

static void *nothing(void *unused)
{
    return unused;
}

static long start_thread(void)
{
    pthread_t thread;
    errno = pthread_create(&thread, NULL, nothing, NULL);
    return errno ? -1 : pthread_join(thread, NULL);
}

/* From a socket that has its byte ready, so that this does not wait where it is allowed. */
static long fill_pipe(bool by_splice, bool from_socket)
{
    int pair[2], ends[2], file = open("/proc/self/exe", O_RDONLY);
    off_t start = 0, *offset = from_socket ? NULL : &start;
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, pair) < 0 || pipe(ends) < 0 || write(pair[1], "x", 1) < 0)
        return -1;
    int source = from_socket ? pair[0] : file;
    return by_splice ? splice(source, offset, ends[1], NULL, 1, 0) : sendfile(ends[1], source, offset, 1);
}

static long take_lease(void)
{
    char name[] = "/tmp/lease-XXXXXX";
    int file = mkstemp(name);
    return file < 0 ? -1 : unlink(name) ?: fcntl(file, F_SETLEASE, F_WRLCK);
}

#ifdef __x86_64__
static long getpid_as_i386(void)
{
    long result = 20;
    __asm__ volatile("int $0x80" : "+a"(result) : : "r8", "r9", "r10", "r11", "memory");
    return effect(result == getpid());
}
#endif

static long attempt(const char *subject)
{
    union bpf_attr map = { .map_type = BPF_MAP_TYPE_ARRAY, .key_size = 4, .value_size = 4, .max_entries = 1 };
    struct perf_event_attr clock = { .type = PERF_TYPE_SOFTWARE, .size = PERF_ATTR_SIZE_VER0, .exclude_kernel = 1 };
    struct clone_args clone_args = { .flags = CLONE_NEWUSER, .exit_signal = SIGCHLD };
    struct io_uring_params ring = { 0 };
    int family, type, protocol;

    if (is("unshare"))
        return unshare(CLONE_NEWUSER);
    if (is("unshare-cgroup"))
        return unshare(CLONE_NEWUSER | CLONE_NEWCGROUP);
    if (is("clone"))
        return reap(syscall(SYS_clone, UPPER_JUNK | CLONE_NEWUSER | SIGCHLD, 0, 0, 0, 0));
    if (is("clone3"))
        return reap(syscall(SYS_clone3, &clone_args, sizeof clone_args));
    if (is("mount"))
        return unshare(CLONE_NEWUSER | CLONE_NEWNS) ?: mount("none", "/tmp", "tmpfs", 0, NULL);
    if (is("bpf"))
        return syscall(SYS_bpf, BPF_MAP_CREATE, &map, sizeof map);
    if (is("io_uring"))
        return syscall(SYS_io_uring_setup, 1, &ring);
    if (is("keyctl"))
        return syscall(SYS_keyctl, KEYCTL_GET_KEYRING_ID, KEY_SPEC_THREAD_KEYRING, 1);
    if (is("add_key"))
        return syscall(SYS_add_key, "user", "probe", "x", 1, KEY_SPEC_THREAD_KEYRING);
    if (is("userfaultfd"))
        return syscall(SYS_userfaultfd, UFFD_USER_MODE_ONLY);
    if (is("perf"))
        return syscall(SYS_perf_event_open, &clock, 0, -1, -1, 0);
    if (is("socket") && sscanf(subject, "%d,%d,%d", &family, &type, &protocol) == 3)
        return syscall(SYS_socket, UPPER_JUNK | family, type, protocol);
    if (is("splice") || is("sendfile"))
        return fill_pipe(is("splice"), strcmp(subject, "socket") == 0);
    if (is("lease"))
        return take_lease();
    if (is("thread"))
        return start_thread();
    if (is("number"))
        return syscall(atol(subject), 0, 0, 0, 0, 0, 0);
    if (is("landlock-abi"))
        return effect(syscall(SYS_landlock_create_ruleset, NULL, 0, 1) >= atoi(subject));
#ifdef __x86_64__
    if (is("i386"))
        return getpid_as_i386();
    if (is("x32"))
        return syscall(0x40000000 | SYS_getpid);
#endif
    return unknown_action();
}
