/* Takes a job from its command's arrival to the report that it is executing, or why not. */
#pragma once

#include "supervise/job.h"

void launch_job(struct sandbox *box, struct job *job);

/* Once the child's pipe has news. */
void continue_launch(struct sandbox *box, struct job *job);

/* Once the caller has looked the child up, or has gone. */
void proceed_with_launch(const struct sandbox *box, struct job *job);

/* Once the child has executed or exited. */
void finish_launch(struct sandbox *box, struct job *job);

void fail_job(struct sandbox *box, struct job *job, enum step step, long error, uint32_t index);
