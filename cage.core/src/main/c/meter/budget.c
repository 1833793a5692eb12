#include "meter/budget.h"

#include "meter/memory.h"
#include "meter/pace.h"

struct budget *find_budget(const struct sandbox *box, uint64_t mark)
{
    struct budget *budget = box->meter.budgets;
    while (budget && budget->mark != mark)
        budget = budget->next;
    return budget;
}

struct budget *budget_of(const struct sandbox *box, int thread)
{
    return box->meter.budgets ? find_budget(box, mark_of(thread)) : NULL;
}

uint64_t memory_limit_of(const struct sandbox *box, int thread)
{
    const struct budget *budget = budget_of(box, thread);
    return tighter(box->plan.limits.memory, budget ? budget->gauge.limit : 0);
}

/* A process can only lower a hard limit, so marks lie below the init's. Returns 0 if there is none to spare. */
static uint64_t unused_mark(const struct sandbox *box)
{
    uint64_t own = mark_of(0), mark = MIN(own, INT32_MAX);
    while (mark > 0 && find_budget(box, --mark))
        continue;
    return mark;
}

int open_budget(struct sandbox *box, const struct command *command, int input, struct budget **budget)
{
    uint64_t mark = unused_mark(box);
    if (!mark || !(*budget = allocate(sizeof **budget)))
        return mark ? -ENOMEM : -EBUSY;
    **budget = (struct budget){
        .next = box->meter.budgets, .mark = mark, .has_job = true, .due = NEVER, .cpu_limit = command->cpu_time
    };
    open_command_gauge(box, &(*budget)->gauge, command->memory, mark, input);
    box->meter.budgets = *budget;
    return 0;
}

void start_budget(struct budget *budget)
{
    budget->due = now() + SHORTEST_PAUSE;
}

void release_budget(struct budget *budget)
{
    budget->has_job = false;
    budget->due = 0;
}

void doom_budget(struct budget *budget)
{
    budget->doomed = true;
    budget->due = 0;
}

void charge_budget(struct sandbox *box, struct budget *budget, uint64_t clock, const struct rusage *ended)
{
    struct usage waited = usage_of_command(ended);
    budget->ended_cpu_time += budget->traced ? clock : waited.cpu_time;
    budget->largest_process = MAX(budget->largest_process, waited.peak_memory);
    note_high_water(box, &budget->gauge, ended);
}

/* Returns whether it has grown. */
static bool read_cpu_time(struct sandbox *box, struct budget *budget)
{
    uint64_t before = budget->cpu_time;
    budget->cpu_time = budget->traced ? budget->ended_cpu_time + live_cpu_time(&box->meter.tracer, budget->mark)
                                      : sample_cpu_time(box, budget->mark, budget->ended_cpu_time, &budget->progress);
    return budget->cpu_time != before;
}

static bool has_passed_memory(const struct budget *budget)
{
    return budget->gauge.peak > budget->gauge.limit;
}

enum limit judge_budget(struct sandbox *box, struct budget *budget)
{
    if (budget->doomed)
        return budget->passed;
    /* Memory grows only with CPU time, of which a sample's ticks show too little. */
    if ((read_cpu_time(box, budget) || !budget->traced) && budget->gauge.limit)
        budget->memory = sample_memory(box, &budget->gauge);
    if (has_passed_memory(budget))
        budget->passed = LIMIT_MEMORY;
    else if (budget->cpu_limit && budget->cpu_time >= budget->cpu_limit)
        budget->passed = LIMIT_CPU_TIME;
    if (budget->passed != LIMIT_NONE)
        doom_budget(budget);
    return budget->passed;
}

void add_budget_usage(struct sandbox *box, struct budget *budget, struct usage *usage)
{
    read_cpu_time(box, budget);
    raise_cpu_time(usage, budget->cpu_time, budget->traced ? SOURCE_TRACED : SOURCE_SAMPLED);
    raise_peak_memory(usage, budget->largest_process, SOURCE_LARGEST_PROCESS);
    raise_peak_memory(usage, budget->gauge.peak, SOURCE_SAMPLED);
}

/* Returns whether there is any. */
static bool signal_processes(const struct sandbox *box, const struct budget *budget, int number)
{
    bool found = false;
    struct members members;
    for (open_marked(&members, box, budget->mark); next_member(&members); found = true)
        signal_member(&members, number);
    return found;
}

static bool is_empty(const struct sandbox *box, const struct budget *budget)
{
    return budget->traced ? !traces_marked(&box->meter.tracer, budget->mark) : !signal_processes(box, budget, 0);
}

static uint64_t pause_of(const struct budget *budget)
{
    if (budget->doomed)
        return SHORTEST_PAUSE;
    /* The clocks of traced processes lose nothing between two checks. */
    uint64_t longest = budget->traced && !budget->gauge.limit ? SECOND : LONGEST_PAUSE;
    return safe_pause(time_to_spend(budget->cpu_limit, budget->cpu_time),
                      time_to_fill(budget->gauge.limit, budget->memory), longest);
}

/* Returns whether the budget is still needed. */
static bool check_budget(struct sandbox *box, struct budget *budget)
{
    judge_budget(box, budget);
    if (budget->doomed)
        signal_processes(box, budget, SIGKILL);
    /* One look can fall between a parent's end and the first sign of its child. */
    bool was_empty = budget->was_empty;
    budget->was_empty = !budget->has_job && is_empty(box, budget);
    budget->due = now() + (budget->was_empty ? LONGEST_PAUSE : pause_of(budget));
    return !(was_empty && budget->was_empty);
}

void watch_budgets(struct watches *watches, const struct sandbox *box)
{
    for (const struct budget *budget = box->ended ? NULL : box->meter.budgets; budget; budget = budget->next)
        watch_clock(watches, budget->due);
}

void check_budgets(struct sandbox *box)
{
    for (struct budget **link = &box->meter.budgets; *link && !box->ended;) {
        struct budget *budget = *link;
        bool due = now() >= budget->due || (!budget->doomed && has_passed_memory(budget));
        if (!due || check_budget(box, budget)) {
            link = &budget->next;
            continue;
        }
        *link = budget->next;
        free_table(&budget->progress.processes);
        free_table(&budget->gauge.scratch.files);
        deallocate(budget, sizeof *budget);
    }
}
