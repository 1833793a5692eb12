/* Calls that Landlock guards. The init shows them the view: it fails those on hidden paths, and redirects others. */
#include "landlock/detour.h"
#include "landlock/services.h"
#include "meter/memory.h"

static bool makes_name(const struct call *call, uint8_t operand)
{
    return call->shape.service == SERVICE_OPEN ? flags_of(call) & O_CREAT : operand & OPERAND_MADE;
}

static bool executes(const struct call *call)
{
    return call->number == SYS_execve || call->number == SYS_execveat;
}

/* Landlock does not answer `access`, so the file's mode alone would. */
static bool asks_to_write(const struct call *call, uint8_t operand)
{
    return call->shape.service == SERVICE_ACCESS && call->arguments[(operand & OPERAND_INDEX) + 1] & W_OK;
}

static bool is_read_only(const struct route *route)
{
    const struct site *site = route->site;
    if (site && site->mount.kind == MOUNT_PROC)
        return route->end != ROUTE_KERNELS && !is_threads_name(route);
    return !site || (site->mount.kind == MOUNT_BIND && !is_writable_site(site) && !(site->mount.flags & ENTRY_DEVICE));
}

/* A script learns its name from the path, so a link stays if the kernel finds the same file through it. */
static void keep_programs_name(const struct call *call, struct request *request, struct route *route)
{
    struct route unfollowed;
    struct statx program, found;
    request->follows = false;
    find_route(call->box, request, &unfollowed);
    if (route->end == ROUTE_FOUND && unfollowed.is_link && status_at(AT_FDCWD, route->real, 0, &program) == 0 &&
        status_at(AT_FDCWD, unfollowed.real, 0, &found) == 0 && found.device == program.device &&
        found.inode == program.inode)
        join_texts(route->real, unfollowed.real, "");
}

/* Returns 0 with a route, LET_KERNEL_ANSWER if the kernel needs no help with the operand, or TRY_AGAIN. */
static int route_operand(const struct call *call, uint8_t operand, struct route *route)
{
    struct request request;
    int error = operand == OPERAND_NONE ? -ENOENT : read_request(call, operand, &request);
    if (error == TRY_AGAIN)
        return error;
    /* A C library's realpath reads each name on the way as a link, and a compiler calls it for each header. */
    bool trusting = call->shape.service == SERVICE_READ_LINK;
    bool needs_route = asks_to_write(call, operand) || executes(call);
    if (error || !request.path[0] || (!needs_route && is_plain(call->box, &request, trusting)))
        return LET_KERNEL_ANSWER;
    find_route(call->box, &request, route);
    if (executes(call) && route->diverges)
        keep_programs_name(call, &request, route);
    return route->end == ROUTE_UNKNOWN ? LET_KERNEL_ANSWER : 0;
}

bool find_redirection(const struct call *call, uint8_t operand, struct route *route)
{
    uint8_t service = call->shape.service;
    return service >= SERVICE_PATHS && service <= SERVICE_OPEN && route_operand(call, operand, route) == 0 &&
           error_of(route, true) == 0 && route->diverges;
}

bool opens_fifo(const struct call *call)
{
    struct request request;
    if (call->shape.service != SERVICE_OPEN || read_request(call, call->shape.operands[0], &request) < 0)
        return false;
    struct route route;
    struct statx status;
    struct statfs filesystem;
    find_route(call->box, &request, &route);
    /* To open a pipe again, as /dev/stdin does, never waits. */
    return error_of(&route, false) == 0 && status_at(AT_FDCWD, route.real, 0, &status) == 0 &&
           is_type(&status, S_IFIFO) && sys(statfs, route.real, &filesystem) == 0 && filesystem.type != PIPEFS_MAGIC;
}

/* Returns TRY_AGAIN for an operand that needs a detour. */
static long serve_operand(const struct call *call, uint8_t operand)
{
    struct route route;
    long result = route_operand(call, operand, &route);
    if (result || (result = error_of(&route, makes_name(call, operand))))
        return result;
    if (asks_to_write(call, operand) && is_read_only(&route))
        return -EACCES;
    if (call->shape.service == SERVICE_READ_LINK && !route.is_link && route.diverges)
        return -EINVAL;
    /* To run it would close the process to the init, which would then have to kill it. */
    if (executes(call) && sys(faccessat2, AT_FDCWD, route.real, R_OK, AT_EACCESS) == -EACCES)
        return -EACCES;
    /* Under namespaces it is a mount point, at which `rmdir -p` stops. */
    if (call->shape.service == SERVICE_REMOVE && route.at_top)
        return -EBUSY;
    if (call->shape.service == SERVICE_STAT && (route.diverges || route.cover))
        return serve_stat(call, &route);
    if (call->shape.service == SERVICE_OPEN && (result = serve_open(call, &route)) != LET_KERNEL_ANSWER)
        return result;
    return route.diverges && !is_on_detour(call) ? TRY_AGAIN : LET_KERNEL_ANSWER;
}

long serve_paths(const struct call *call)
{
    /* The listener comes before the meter's stop. */
    if (executes(call) && (samples_memory(call->box) || call->box->meter.budgets))
        note_mapped_files(call->box, process_of(&call->box->meter.tracer, call->thread));
    long first = serve_operand(call, call->shape.operands[0]);
    if (first != LET_KERNEL_ANSWER && first != TRY_AGAIN)
        return first;
    long second = serve_operand(call, call->shape.operands[1]);
    return second == LET_KERNEL_ANSWER ? first : second;
}
