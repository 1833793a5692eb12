/* The size of the copy-on-write layers. */
#pragma once

#include "sandbox.h"

/* One walk of them. It stops once their bytes on disk pass the limit, as a tree too deep to measure does. */
struct survey {
    uint64_t bytes;
    struct level *levels; /* the folders that it is in; NULL unless it is under way */
    size_t depth;
    struct reader mounts;
    uint32_t layers_left;
};

void begin_survey(const struct sandbox *box, struct survey *survey);

/* Walks on until about that time. Returns whether it has finished. */
bool continue_survey(const struct sandbox *box, struct survey *survey, uint64_t until);

/* Returns the result of a whole one. */
uint64_t bytes_in_layers(const struct sandbox *box);
