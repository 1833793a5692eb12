/* Detached copies of the host's files and folders, with their final flags, for root.c to attach. */
#pragma once

#include "sandbox.h"

/* In the stage. For a root caller, copies what the policy names: only here can that be id-mapped. */
void copy_callers_sources(struct sandbox *box);

/* In the init, before anything is mounted over a source. */
void copy_remaining_sources(struct sandbox *box);
