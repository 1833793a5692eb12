#include "meter/usage.h"

#include "meter/memory.h"
#include "sys/timer.h"

enum {
    NANOS_PER_TICK = SECOND / TICKS_PER_SECOND
};

void open_meter(struct sandbox *box)
{
    box->meter.own_proc = -1;
    if (!has_cgroup(&box->cgroup) && box->plan.limits.memory)
        open_memory_meter(box);
}

bool meter_tmpfs(struct meter *meter, int mount)
{
    if (meter->tmpfs)
        meter->tmpfs[meter->tmpfs_count++] = mount;
    return meter->tmpfs;
}

static uint64_t cpu_time_of(const struct rusage *usage)
{
    return (usage->user.seconds + usage->system.seconds) * SECOND + (usage->user.micros + usage->system.micros) * 1000;
}

static struct rusage collected_children(void)
{
    struct rusage usage = { 0 };
    sys(getrusage, RUSAGE_CHILDREN, &usage);
    return usage;
}

static uint64_t cgroup_cpu_time(const struct sandbox *box)
{
    return read_cgroup(&box->cgroup, "cpu.stat", "usage_usec") * 1000;
}

/* The kernel forgets the CPU time of a child whose parent ignores SIGCHLD, so each process's progress from sample to
   sample is added up as well. */
static void note_progress(struct progress *progress, uint64_t pid, const char *stat)
{
    struct row *seen = row_of(&progress->processes, pid);
    uint64_t ticks = stat_field(stat, STAT_UTIME) + stat_field(stat, STAT_STIME);
    int start = stat_field(stat, STAT_START_TIME) & INT32_MAX;
    progress->ticks += ticks - (seen->handle == start ? MIN(seen->value, ticks) : 0);
    *seen = (struct row){ pid, ticks, start, progress->pass };
}

uint64_t sample_cpu_time(const struct sandbox *box, uint64_t mark, uint64_t collected, struct progress *progress)
{
    uint64_t live_ticks = 0;
    struct members members;
    for (open_marked(&members, box, mark); next_member(&members);) {
        char stat[STAT_SIZE];
        if (read_text(members.folder, "stat", stat, sizeof stat) <= 0)
            continue;
        for (int field = STAT_UTIME; field <= STAT_CSTIME; field++)
            live_ticks += stat_field(stat, field);
        if (progress)
            note_progress(progress, members.pid, stat);
    }
    if (progress)
        keep_marked(&progress->processes, progress->pass++);
    return MAX(collected + live_ticks * NANOS_PER_TICK, progress ? progress->ticks * NANOS_PER_TICK : 0);
}

static uint64_t cpu_time_of_processes(struct sandbox *box)
{
    if (has_cgroup(&box->cgroup))
        return cgroup_cpu_time(box);
    if (box->meter.tracer.active)
        return traced_cpu_time(&box->meter.tracer);
    struct rusage collected = collected_children();
    return sample_cpu_time(box, 0, cpu_time_of(&collected), box->plan.limits.cpu_time ? &box->meter.progress : NULL);
}

uint64_t cpu_time_used(struct sandbox *box)
{
    return cpu_time_of_processes(box) + box->deputy.cpu_time;
}

bool has_run(struct sandbox *box)
{
    struct meter *meter = &box->meter;
    uint64_t activity = 1;
    for (size_t i = 0; i < meter->known.count; i++)
        activity += clock_nanos(clock_of(meter->known.rows[i].key));
    if (activity == meter->activity)
        return false;
    /* A process that this misses was forked after its parent's clock was read. */
    meter->activity = activity;
    meter->known.count = 0;
    struct members members;
    for (open_members(&members, box); next_member(&members);)
        row_of(&meter->known, member_pid(&members));
    return true;
}

struct sample take_sample(struct sandbox *box)
{
    struct sample sample = { .cpu_time = cpu_time_used(box) };
    struct members members;
    for (open_members(&members, box); next_member(&members); sample.processes++) {
        char status[STATUS_SIZE];
        int thread = open_live_thread(members.folder, "status", "VmSize:", status, sizeof status);
        sample.memory += keyed_number(status, "VmRSS:") * 1024;
        release(&thread);
    }
    if (samples_memory(box))
        sample.memory = present_memory(box);
    else if (box->plan.limits.memory && has_cgroup(&box->cgroup))
        sample.memory = read_cgroup(&box->cgroup, "memory.current", "");
    return sample;
}

struct usage usage_of_command(const struct rusage *waited)
{
    return (struct usage){ cpu_time_of(waited), waited->max_rss_kib * 1024, SOURCE_WAITED_PROCESSES,
                           SOURCE_LARGEST_PROCESS };
}

/* Two accounts differ by rounding even when every process was waited for. */
void raise_cpu_time(struct usage *usage, uint64_t cpu_time, enum source source)
{
    if (cpu_time > usage->cpu_time + usage->cpu_time / 100)
        usage->cpu_source = source;
    usage->cpu_time = MAX(usage->cpu_time, cpu_time);
}

void raise_peak_memory(struct usage *usage, uint64_t peak, enum source source)
{
    if (peak >= usage->peak_memory && peak > 0) {
        usage->peak_memory = peak;
        usage->memory_source = source;
    }
}

struct usage usage_of_sandbox(const struct sandbox *box)
{
    struct rusage collected = collected_children();
    struct usage usage = usage_of_command(&collected);
    bool exact = has_cgroup(&box->cgroup);
    uint64_t cpu_time = exact ? cgroup_cpu_time(box) : box->meter.progress.ticks * NANOS_PER_TICK;
    if (exact || cpu_time > usage.cpu_time) {
        usage.cpu_time = cpu_time;
        usage.cpu_source = exact ? SOURCE_CGROUP : SOURCE_SAMPLED;
    }
    if (box->meter.tracer.active)
        raise_cpu_time(&usage, box->meter.tracer.ended_cpu_time, SOURCE_TRACED);
    usage.cpu_time += box->deputy.cpu_time;
    uint64_t peak = exact ? read_cgroup(&box->cgroup, "memory.peak", "") : box->meter.gauge.peak;
    raise_peak_memory(&usage, peak, exact ? SOURCE_CGROUP : SOURCE_SAMPLED);
    return usage;
}
