/* Who belongs to the sandbox, and how many they are. RLIMIT_NPROC would count the caller's own threads too. */
#pragma once

#include "sandbox.h"

/* Whether the init traces this thread. Its id is then safe from reuse until the init has collected it. */
bool is_traced(int thread);

/* Whether it is a process of the sandbox that has ended, and that its parent has not yet collected. */
bool is_own_zombie(const struct sandbox *box, int pid);

/* As process_of, which takes a call for each process of the sandbox, but once for each thread. */
int process_of_member(struct sandbox *box, int thread);

bool has_member_in(const struct sandbox *box, int group);

/* Returns whether the limit on processes has room for another. That room is held until the fork is settled. */
bool admit_fork(struct sandbox *box, int thread, uint64_t clone_flags);

/* For a thread that is in no fork any more. */
void settle_fork(struct supervisor *supervisor, int thread);

/* At a thread's stop for a fork that has succeeded. */
void note_fork(struct sandbox *box, int thread, int child);

/* Whether a process runs in its parent's memory, as a child of vfork does until its exec. Containers deny kcmp. */
bool borrows_memory(const struct sandbox *box, int pid);

/* For a process that has ended or has executed a program. Those who borrowed its memory now own it. */
void leave_memory(struct supervisor *supervisor, int pid);

void count_in(struct supervisor *supervisor, int thread);

/* For a thread that the init has collected, or whose id an exec has taken. */
void count_out(struct sandbox *box, int thread, bool was_process);

/* Kills every process, and from now on each new one as it appears. */
void kill_all_traced(struct sandbox *box);
