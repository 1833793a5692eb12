#include "meter/limits.h"

#include "meter/memory.h"
#include "meter/pace.h"

enum {
    IDLE_SHARE = 8 /* of one processor */
};

#define SHORTEST_SLICE (MILLISECOND / 20)
#define LAYER_PAUSE (50 * MILLISECOND)
#define IDLE_LAYER_PAUSE (250 * MILLISECOND)

static bool has_passed_memory(const struct sandbox *box)
{
    uint64_t limit = box->plan.limits.memory;
    if (!has_cgroup(&box->cgroup))
        return box->meter.gauge.peak > limit;
    return limit && read_cgroup(&box->cgroup, "memory.events", "oom_kill ");
}

static enum limit judge(const struct sandbox *box, uint64_t cpu_time)
{
    uint64_t limit = box->plan.limits.cpu_time;
    return has_passed_memory(box) ? LIMIT_MEMORY : limit && cpu_time >= limit ? LIMIT_CPU_TIME : LIMIT_NONE;
}

/* All inits of a host wake at the same moments, which costs less than each by itself. */
static uint64_t next_multiple(uint64_t time, uint64_t period)
{
    return (time / period + 1) * period;
}

static void plan_next_check(struct sandbox *box, struct schedule *schedule, uint64_t cpu_time, uint64_t memory)
{
    uint64_t cpu_left = time_to_spend(box->plan.limits.cpu_time, cpu_time);
    uint64_t memory_left = time_to_fill(box->meter.gauge.limit, memory), time = now();
    bool exact = has_cgroup(&box->cgroup);
    bool idle = schedule->checked && cpu_time <= schedule->cpu_time + (time - schedule->checked) / IDLE_SHARE;

    /* A memfd can be filled by a single call that no filter can tell from a small one. */
    schedule->dozing = idle && !holds_memfds(&box->meter.hoard) &&
                       wake_within(&box->meter.tracer, MAX(MIN(cpu_left, memory_left), MILLISECOND));
    schedule->pause = safe_pause(cpu_left, memory_left, exact ? SECOND : LONGEST_PAUSE);
    schedule->usage = schedule->dozing ? next_multiple(time, SECOND) : time + schedule->pause;
    schedule->checked = time;
    schedule->cpu_time = cpu_time;
}

static enum limit check_usage(struct sandbox *box, struct schedule *schedule)
{
    const struct tracer *tracer = &box->meter.tracer;
    if (!tracer->active && !has_cgroup(&box->cgroup) && !has_run(box)) {
        schedule->dozing = box->meter.known.count == 0; /* only a further command can change that */
        schedule->usage = next_multiple(now(), schedule->dozing ? SECOND : schedule->pause);
        return LIMIT_NONE;
    }
    uint64_t cpu_time = box->plan.limits.cpu_time || tracer->active ? cpu_time_used(box) : 0;
    if (schedule->dozing && cpu_time == schedule->cpu_time) {
        schedule->usage = next_multiple(now(), SECOND);
        return LIMIT_NONE;
    }
    uint64_t memory = samples_memory(box) ? sample_memory(box, &box->meter.gauge) : 0;
    enum limit passed = judge(box, cpu_time);
    if (passed == LIMIT_NONE)
        plan_next_check(box, schedule, cpu_time, memory);
    return passed;
}

/* Any sandbox without namespaces has a private folder, so its init must be able to sleep. To write takes CPU time. */
static bool may_rest(struct sandbox *box, struct schedule *schedule)
{
    uint64_t before = schedule->layers_cpu_time;
    schedule->layers_cpu_time = traced_cpu_time(&box->meter.tracer);
    return schedule->layers_cpu_time == before &&
           (schedule->dozing || !box->meter.tracer.active || wake_within(&box->meter.tracer, LAYER_PAUSE / 2));
}

/* Every traced fork, rename and signal waits for the init, and so do the other limits. So a walk goes in slices, each
   as long as the init was busy with the rest. Returns whether it has finished. */
static bool walk_layers(const struct sandbox *box, struct schedule *schedule)
{
    struct survey *survey = &schedule->survey;
    bool is_new = !survey->levels;
    uint64_t start = now(), slice = MAX(is_new ? 0 : start - schedule->layers, SHORTEST_SLICE);
    if (is_new) {
        begin_survey(box, survey);
        schedule->survey_time = 0;
    }
    /* Without namespaces, the command could close a folder between two slices. */
    bool finished = continue_survey(box, survey, box->isolation->supervised ? NEVER : now() + slice);
    /* What was renamed between two may have counted twice. A whole walk holds renames up, but for one that is already
       under way, and that cannot spoil a second. */
    for (int i = 0; i < 2 && finished && !is_new && survey->bytes > box->plan.limits.layer_size; i++)
        survey->bytes = bytes_in_layers(box);
    schedule->layers = now();
    schedule->survey_time += schedule->layers - start;
    return finished;
}

static bool check_layers(struct sandbox *box, struct schedule *schedule)
{
    if (!walk_layers(box, schedule))
        return true;
    uint64_t bytes = schedule->survey.bytes, end = now();
    if (bytes != schedule->layer_bytes)
        schedule->layers_changed = end;
    schedule->layer_bytes = bytes;
    /* A large layer is walked less often, so that the walk takes at most a fifth of the time. */
    uint64_t pause = end - schedule->layers_changed > SECOND ? IDLE_LAYER_PAUSE : LAYER_PAUSE;
    schedule->layers = end + MAX(pause, 4 * schedule->survey_time);
    if (box->isolation->supervised && may_rest(box, schedule)) {
        schedule->layers = NEVER;
        shed_stack(); /* paths take more than half of an idle init's memory */
    }
    return bytes <= box->plan.limits.layer_size;
}

int tighten_limits(struct sandbox *box, const struct command *command)
{
    struct limits *limits = &box->plan.limits;
    if ((command->cpu_time && !limits->cpu_time) || (command->memory && !limits->memory))
        return -EINVAL;
    limits->cpu_time = tighter(limits->cpu_time, command->cpu_time);
    limits->output = tighter(limits->output, command->output);
    if (!command->memory || command->memory >= limits->memory)
        return 0;
    limits->memory = command->memory;
    if (has_cgroup(&box->cgroup))
        return write_text(box->cgroup.folder, "memory.max", phrase("", limits->memory, "").text);
    box->meter.gauge.limit = limits->memory;
    return 0;
}

uint64_t next_check(const struct schedule *schedule)
{
    return MIN(schedule->usage, schedule->layers);
}

void rouse(struct schedule *schedule)
{
    if (schedule->dozing)
        schedule->usage = 0;
    if (schedule->layers == NEVER)
        schedule->layers = 0;
}

enum limit check_limits(struct sandbox *box, struct schedule *schedule)
{
    if (!box->plan.limits.cpu_time && !samples_memory(box))
        schedule->usage = NEVER;
    if (box->layers < 0)
        schedule->layers = NEVER;
    else if (schedule->events != box->meter.events && (schedule->layers == NEVER || !schedule->events))
        schedule->layers = now() + LAYER_PAUSE;
    if (samples_memory(box) && has_passed_memory(box))
        return LIMIT_MEMORY;
    if (next_check(schedule) == NEVER)
        return LIMIT_NONE;

    uint64_t time = now();
    if (schedule->dozing && schedule->events != box->meter.events) {
        schedule->dozing = false;
        schedule->usage = MIN(schedule->usage, time + schedule->pause);
    }
    schedule->events = box->meter.events;
    if (time >= schedule->usage && box->layers >= 0 && schedule->layers == NEVER)
        schedule->layers = time; /* that look sets the timers anew */
    if (time >= schedule->layers && !check_layers(box, schedule))
        return LIMIT_COW_SIZE;
    return time >= schedule->usage ? check_usage(box, schedule) : LIMIT_NONE;
}

enum limit check_at_exit(struct sandbox *box)
{
    if (samples_memory(box))
        sample_memory(box, &box->meter.gauge);
    return judge(box, box->plan.limits.cpu_time ? cpu_time_used(box) : 0);
}

enum limit check_at_end(const struct sandbox *box, const struct usage *usage)
{
    enum limit passed = judge(box, usage->cpu_time);
    return passed == LIMIT_NONE && bytes_in_layers(box) > box->plan.limits.layer_size ? LIMIT_COW_SIZE : passed;
}

bool has_room_for_process(const struct sandbox *box)
{
    return !box->plan.limits.processes || count_threads(box) < box->plan.limits.processes;
}

uint64_t refused_forks(const struct sandbox *box)
{
    bool in_cgroup = has_cgroup(&box->cgroup) && box->plan.limits.processes;
    return in_cgroup ? read_cgroup(&box->cgroup, "pids.events", "max ") : box->meter.tracer.refused_forks;
}

bool was_full_of_processes(const struct sandbox *box)
{
    const struct limits *limits = &box->plan.limits;
    if (!box->isolation->holds_all || box->isolation->supervised ||
        (limits->processes && (has_cgroup(&box->cgroup) || box->meter.tracer.active)))
        return false;
    /* Without a child the init has no descendant, and this spares most runs the walk. */
    struct child_info child;
    uint64_t others =
        sys(waitid, P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT | WALL, NULL) == 0 ? count_threads(box) : 0;
    uint64_t by_default = limits->default_processes - !planned(box, PLAN_ROOT_CALLER);
    return others + 1 >= (limits->processes ? limits->processes : by_default);
}
