#include "supervise/command.h"

#include "meter/budget.h"
#include "setup/affinity.h"
#include "setup/confine.h"
#include "supervise/members.h"
#include "supervise/program.h"

enum {
    STACK_SIZE = 32 << 10,
    PAGE = 4096
};

struct launch *create_launch(const struct sandbox *box, const struct job *job, int started)
{
    size_t slots =
        (size_t)job->command.arguments.count + box->plan.environment.count + job->command.environment.count + 2;
    size_t size = (sizeof(struct launch) + slots * sizeof(char *) + STACK_SIZE) / PAGE * PAGE;
    struct launch *launch = allocate(size);
    if (launch) {
        launch->size = size;
        launch->box = *box;
        launch->box.main = job == box->main ? &launch->job : NULL;
        launch->job = *job;
        launch->mark = job->budget ? job->budget->mark : 0;
        launch->tracing = wants_tracing(box, job->budget) ? UNDECIDED : UNTRACED;
        launch->started = started;
        launch->shares_descriptors = box->isolation->supervised;
        launch->listener = -1;
        launch->parent = sys(getpid, 0);
        bool handle_is_inits = job == box->main && box->isolation->init_is_handle;
        launch->held = (int32_t)job->command.capture_limit == NO_CAPTURE && !handle_is_inits;
    }
    return launch;
}

void free_launch(struct launch **launch)
{
    if (*launch)
        deallocate(*launch, (*launch)->size);
    *launch = NULL;
}

void release_launch(struct launch *launch, bool traced)
{
    __atomic_store_n(&launch->tracing, traced ? TRACED : UNTRACED, __ATOMIC_RELEASE);
    sys(futex, &launch->tracing, FUTEX_WAKE, 1);
}

/* No command can stop this child, since the init sends their signals. */
int await_listener(struct launch *launch, int pid)
{
    struct child_info ended = { 0 };
    while (__atomic_load_n(&launch->shares_descriptors, __ATOMIC_ACQUIRE) && !ended.pid)
        if (sys(futex, &launch->shares_descriptors, FUTEX_WAIT, true, (&(struct timespec){ 0, 5 * MILLISECOND })) < 0)
            sys(waitid, P_PID, pid, &ended, WEXITED | WNOHANG | WNOWAIT, NULL);
    return launch->listener;
}

void let_execute(struct launch *launch)
{
    __atomic_store_n(&launch->held, false, __ATOMIC_RELEASE);
    sys(futex, &launch->held, FUTEX_WAKE, 1);
}

static struct bytes await_filter(struct launch *launch)
{
    const struct plan *plan = &launch->box.plan;
    while (__atomic_load_n(&launch->tracing, __ATOMIC_ACQUIRE) == UNDECIDED)
        sys(futex, &launch->tracing, FUTEX_WAIT, UNDECIDED, NULL);
    return launch->tracing == TRACED && plan->traced_filter.size ? plan->traced_filter : plan->extra_filter;
}

static void check(struct launch *launch, long result, enum step step)
{
    if (result < 0) {
        launch->step = step;
        launch->error = result;
        exit_now(1);
    }
}

static void note_identity(const struct sandbox *box, struct launch *launch)
{
    char self[16] = { 0 };
    check(launch, sys(readlinkat, box->host_proc, "self", self, sizeof self - 1), STEP_HOST_PROC);
    launch->host_pid = parse_number(self);
    if (!box->isolation->init_is_handle) {
        long start_time = start_time_of(box->host_proc, launch->host_pid);
        check(launch, start_time, STEP_HOST_PROC);
        launch->start_time = start_time;
    }
    if (launch->held)
        check(launch, sys(write, launch->started, "", 1), STEP_RESOURCES);
}

/* The listener is made among the init's descriptors. To send it could fail, since a neighbour can use up the user's
   share of descriptors in flight. */
static void submit_to_supervisor(struct launch *launch)
{
    /* Until it is traced, nothing else would end it with the init. */
    check(launch, signal_at_death_of(launch->parent, SIGKILL), STEP_PRIVILEGES);
    check(launch, launch->listener = load_filter(launch->box.plan.filter_without_scopes, LISTENER_FLAGS), STEP_SECCOMP);
    check(launch, sys(close_range, launch->listener, launch->listener, CLOSE_RANGE_UNSHARE), STEP_RESOURCES);
    __atomic_store_n(&launch->shares_descriptors, false, __ATOMIC_RELEASE);
    sys(futex, &launch->shares_descriptors, FUTEX_WAKE, 1);
    await_filter(launch);
    check(launch, launch->tracing == TRACED ? 0 : -EPERM, STEP_TRACE);
}

static int enter_session(const struct job *job)
{
    if (job->streams.has_callers_terminal)
        return 0;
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

static int lower_limit(uint32_t resource, uint64_t soft, uint64_t hard)
{
    uint64_t both[2];
    int error = sys(prlimit64, 0, resource, NULL, both);
    both[0] = MIN(both[0], soft);
    both[1] = MIN(both[1], hard);
    return error ? error : sys(prlimit64, 0, resource, both, NULL);
}

static void set_resource_limits(const struct plan *plan, struct launch *launch)
{
    struct list limits = plan->resource_limits;
    for (uint32_t i = 0; i < limits.count; i++) {
        uint32_t item = take32(&limits.items), resource = launch->index = item & ~RESOURCE_SOFT_AT_MOST;
        uint64_t value = take64(&limits.items), both[] = { value, value };
        check(launch,
              item == resource ? sys(prlimit64, 0, resource, both, NULL) : lower_limit(resource, value, UINT64_MAX),
              STEP_RESOURCE_LIMIT);
    }
    /* In a sandbox that such a command has started, the call succeeds and changes nothing. */
    if (launch->mark)
        check(launch,
              lower_limit(RLIMIT_LOCKS, launch->mark, launch->mark)
                  ?: mark_of(0) == launch->mark ? 0
                                                : -EPERM,
              STEP_COMMAND_LIMITS);
    uint64_t processes = plan->limits.default_processes;
    if (processes && !launch->box.isolation->supervised)
        check(launch, lower_limit(RLIMIT_NPROC, processes, processes), STEP_RESOURCES);
}

/* The permitted capabilities stay until exec takes them, so that no other command can trace the init's memory. */
static int become_user(const struct plan *plan)
{
    int error = sys(setresgid, plan->gid, plan->gid, plan->gid);
    if (!error)
        error = sys(setresuid, plan->uid, plan->uid, plan->uid);
    /* A change of ids clears this flag of the shared memory, without which the init's door may be out of reach. */
    if (!error)
        error = sys(prctl, PR_SET_DUMPABLE, 1);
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

static void compose_environment(const char **vector, const struct plan *plan, const struct command *command)
{
    struct list own = command->environment;
    size_t count = 0;
    if (command->flags & COMMAND_FALLBACK_FIRST && own.count > 0) {
        vector[count++] = take_text(&own.items);
        own.count--;
    }
    count = append(vector, count, count, plan->environment);
    append(vector, count, count, own);
}

_Noreturn void become_command(void *argument)
{
    struct launch *launch = argument;
    const struct sandbox *box = &launch->box;
    const struct job *job = &launch->job;
    const struct plan *plan = &box->plan;
    const struct command *command = &job->command;

    const char **arguments = launch->vectors;
    const char **environment = arguments + append(arguments, 0, 0, command->arguments) + 1;
    compose_environment(environment, plan, command);

    note_identity(box, launch);
    if (!box->isolation->init_is_handle)
        check(launch, listen_on_names(&box->names), STEP_NAME);
    check(launch, join_cgroup(&box->cgroup), STEP_CGROUP_JOIN);
    /* The cgroup may have another cpuset, and before Linux 6.2 a process that joins one gets all of it. */
    if (has_cgroup(&box->cgroup))
        check(launch, take_processors(box, launch->path), STEP_CPUS);
    check(launch, enter_session(job), STEP_SESSION);
    check(launch, enforce_ruleset(box->ruleset), STEP_LANDLOCK);
    if (box->isolation->supervised)
        submit_to_supervisor(launch);
    check(launch, keep_only_streams(job, launch->started), STEP_RESOURCES);
    set_resource_limits(plan, launch);
    struct bytes filter = await_filter(launch); /* a change of ids can put it out of a tracer's reach for a moment */
    check(launch, planned(box, PLAN_FAKE_ROOT) && launch->tracing != TRACED ? -EPERM : 0, STEP_TRACE);
    check(launch, become_user(plan), STEP_PRIVILEGES);
    /* A change of ids clears this, so it comes after. */
    if (!box->isolation->holds_all)
        check(launch, signal_at_death_of(launch->parent, SIGKILL), STEP_PRIVILEGES);
    check(launch, sys(chdir, command->directory[0] ? command->directory : plan->directory), STEP_DIRECTORY);
    check(launch, find_program(arguments[0], environment, launch->path), STEP_LOOKUP);
    check(launch, is_foreign_program(launch->path) ? -ENOEXEC : 0, STEP_FOREIGN_PROGRAM);

    while (__atomic_load_n(&launch->held, __ATOMIC_ACQUIRE))
        sys(futex, &launch->held, FUTEX_WAIT, true, NULL);
    set_blocked_signals(0);
    /* This comes first, since the policy may deny the call that loads it. */
    if (launch->mark)
        check(launch, load_filter(launch->tracing == TRACED ? command->traced_filter : command->filter, 0),
              STEP_COMMAND_LIMITS);
    if (filter.size)
        check(launch, load_filter(filter, 0), STEP_SECCOMP);
    long error = sys(execve, launch->path, arguments, environment);
    /* The kernel opens an interpreter itself, so a hidden one is met by Landlock and not by the init. */
    bool lacks_part = error == -ENOENT || (error == -EACCES && box->isolation->supervised &&
                                           sys(faccessat2, AT_FDCWD, launch->path, X_OK, AT_EACCESS) == 0);
    check(launch, error,
          lacks_part ? find_missing_part(launch->path, launch->missing, sizeof launch->missing) : STEP_EXEC);
    __builtin_trap();
}
