#include "usage.h"

#include "memory.h"

enum {
    MOST_RECORDS = 1 << 16,
    NANOS_PER_TICK = SECOND / TICKS_PER_SECOND
};

struct tick_record {
    uint64_t pid, start_time, ticks;
};

void open_meter(struct sandbox *box)
{
    box->meter.own_proc = -1;
    if (!has_cgroup(&box->cgroup) && box->plan.limits.cpu_time)
        box->meter.records = must_allocate(2 * MOST_RECORDS * sizeof(struct tick_record));
    if (!has_cgroup(&box->cgroup) && box->plan.limits.memory)
        open_memory_meter(&box->meter, box->plan.mounts.count);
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

uint64_t cgroup_cpu_time(const struct sandbox *box)
{
    return read_cgroup(&box->cgroup, "cpu.stat", "usage_usec") * 1000;
}

/*
 * The kernel forgets the CPU time of a child whose parent ignores SIGCHLD, so each process's progress from sample to
 * sample is added up as well. /proc lists by rising pid, which lets two samples be compared in one pass.
 */
struct comparison {
    const struct tick_record *before, *before_end;
    struct tick_record *after;
    size_t count;
};

static void note_progress(struct meter *meter, struct comparison *pass, struct tick_record record)
{
    if (!meter->records || pass->count == MOST_RECORDS)
        return;
    while (pass->before < pass->before_end && pass->before->pid < record.pid)
        pass->before++;
    bool seen = pass->before < pass->before_end && pass->before->pid == record.pid &&
                pass->before->start_time == record.start_time;
    meter->sampled_ticks += record.ticks - (seen ? MIN(pass->before->ticks, record.ticks) : 0);
    pass->after[pass->count++] = record;
}

struct sample take_sample(struct sandbox *box)
{
    struct meter *meter = &box->meter;
    struct comparison pass = { 0 };
    if (meter->records) {
        pass.before = meter->records + meter->generation % 2 * MOST_RECORDS;
        pass.before_end = pass.before + meter->record_count;
        pass.after = meter->records + ++meter->generation % 2 * MOST_RECORDS;
    }

    struct sample sample = { 0 };
    struct memory_tally tally = { 0 };
    uint64_t live_ticks = 0;
    struct members members;
    for (open_members(&members, box); next_member(&members);) {
        char stat[512];
        if (read_text(members.folder, "stat", stat, sizeof stat) <= 0)
            continue;
        uint64_t ticks = stat_field(stat, STAT_UTIME) + stat_field(stat, STAT_STIME);
        live_ticks += ticks + stat_field(stat, STAT_CUTIME) + stat_field(stat, STAT_CSTIME);
        note_progress(meter, &pass, (struct tick_record){ members.pid, stat_field(stat, STAT_START_TIME), ticks });
        tally_process(box, &tally, members.folder);
        sample.processes++;
    }
    meter->record_count = pass.count;

    struct rusage collected = collected_children();
    uint64_t waited = cpu_time_of(&collected) + live_ticks * NANOS_PER_TICK;
    sample.cpu_time =
        has_cgroup(&box->cgroup) ? cgroup_cpu_time(box) : MAX(waited, meter->sampled_ticks * NANOS_PER_TICK);
    sample.resident = tally.resident;
    sample.memory = meter->tmpfs ? total_memory(box, &tally) : 0;
    return sample;
}

struct usage usage_of_command(const struct rusage *waited)
{
    return (struct usage){ cpu_time_of(waited), waited->max_rss_kib * 1024, SOURCE_WAITED_PROCESSES,
                           SOURCE_LARGEST_PROCESS };
}

struct usage usage_of_sandbox(const struct sandbox *box)
{
    struct rusage collected = collected_children();
    struct usage usage = usage_of_command(&collected);
    bool exact = has_cgroup(&box->cgroup);
    uint64_t cpu_time = exact ? cgroup_cpu_time(box) : box->meter.sampled_ticks * NANOS_PER_TICK;
    if (exact || cpu_time > usage.cpu_time) {
        usage.cpu_time = cpu_time;
        usage.cpu_source = exact ? SOURCE_CGROUP : SOURCE_SAMPLED;
    }
    uint64_t peak = exact ? read_cgroup(&box->cgroup, "memory.peak", "") : box->meter.peak_memory;
    if (peak >= usage.peak_memory && peak > 0) {
        usage.peak_memory = peak;
        usage.memory_source = exact ? SOURCE_CGROUP : SOURCE_SAMPLED;
    }
    return usage;
}
