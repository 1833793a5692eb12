#include "command.h"

#include "confine.h"
#include "program.h"

static void check(struct launch_note *note, long result, enum step step)
{
    if (result < 0) {
        note->step = step;
        note->error = result;
        exit_now(1);
    }
}

static void note_identity(const struct sandbox *box, struct launch_note *note)
{
    char self[16] = { 0 };
    check(note, sys(readlinkat, box->host_proc, "self", self, sizeof self - 1), STEP_HOST_PROC);
    note->host_pid = parse_number(self);
    if (!planned(box, PLAN_PID_NAMESPACE)) {
        long start_time = start_time_of(box->host_proc, note->host_pid);
        check(note, start_time, STEP_HOST_PROC);
        note->start_time = start_time;
    }
}

static int enter_session(const struct sandbox *box, const struct job *job)
{
    if (shares_callers_session(box, job))
        return job->streams.has_callers_terminal ? 0 : leave_controlling_terminal();
    long error = sys(setsid, 0);
    return error >= 0 && job->command.flags & COMMAND_TERMINAL ? sys(ioctl, job->streams.for_command[0], TIOCSCTTY, 0)
                                                               : error;
}

/* This comes before any path is resolved: a link to /proc/self/fd/N must find none of the init's descriptors. */
static int keep_only_streams(const struct job *job, int started)
{
    long result = 0;
    for (int i = 0; i < 3 && result >= 0; i++)
        result = sys(dup3, job->streams.for_command[i], i, 0);
    if (result >= 0)
        result = started == 3 ? 0 : sys(dup3, started, 3, O_CLOEXEC);
    return result < 0 ? result : sys(close_range, 4, ~0u, 0);
}

static void set_resource_limits(struct list limits, struct launch_note *note)
{
    for (uint32_t i = 0; i < limits.count; i++) {
        note->index = take32(&limits.items);
        uint64_t value = take64(&limits.items), both[] = { value, value };
        check(note, sys(prlimit64, 0, note->index, both, NULL), STEP_RESOURCE_LIMIT);
    }
}

/* The permitted capabilities stay until exec takes them, so that no other command can trace this copy of the init. */
static int become_user(const struct plan *plan)
{
    int error = sys(setresgid, plan->gid, plan->gid, plan->gid);
    if (!error)
        error = sys(setresuid, plan->uid, plan->uid, plan->uid);
    return error ? error : use_capabilities(false);
}

static bool same_variable(const char *a, const char *b)
{
    while (*a && *a == *b && *a != '=')
        a++, b++;
    return *a == *b;
}

/* Appends texts to a vector. One that sets the same variable as one of the first `replaceable` takes its place. */
static size_t append(const char **vector, size_t count, size_t replaceable, struct list texts)
{
    for (uint32_t i = 0; i < texts.count; i++) {
        const char *text = take_text(&texts.items);
        size_t at = 0;
        while (at < replaceable && !same_variable(vector[at], text))
            at++;
        vector[at < replaceable ? at : count++] = text;
    }
    return count;
}

_Noreturn void become_command(const struct sandbox *box, const struct job *job, int started)
{
    const struct plan *plan = &box->plan;
    const struct command *command = &job->command;
    struct launch_note *note = job->note;
    long parent = sys(getppid, 0);

    size_t slots = (size_t)command->arguments.count + plan->environment.count + command->environment.count + 2;
    const char **arguments = allocate(slots * sizeof(char *));
    check(note, arguments ? 0 : -ENOMEM, STEP_RESOURCES);
    const char **environment = arguments + append(arguments, 0, 0, command->arguments) + 1;
    size_t defaults = append(environment, 0, 0, plan->environment);
    append(environment, defaults, defaults, command->environment);

    note_identity(box, note);
    if (!planned(box, PLAN_PID_NAMESPACE))
        check(note, listen_on_names(&box->names), STEP_NAME);
    check(note, join_cgroup(&box->cgroup), STEP_CGROUP_JOIN);
    check(note, enter_session(box, job), STEP_SESSION);
    check(note, enforce_ruleset(box->ruleset), STEP_LANDLOCK);
    check(note, keep_only_streams(job, started), STEP_RESOURCES);
    set_resource_limits(plan->resource_limits, note);
    check(note, become_user(plan), STEP_PRIVILEGES);
    if (!planned(box, PLAN_PID_NAMESPACE)) {
        /* A change of ids clears this, so it comes after. */
        check(note, sys(prctl, PR_SET_PDEATHSIG, SIGKILL), STEP_PRIVILEGES);
        check(note, sys(getppid, 0) == parent ? 0 : -ESRCH, STEP_PRIVILEGES);
    }
    check(note, sys(chdir, command->directory[0] ? command->directory : plan->directory), STEP_DIRECTORY);
    check(note, find_program(arguments[0], environment, note->path), STEP_LOOKUP);
    check(note, is_foreign_program(note->path) ? -ENOEXEC : 0, STEP_FOREIGN_PROGRAM);

    set_blocked_signals(0);
    if (plan->extra_filter.size)
        check(note, load_filter(plan->extra_filter), STEP_SECCOMP);
    long error = sys(execve, note->path, arguments, environment);
    check(note, error,
          error == -ENOENT ? find_missing_part(note->path, note->missing, sizeof note->missing) : STEP_EXEC);
    __builtin_trap();
}
