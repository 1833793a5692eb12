/* The size of the copy-on-write layers. */
#pragma once

#include "sandbox.h"

/* Returns their bytes on disk. It stops once they pass the limit, as a tree too deep to measure does. */
uint64_t bytes_in_layers(const struct sandbox *box);
