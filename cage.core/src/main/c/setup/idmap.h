/* The id maps of user namespaces. */
#pragma once

#include "sys/files.h"

/* Maps the ids of a child's new user namespace. Returns 0 or -errno. */
int map_ids(int proc, int child, const char *uid_map, const char *gid_map, bool privileged);

/* Returns an empty user namespace with these maps, for id-mapped mounts, or -errno. */
int create_mapping(int proc, const char *uid_map, const char *gid_map);
