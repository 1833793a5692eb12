/*
 * Follows a thread's path through the view, as the kernel would through mounts. The files may change meanwhile, so a
 * route is advice: nothing may be allowed on its word alone.
 */
#pragma once

#include "landlock/view.h"

/* A path as a call gave it. */
struct request {
    int thread, folder;
    bool follows; /* a link that is its last name */
    bool removes;
    char path[PATH_MAX];
};

struct route {
    enum {
        ROUTE_FOUND,
        ROUTE_MISSING, /* its last name */
        ROUTE_HIDDEN,
        ROUTE_BROKEN,  /* before its last name, with `error` */
        ROUTE_KERNELS, /* it ends with a link in /proc/PID to an open file, which may have no name */
        ROUTE_UNKNOWN  /* it is too long, or starts in no folder */
    } end;
    int error;
    bool is_link;
    bool diverges; /* the kernel would go elsewhere */
    bool at_top;   /* of its site */
    const struct site *site;
    struct site *cover;
    char real[PATH_MAX]; /* the host's path. That of a route that was found has no link before its last name. */
};

/* Whether the kernel can be left to it. This is far cheaper than a route. With `trusting`, links are not looked for. */
bool is_plain(const struct sandbox *box, const struct request *request, bool trusting);

void find_route(const struct sandbox *box, const struct request *request, struct route *route);

/* Returns the error for a call on the route, or 0 if it leads somewhere. `makes` is for one that creates its last name.
 */
int error_of(const struct route *route, bool makes);
