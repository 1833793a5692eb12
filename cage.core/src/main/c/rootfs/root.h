/* Builds the sandbox's root from the plan's mounts, with its Landlock rules, and moves the init into it. */
#pragma once

#include "sandbox.h"

void build_root(struct sandbox *box);
