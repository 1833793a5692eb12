/*
 * Whose rights the init has. A root caller's init rests as the command's user: it needs no capability to trace and read
 * that user's processes, and what it does for them it does with their rights. Only its saved uid is root's.
 */
#pragma once

#include "sandbox.h"

/* Gives up all that the init can do without, and leaves it as the caller. */
void shed_privileges(struct sandbox *box);

/* Each does nothing but for a root caller without namespaces. A failure ends the process. */
void act_as_caller(const struct sandbox *box);
void act_as_command(const struct sandbox *box);

/* As kill. A root caller's command is root too, until it is about to execute. */
int signal_command(const struct sandbox *box, int pid, int number);
