/*
 * Landlock guards no mode, owner or time, and before its third ABI no size. The init opens the file, asks the kernel
 * where it is, and changes it through that descriptor.
 */
#include "landlock/services.h"

enum {
    SETUID_OR_SETGID = 06000
};

static bool sets_times(const struct call *call)
{
    return call->shape.service == SERVICE_UTIMES || call->shape.service == SERVICE_UTIMENS;
}

/* Returns a path descriptor or -errno. */
static int open_object(const struct call *call)
{
    uint8_t operand = call->shape.operands[0];
    int index = operand & OPERAND_INDEX;
    /* This is how a C library sets the times of an open file. */
    if (sets_times(call) && (operand & OPERAND_KIND) == OPERAND_PATH_AT && !call->arguments[index])
        operand = OPERAND_DESCRIPTOR + index - 1;
    struct request request;
    int error = read_request(call, operand, &request);
    if (error)
        return error;

    if (!request.path[0]) {
        bool by_descriptor = (operand & OPERAND_KIND) == OPERAND_DESCRIPTOR;
        if (by_descriptor ? request.folder < 0 : !(flags_of(call) & AT_EMPTY_PATH))
            return by_descriptor ? -EBADF : -ENOENT;
        int object = open_at(call->box->host_proc, descriptor_link(call->thread, request.folder).text, O_PATH);
        return object == -ENOENT ? -EBADF : object;
    }
    struct route route;
    find_route(call->box, &request, &route);
    error = error_of(&route, false);
    return error ? error : open_at(AT_FDCWD, route.real, O_PATH | (request.follows ? 0 : O_NOFOLLOW));
}

/* In a setgid folder, such as a Kubernetes volume, chmod, cp and tar pass that bit for every folder below. */
static long change_mode(int object, const char *path, uint32_t mode)
{
    struct statx status;
    int error = status_at(object, "", 0, &status);
    if (error || is_type(&status, S_IFLNK))
        return error ? error : -EOPNOTSUPP;
    return mode & SETUID_OR_SETGID && !is_type(&status, S_IFDIR) ? -EPERM : sys(fchmodat, AT_FDCWD, path, mode);
}

static long change_times(const struct call *call, int object, uint64_t address)
{
    uint8_t service = call->shape.service;
    int64_t given[4] = { 0 };
    int error =
        address ? read_memory(call, address, given, service == SERVICE_UTIME ? 2 * sizeof *given : sizeof given) : 0;
    if (error)
        return error;
    struct timespec times[2];
    for (int i = 0; i < 2; i++) {
        times[i] = service == SERVICE_UTIME ? (struct timespec){ given[i], 0 }
                                            : (struct timespec){ given[2 * i], given[2 * i + 1] };
        if (service == SERVICE_UTIMES && (uint64_t)times[i].nanos >= SECOND / 1000)
            return -EINVAL;
        times[i].nanos *= service == SERVICE_UTIMES ? 1000 : 1;
    }
    return sys(utimensat, object, "", address ? times : NULL, AT_EMPTY_PATH);
}

/* The kernel would apply the init's limit on a file's size. */
static long change_size(const struct call *call, int object, const char *path, int64_t size)
{
    uint64_t limit[2] = { 0 };
    struct statx status = { 0 };
    sys(prlimit64, call->thread, RLIMIT_FSIZE, NULL, limit);
    status_at(object, "", 0, &status);
    if (size < 0 || (uint64_t)size <= MAX(limit[0], status.size))
        return sys(truncate, path, size);
    sys(tkill, call->thread, SIGXFSZ);
    return -EFBIG;
}

static long change(const struct call *call, int object)
{
    const uint64_t *values = &call->arguments[(call->shape.operands[0] & OPERAND_INDEX) + 1];
    struct phrase path = phrase("/proc/self/fd/", object, "");
    switch (call->shape.service) {
    case SERVICE_CHMOD:
        return change_mode(object, path.text, values[0]);
    case SERVICE_CHOWN:
        return sys(fchownat, object, "", values[0], values[1], AT_EMPTY_PATH);
    case SERVICE_TRUNCATE:
        return change_size(call, object, path.text, values[0]);
    default:
        return change_times(call, object, values[0]);
    }
}

/* A memfd or a socket that a command holds is its own, but for a cover, which is named by a path. A socket's mode
 * becomes that of the file which bind makes. */
static bool has_no_name(const struct call *call, int object)
{
    char path[PATH_MAX];
    struct statx status;
    read_link(call->box->host_proc, phrase("self/fd/", object, "").text, path, sizeof path);
    bool is_memfd = after_prefix(path, "/memfd:") && !after_prefix(path, "/memfd:/") &&
                    status_at(object, "", 0, &status) == 0 && status.links == 0;
    return (call->shape.operands[0] & OPERAND_KIND) == OPERAND_DESCRIPTOR &&
           (is_memfd || after_prefix(path, "socket:["));
}

long serve_metadata(const struct call *call)
{
    if (flags_of(call) & ~(AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH))
        return -EINVAL;
    int object = open_object(call);
    long result = object < 0                                                    ? object
                  : is_writable(call->box, object) || has_no_name(call, object) ? change(call, object)
                                                                                : -EACCES;
    release(&object);
    return result;
}
