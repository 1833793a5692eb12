/* The one folder on disk that holds a sandbox's home and temporary folders. Java names it, in a folder of the caller's.
 */
#pragma once

#include "sandbox.h"

/* As the caller. It becomes the command's, and the meter takes it for the sandbox's layers. */
void create_private_folder(struct sandbox *box);

/* As the caller, once no process of the sandbox is left. Whatever stays, a later sweep removes. */
void remove_private_folder(const struct sandbox *box);

/* In the stage. Removes those beside it whose init and warden were both killed. */
void sweep_private_folders(const struct sandbox *box);
